"""A referral's course, until the patient has been seen."""

from enum import StrEnum

from drcore.clinical.policy import Urgency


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
    BOOK = "booked"
    MISS = "missed"
    SEE = "seen"
    CLOSE = "closed"
    REOPEN = "reopened"

    @property
    def starts(self) -> tuple[State, ...]:
        return {Step.MISS: (State.BOOKED,), Step.REOPEN: FINISHED}.get(self, PENDING)

    @property
    def ends(self) -> State:
        return State.OPEN if self in (Step.MISS, Step.REOPEN) else State(self.value)


def state_after(
    state: State, before: Urgency | None, after: Urgency | None, *, new_photograph: bool
) -> State:
    """A new decision opens a referral, or reopens one with new evidence or more urgency."""
    if after is None or after < Urgency.REVIEW:
        return State.NONE if state is State.OPEN else state
    worse = new_photograph or before is None or after > before
    return State.OPEN if state is State.NONE or (worse and state in FINISHED) else state
