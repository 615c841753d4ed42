"""When a daily job is due."""

from datetime import date, datetime, time, timedelta


def day_due(now: datetime, at: time) -> date:
    """The latest date whose daily job is due by the wall clock. Clock changes skip no date."""
    return now.date() if now.time() >= at.replace(tzinfo=None) else now.date() - timedelta(days=1)


def is_done(day: date, last_done: date | None) -> bool:
    """A job that was last done on a day yet to come was done while the clock was wrong."""
    return bool(last_done and day <= last_done <= day + timedelta(days=1))
