"""The figures on the programme page. All but volume are of the latest cases, to stay current."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

from sqlalchemy import Connection, case, func, select

from drcore.clinical.grades import Outcome
from drcore.clinical.policy import Urgency
from drcore.clinical.reading import Signoff
from drcore.clinical.referral import PENDING, State
from drcore.store.columns import Row
from drcore.store.overview import DECIDED
from drcore.store.tables import file, signoff, visit

LATEST = 5000
LATEST_SIGNED = 500


def volume(connection: Connection, since: date) -> Counter[date]:
    """Visits found in each month, by its first day."""
    rows = select(visit.c.found_on, func.count()).where(visit.c.found_on >= since)
    months: Counter[date] = Counter()
    for day, count in connection.execute(rows.group_by(visit.c.found_on)):
        months[day.replace(day=1)] += count
    return months


def latest_visits(connection: Connection) -> Sequence[Row]:
    rows = select(*visit.c["grade", "seconds_to_result", "look_back", "urgency"])
    found = connection.execute(rows.order_by(visit.c.id.desc()).limit(LATEST))
    return [row for row in found if row.urgency is not None]


def cameras(connection: Connection) -> Sequence[Row]:
    latest = (
        select(file.c.camera, file.c.outcome).order_by(file.c.id.desc()).limit(LATEST).subquery()
    )
    ungradable = func.sum(case((latest.c.outcome == Outcome.UNGRADABLE, 1), else_=0))
    rows = select(
        latest.c.camera, func.count().label("photographs"), ungradable.label("ungradable")
    )
    rows = rows.where(latest.c.outcome.in_([Outcome.GRADED, Outcome.UNGRADABLE]))
    return connection.execute(
        rows.group_by(latest.c.camera).order_by(func.count().desc()).limit(12)
    ).all()


def seen_in_time(connection: Connection, urgency: Urgency, today: date) -> tuple[int, int]:
    """Of the referrals that fell due most recently, how many were in time, and out of how many."""
    due = DECIDED & (visit.c.urgency == urgency) & ~visit.c.superseded & ~visit.c.held
    owed = visit.c.state.in_([*PENDING, State.SEEN]) & (visit.c.due_on < today)
    rows = select(*visit.c["state", "state_on", "due_on"]).where(due, owed)
    found = connection.execute(rows.order_by(visit.c.due_on.desc()).limit(LATEST_SIGNED)).all()
    return sum(row.state == State.SEEN and row.state_on <= row.due_on for row in found), len(found)


def latest_signoffs(connection: Connection) -> list[Signoff]:
    """One for each visit."""
    rows = select(signoff.c.visit_id, signoff.c.reading).order_by(signoff.c.id.desc())
    found = connection.execute(rows.limit(LATEST_SIGNED)).all()
    return list({row.visit_id: row.reading for row in reversed(found)}.values())
