"""A message to one recipient, and the deliveries in it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from drcore.clinical.policy import Urgency
from drcore.clinical.report import Report


class Kind(StrEnum):
    REPORT = "report"
    CORRECTION = "correction"
    RETRACTION = "retraction"
    """For a recipient whose visit it no longer is, so it says nothing of where the visit went."""
    DIGEST = "digest"


class Status(StrEnum):
    WAITING = "waiting"
    SENDING = "sending"
    SENT = "sent"
    UNKNOWN = "unknown"
    """It may have arrived, so only a person sends it again."""
    FAILED = "failed"
    CANCELLED = "cancelled"
    """It was overtaken by a change before it left."""
    DISMISSED = "dismissed"
    """A person has told the recipient another way, so corrections still follow it."""


UNSENT = (Status.WAITING, Status.FAILED)


@dataclass(frozen=True, kw_only=True)
class Destination:
    channel: str
    recipient: str
    clinic: str
    """Empty for the fallback address."""
    notice_only: bool


@dataclass(frozen=True, kw_only=True)
class Envelope:
    to: Destination
    kind: Kind
    reference: str
    """The visit's, or a digest's day."""
    urgency: Urgency
    replaces: int | None = None
    """The version that a correction or a retraction is for."""


@dataclass(frozen=True, kw_only=True)
class Message(Envelope):
    id: int
    token: str
    """Names it to the recipient, the same on every attempt."""
    created_at: datetime
    state: Status
    attempts: int
    next_at: datetime
    tried_at: datetime | None
    process_id: str
    reply: str
    refused: bool


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """How an attempt ended."""

    state: Status
    reply: str
    refused: bool = False
    """The other side said no, and not "later". If that may be its own fault, the message waits."""


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """One version of one visit, for a message's destination."""

    visit_id: int
    version: int
    report: Report
    overdue: bool = False
    """A digest lists it as overdue, and not as new."""
