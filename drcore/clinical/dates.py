"""Is this date trusted, and is this visit backlog?"""

from datetime import UTC, date, datetime, timedelta
from enum import StrEnum

from drcore.clinical.identity import Identity

_EARLIEST = date(1990, 1, 1)
_EASTMOST = timedelta(hours=14)  # a camera's day may be this far ahead of UTC
_OLD_IN_FIRST_SWEEP = timedelta(days=30)
_OLD_LATER = timedelta(days=180)


class Backlog(StrEnum):
    NO = ""
    FIRST_SWEEP = "first sweep"
    """It was in the archive before screening began."""
    LATE = "late"
    """It arrived long after it was taken, so a referral in it is an alarm."""
    RELEASED = "released"
    """A person has made it an ordinary visit."""

    @property
    def held(self) -> bool:
        return self in (Backlog.FIRST_SWEEP, Backlog.LATE)


def date_doubt(identity: Identity, study_date: date | None, found_at: datetime) -> str:
    """Why the day of a photograph is not trusted. Empty if it is, or if there is none."""
    if not (day := identity.taken_on):
        return ""
    if day > (found_at.astimezone(UTC) + _EASTMOST).date():
        return "it is in the future"
    apart = abs((study_date or day) - day) > timedelta(days=1)
    return implausible(identity) or ("the study's date is over a day from it" if apart else "")


def implausible(identity: Identity) -> str:
    """The doubts that the day and the patient are enough to raise."""
    day = identity.taken_on or date.max
    doubts = {
        "it is before the patient's birth": day < (identity.birth_date or date.min),
        "it is before 1990": day < _EARLIEST,
        "it is in January 2000, as after a clock is reset": (day.year, day.month) == (2000, 1),
    }
    return next((doubt for doubt, holds in doubts.items() if holds), "")


def counted_from(trusted_day: date | None, found_on: date) -> date:
    return min(trusted_day or found_on, found_on)


def backlog_of(trusted_day: date | None, found_on: date, *, first_sweep: bool) -> Backlog:
    """A backlog is not overdue: nobody could have acted on it before it was found."""
    age = found_on - (trusted_day or found_on)
    if first_sweep:
        return Backlog.FIRST_SWEEP if age > _OLD_IN_FIRST_SWEEP or not trusted_day else Backlog.NO
    return Backlog.LATE if age > _OLD_LATER else Backlog.NO
