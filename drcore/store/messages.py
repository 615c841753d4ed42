"""A message to one recipient, and the deliveries in it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from drcore.clinical.entries import Order
from drcore.clinical.policy import Urgency
from drcore.clinical.report import Report

MAIL = "mail"
"""A channel. Each destination is one too, and its messages are called results."""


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
    """It may have arrived. A result goes again by itself, but only a person repeats a mail."""
    FAILED = "failed"
    CANCELLED = "cancelled"
    """It was overtaken by a change before it left."""
    DISMISSED = "dismissed"
    """It is given up, but the recipient may know what it said, so corrections still follow it."""


UNSENT = (Status.WAITING, Status.FAILED)
UNFINISHED = (*UNSENT, Status.SENDING, Status.UNKNOWN)


@dataclass(frozen=True, kw_only=True)
class Addressee:
    channel: str
    recipient: str
    clinic: str
    """Empty for the fallback address."""
    notice_only: bool


@dataclass(frozen=True, kw_only=True)
class Envelope:
    to: Addressee
    kind: Kind
    reference: str
    """The visit's, or a digest's day."""
    urgency: Urgency
    replaces: int | None = None
    """The version that a correction or a retraction is for."""
    to_check: bool = False
    """A person has yet to see that the other side acted on it."""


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
    left_out: tuple[str, ...]

    @property
    def to_send(self) -> bool:
        """The other side knows a result that it is sent twice, so one in doubt goes again."""
        in_doubt = self.state is Status.UNKNOWN and self.to.channel != MAIL
        return self.state is Status.WAITING or in_doubt


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """How an attempt ended."""

    state: Status
    reply: str
    refused: bool = False
    """The other side said no, and not "later". If that may be its own fault, the message waits."""
    left_out: tuple[str, ...] = ()
    """The parts of a sent message that the other side does not have."""


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """One version of one visit, for a message's destination."""

    visit_id: int
    version: int
    report: Report
    overdue: bool = False
    """A digest lists it as overdue, and not as new."""
    order: Order | None = None
    """Where a result was filed, which its withdrawal needs after the photographs have gone."""


Told = tuple[Message, Delivery]
