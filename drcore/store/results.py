"""The visits that destinations have yet to hear of, and the results that need a person."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime

from sqlalchemy import ColumnElement, Connection, Select, func, select, text, update

from drcore.clinical.policy import Urgency
from drcore.clinical.referral import PENDING
from drcore.clinical.visit import Visit
from drcore.store import visits
from drcore.store.health import Cases
from drcore.store.lists import CHANGED, RANKED
from drcore.store.messages import UNSENT, Status
from drcore.store.outbox import IS_MAIL, OUTDATED
from drcore.store.tables import RESULTS_DUE, delivery, message, visit
from drcore.store.unsent import SETTLED
from drcore.store.visits import DECIDED, VISITS

_TROUBLED = ~IS_MAIL & message.c.state.in_([*UNSENT, Status.UNKNOWN])
# Literals, because SQLite uses a partial index only when it can see the same condition.
_KEPT_OUT = text("kept_out")


def due(connection: Connection, most: int) -> Sequence[int]:
    """Visits with a new version."""
    rows = select(visit.c.id).where(text(RESULTS_DUE), ~CHANGED, SETTLED)
    return connection.scalars(rows.order_by(visit.c.id).limit(most)).all()


def outdated(connection: Connection) -> Sequence[int]:
    """Visits with a result that has not surely arrived, and that holds an older version."""
    rows = select(visit.c.id).select_from(message.join(delivery).join(visit))
    return connection.scalars(rows.where(_TROUBLED, OUTDATED)).all()


def lock(connection: Connection, ids: Collection[int]) -> dict[int, int]:
    """Those that are settled and free, each with the version that was last planned."""
    rows = select(visit.c.id, visit.c.results_version).where(visit.c.id.in_(ids), SETTLED)
    return dict(connection.execute(rows.with_for_update(key_share=True, skip_locked=True)).all())


def mark_planned(connection: Connection, ids: Collection[int], kept_out: Collection[int]) -> None:
    rows = update(visit).where(visit.c.id.in_(ids))
    marks = {"results_version": visit.c.version, "kept_out": visit.c.id.in_(kept_out)}
    connection.execute(rows.values(marks))


def with_results(connection: Connection, ids: Collection[int]) -> set[int]:
    rows = select(delivery.c.visit_id).join(message).where(delivery.c.visit_id.in_(ids), ~IS_MAIL)
    return set(connection.scalars(rows))


def never_sent(connection: Connection, channel: str, since: date | None) -> Iterator[Visit]:
    """Newest first, and none that is held back or about to be planned anyway."""
    theirs = select(message.c.id).select_from(message.join(delivery))
    theirs = theirs.where(delivery.c.visit_id == visit.c.id)
    rows = VISITS.where(DECIDED, ~visit.c.held, visit.c.results_version == visit.c.version)
    rows = rows.where(~theirs.where(message.c.channel == channel).exists())
    if since:
        rows = rows.where(func.coalesce(visit.c.taken_on, visit.c.found_on) >= since)
    return visits.load(
        connection, rows.order_by(visit.c.id.desc()).execution_options(yield_per=1000)
    )


def kept_out(connection: Connection) -> Iterator[Visit]:
    return visits.load(connection, VISITS.where(_KEPT_OUT, DECIDED).order_by(*RANKED))


def referrals_kept_out(connection: Connection) -> Cases:
    refers = (visit.c.urgency >= Urgency.REFERRAL) & visit.c.state.in_(PENDING)
    return _cases(connection, select(visit.c.id).where(_KEPT_OUT, refers))


def refused(connection: Connection) -> Cases:
    return _results(connection, message.c.refused | (message.c.state == Status.FAILED))


def stuck_since(connection: Connection, moment: datetime) -> Cases:
    return _results(connection, message.c.created_at < moment)


def to_check(connection: Connection) -> Cases:
    return _cases(connection, select(message.c.id).where(text("to_check")))


def _results(connection: Connection, condition: ColumnElement[bool]) -> Cases:
    return _cases(connection, select(message.c.id).where(_TROUBLED, condition))


def _cases(connection: Connection, ids: Select[int]) -> Cases:
    return frozenset(map(str, connection.scalars(ids)))
