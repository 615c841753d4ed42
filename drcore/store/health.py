"""The figures that alarms are judged by."""

from datetime import UTC, date, datetime

from sqlalchemy import ColumnElement, Connection, func, select

from drcore.clinical.grades import Outcome
from drcore.clinical.policy import Urgency
from drcore.store.lists import overdue
from drcore.store.overview import DECIDED
from drcore.store.queue import QUEUED
from drcore.store.tables import file, result, visit

_URGENT = visit.c.urgency >= Urgency.URGENT


def results_since(connection: Connection, moment: datetime) -> int:
    return _count(connection, result.c.created_at >= moment)


def waiting_since(connection: Connection) -> datetime | None:
    """When the sweep began that found the longest-waiting file. That is what a rank is."""
    oldest = select(file.c.rank).where(QUEUED, file.c.rank < 0).order_by(file.c.rank.desc())
    rank = connection.scalar(oldest.limit(1))
    return datetime.fromtimestamp(-rank / 1000, UTC) if rank else None


def latest_ungradable(connection: Connection, most: int) -> list[bool]:
    """Newest first."""
    rows = select(result.c.outcome).order_by(result.c.id.desc()).limit(most)
    return [outcome == Outcome.UNGRADABLE for outcome in connection.scalars(rows)]


def overdue_urgent(connection: Connection, today: date) -> int:
    return _count(connection, _URGENT & overdue(today))


def unsigned_urgent(connection: Connection, found_before: date) -> int:
    waiting = ~visit.c.signed & ~visit.c.held & (visit.c.found_on < found_before)
    return _count(connection, _URGENT & waiting & visit.c.mail_due_at.is_not(None))


def without_address(connection: Connection, clinics: list[str]) -> int:
    untold = ~visit.c.digested & ~visit.c.held
    return _count(connection, untold & DECIDED & visit.c.clinic.not_in(clinics))


def raised_by_new_model(connection: Connection) -> int:
    changed = visit.c.rescreened_from.is_not(None) & ~visit.c.held
    return _count(connection, changed & (visit.c.urgency > visit.c.rescreened_from))


def _count(connection: Connection, condition: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).where(condition)).scalar_one()
