"""Connects to other systems. The libraries are slow to import, so each has a module of its own."""

from drcore.errors import JobError


class PeerError(JobError):
    """Another system cannot be used just now. The text holds no patient data and no secret."""
