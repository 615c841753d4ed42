"""Names the process that holds some work, so that a dead one's work need not wait."""

import os
import socket

import psutil


def holder_of(supervisor: int, child: int) -> str:
    return f"{socket.gethostname()}:{supervisor}:{child}"


def this_process() -> str:
    return holder_of(os.getpid(), os.getpid())


def is_here(holder: str) -> bool:
    return holder.rsplit(":", 2)[0] == socket.gethostname()


def is_orphan(holder: str) -> bool:
    """Its supervisor was on this machine, and is gone."""
    return is_here(holder) and not _alive(int(holder.rsplit(":", 2)[1]))


def is_dead_sibling(holder: str) -> bool:
    _, supervisor, child = holder.rsplit(":", 2)
    return is_here(holder) and int(supervisor) == os.getppid() and not _alive(int(child))


def _alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
