"""A patient's referral: what has happened to it, and the state that follows."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from drcore.clinical.policy import Urgency

SYSTEM = "drscreen"
"""The actor of whatever no person did."""


class State(StrEnum):
    NONE = ""
    """Nobody needs to act."""
    OPEN = "open"
    BOOKED = "booked"
    SEEN = "seen"
    CLOSED = "closed"


PENDING = (State.OPEN, State.BOOKED)
FINISHED = (State.SEEN, State.CLOSED)


class Step(StrEnum):
    OPEN = "opened"
    BOOK = "booked"
    MISS = "missed"
    SEE = "seen"
    CLOSE = "closed"
    REOPEN = "reopened"

    @property
    def starts(self) -> tuple[State, ...]:
        """The states in which a person can take it."""
        special = {Step.OPEN: (), Step.MISS: (State.BOOKED,), Step.REOPEN: FINISHED}
        return special.get(self, PENDING)

    @property
    def ends(self) -> State:
        return State.OPEN if self in (Step.OPEN, Step.MISS, Step.REOPEN) else State(self.value)


@dataclass(frozen=True, kw_only=True)
class Event:
    step: Step
    at: datetime
    actor: str = SYSTEM
    day: date | None = None
    """The appointment, or the day seen."""
    note: str = ""
    urgency: Urgency
    """The referral's at the time. With `digests`, it is what the actor knew."""
    digests: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Referral:
    """It covers one or more of a patient's visits."""

    id: int
    patient: int
    events: tuple[Event, ...]

    @property
    def last(self) -> Event:
        return self.events[-1]

    @property
    def state(self) -> State:
        return self.last.step.ends

    @property
    def in_hand(self) -> bool:
        """A person has acted on it, and it is not finished."""
        return self.state in PENDING and self.acted_on

    @property
    def acted_on(self) -> bool:
        return any(event.step is not Step.OPEN for event in self.events)


def why_reopen(referral: Referral, urgency: Urgency, digests: Set[str]) -> str:
    """What a person booked or ended was the referral as they saw it. Empty while that holds."""
    if referral.state is State.OPEN or urgency < Urgency.REVIEW:
        return ""
    if urgency > referral.last.urgency:
        return f"The urgency rose from {referral.last.urgency.words} to {urgency.words}."
    if referral.state in FINISHED and not digests <= set(referral.last.digests):
        return "A new photograph arrived."
    return ""
