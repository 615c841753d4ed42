"""The figures on the programme page. Each counts rows that an export lists."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

from sqlalchemy import Connection, case, func, select

from drcore.clinical.dates import Backlog
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.policy import Urgency
from drcore.clinical.reading import Reading
from drcore.clinical.referral import PENDING, State
from drcore.store import visits
from drcore.store.archives import CURRENT
from drcore.store.columns import records
from drcore.store.tables import file, visit
from drcore.store.visits import DECIDED, VISITS

LATEST = 5000
LATEST_SIGNED = 500
# `DECIDED`, in a form that does not tempt SQLite away from reading the latest visits first.
_LISTED = func.coalesce(visit.c.urgency, -1) >= 0


@dataclass(frozen=True, kw_only=True, slots=True)
class RecentVisit:
    grade: Grade | None
    seconds_to_result: float
    backlog: Backlog


@dataclass(frozen=True, kw_only=True)
class CameraQuality:
    camera: str
    photographs: int
    ungradable: int


def volume(connection: Connection, since: date) -> Counter[date]:
    """Visits found in each month, by its first day."""
    rows = select(visit.c.found_on, func.count()).group_by(visit.c.found_on)
    months: Counter[date] = Counter()
    for day, count in connection.execute(rows.where(visit.c.found_on >= since)):
        months[day.replace(day=1)] += count
    # Taking the few withdrawn ones away is much quicker than looking at each visit.
    for day in connection.scalars(select(visit.c.found_on).where(~DECIDED)):
        months[day.replace(day=1)] -= 1
    return months


def latest_visits(connection: Connection) -> list[RecentVisit]:
    rows = select(*visit.c["grade", "seconds_to_result", "backlog"]).where(_LISTED)
    return list(
        records(RecentVisit, connection.execute(rows.order_by(visit.c.id.desc()).limit(LATEST)))
    )


def cameras(connection: Connection) -> list[CameraQuality]:
    latest = (
        select(file.c.camera, file.c.outcome)
        .where(CURRENT)
        .order_by(file.c.id.desc())
        .limit(LATEST)
        .subquery()
    )
    ungradable = func.sum(case((latest.c.outcome == Outcome.UNGRADABLE, 1), else_=0))
    rows = select(
        latest.c.camera, func.count().label("photographs"), ungradable.label("ungradable")
    )
    rows = rows.where(latest.c.outcome.in_([Outcome.GRADED, Outcome.UNGRADABLE]))
    rows = rows.group_by(latest.c.camera).order_by(func.count().desc(), latest.c.camera).limit(12)
    return list(records(CameraQuality, connection.execute(rows)))


def seen_in_time(connection: Connection, urgency: Urgency, today: date) -> tuple[int, int]:
    """Of the referrals that fell due most recently, how many were in time, and out of how many."""
    due = DECIDED & (visit.c.urgency == urgency) & ~visit.c.superseded & ~visit.c.held
    owed = visit.c.state.in_([*PENDING, State.SEEN]) & (visit.c.due_on < today)
    rows = select(*visit.c["state", "state_on", "due_on"]).where(due, owed)
    found = connection.execute(
        rows.order_by(visit.c.due_on.desc(), visit.c.id.desc()).limit(LATEST_SIGNED)
    ).all()
    return sum(row.state == State.SEEN and row.state_on <= row.due_on for row in found), len(found)


def latest_readings(connection: Connection) -> list[Reading]:
    """The standing ones, of the latest visits that are signed."""
    ids = select(visit.c.id).where(visit.c.signed, _LISTED).order_by(visit.c.id.desc())
    latest = connection.scalars(ids.limit(LATEST_SIGNED)).all()
    signed = visits.load(connection, VISITS.where(visit.c.id.in_(latest)))
    return [each.report.reading for each in signed if each.report.reading]
