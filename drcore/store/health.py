"""What alarms are judged by, and which of them a person has acknowledged."""

from collections.abc import Collection, Set
from datetime import UTC, date, datetime

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, text

from drcore.clinical.grades import Outcome
from drcore.clinical.policy import Urgency
from drcore.clinical.referral import PENDING
from drcore.store import pages
from drcore.store.lists import CHANGED, overdue
from drcore.store.messages import Status
from drcore.store.outbox import IS_MAIL
from drcore.store.queue import FETCHED, QUEUED
from drcore.store.tables import acknowledgement, file, message, result, visit
from drcore.store.visits import DECIDED

Cases = frozenset[str]
_URGENT = visit.c.urgency >= Urgency.URGENT
_WAITING = message.c.state == Status.WAITING


def results_since(connection: Connection, moment: datetime) -> int:
    rows = select(func.count()).where(result.c.created_at >= moment)
    return connection.execute(rows).scalar_one()


def waiting_since(connection: Connection) -> datetime | None:
    """When the sweep began that found the longest-waiting file. That is what a rank is."""
    oldest = select(file.c.rank).where(QUEUED, FETCHED, file.c.rank < 0)
    rank = connection.scalar(oldest.order_by(file.c.rank.desc()).limit(1))
    return datetime.fromtimestamp(-rank / 1000, UTC) if rank else None


def unreported_since(connection: Connection) -> datetime | None:
    """When the oldest result was made that has yet to reach a report."""
    new = file.c.regroup.is_not(None) & file.c.identity.is_(None)
    ungrouped = select(file.c.result_id).where(new)
    moments = (
        connection.scalar(select(func.min(result.c.created_at)).where(result.c.id.in_(ungrouped))),
        connection.scalar(
            select(func.min(visit.c.stale_since)).where(visit.c.stale_since.is_not(None))
        ),
        pages.waiting_since(connection),
    )
    return min(filter(None, moments), default=None)


def latest_ungradable(connection: Connection, most: int) -> list[bool]:
    """Newest first."""
    rows = select(result.c.outcome).order_by(result.c.id.desc()).limit(most)
    return [outcome == Outcome.UNGRADABLE for outcome in connection.scalars(rows)]


def overdue_urgent(connection: Connection, today: date) -> Cases:
    return _visits(connection, _URGENT & overdue(today))


def unsigned_urgent(connection: Connection, found_before: date) -> Cases:
    waiting = ~visit.c.signed & ~visit.c.held & (visit.c.found_on < found_before)
    return _visits(connection, _URGENT & waiting & visit.c.deliver_at.is_not(None))


def late_referrals(connection: Connection) -> Cases:
    # A literal, because SQLite uses a partial index only when it can see the same condition.
    refers = (visit.c.urgency >= Urgency.REFERRAL) & visit.c.state.in_(PENDING)
    rows = select(visit.c.id).where(text("backlog = 'late'"), refers)
    return frozenset(map(str, connection.scalars(rows)))


def without_address(connection: Connection, clinics: Collection[str]) -> Cases:
    untold = ~visit.c.digested & ~visit.c.held
    return _visits(connection, untold & DECIDED & visit.c.clinic.not_in(clinics))


def raised_by_new_model(connection: Connection) -> Cases:
    changed = CHANGED & ~visit.c.held
    return _visits(connection, changed & (visit.c.urgency > visit.c.rescreened_from))


def failed_messages(connection: Connection) -> Cases:
    return _messages(connection, message.c.state == Status.FAILED)


def messages_retried_after_refusal(connection: Connection) -> Cases:
    return _messages(connection, _WAITING & message.c.refused)


def urgent_messages_in_doubt(connection: Connection) -> Cases:
    urgent = message.c.urgency >= Urgency.URGENT
    return _messages(connection, (message.c.state == Status.UNKNOWN) & urgent)


def messages_waiting_since(connection: Connection, moment: datetime) -> Cases:
    return _messages(connection, _WAITING & (message.c.created_at < moment))


def acknowledged(connection: Connection) -> dict[str, Cases]:
    return dict(connection.execute(select(acknowledgement)).all())


def set_acknowledged(connection: Connection, alarm: str, cases: Set[str]) -> None:
    connection.execute(delete(acknowledgement).where(acknowledgement.c.alarm == alarm))
    if cases:
        connection.execute(insert(acknowledgement), {"alarm": alarm, "cases": frozenset(cases)})


def _visits(connection: Connection, condition: ColumnElement[bool]) -> Cases:
    return frozenset(map(str, connection.scalars(select(visit.c.id).where(condition))))


def _messages(connection: Connection, condition: ColumnElement[bool]) -> Cases:
    rows = select(message.c.id).where(IS_MAIL, condition)
    return frozenset(map(str, connection.scalars(rows)))
