"""The visits that clinics have yet to hear of."""

from collections.abc import Collection
from datetime import date

from sqlalchemy import ColumnElement, Connection, Select, select, true

from drcore.clinical.policy import Urgency
from drcore.clinical.timing import LONGEST_WAIT
from drcore.clinical.visit import Visit
from drcore.store import visits
from drcore.store.columns import now
from drcore.store.lists import CHANGED, LOOK_BACK, RANKED, overdue
from drcore.store.messages import UNSENT
from drcore.store.outbox import IS_MAIL
from drcore.store.tables import delivery, message, visit
from drcore.store.visits import DECIDED, REGROUPING, VISITS, has_come

_IDS = select(visit.c.id)
SETTLED = visit.c.stale_since.is_(None) & ~REGROUPING
_PLANNED = visit.c.deliver_at.is_(None) & ~CHANGED


def due(connection: Connection, most: int, *, at_once: bool, signed_only: bool) -> list[Visit]:
    """Locked. `at_once` takes those too that are waiting for more photographs."""
    ids = _IDS.where(visit.c.deliver_at.is_not(None), _free(signed_only))
    if not at_once:
        ids = ids.where(has_come(visit.c.deliver_at, now(), now() + LONGEST_WAIT))
    return visits.locked(connection, ids.order_by(visit.c.deliver_at).limit(most), skip_busy=True)


def with_ids(connection: Connection, ids: Collection[int]) -> list[Visit]:
    """Locked."""
    return visits.locked(connection, _IDS.where(visit.c.id.in_(ids)), skip_busy=True)


def undigested(
    connection: Connection, clinic: str, others: Collection[str], most: int, *, signed_only: bool
) -> list[Visit]:
    """Locked, and the most urgent. A digest never runs ahead of a visit's own report."""
    ids = _IDS.where(~visit.c.digested, DECIDED, _PLANNED, _free(signed_only))
    ids = ids.where(_of(clinic, others)).order_by(*RANKED).limit(most)
    return visits.locked(connection, ids, skip_busy=True)


def overdue_urgent(
    connection: Connection, clinic: str, others: Collection[str], today: date
) -> list[Visit]:
    urgent = (visit.c.urgency >= Urgency.URGENT) & overdue(today)
    rows = VISITS.where(urgent, _of(clinic, others), _PLANNED, SETTLED)
    return list(visits.load(connection, rows.order_by(*RANKED)))


def held_back(connection: Connection, least: Urgency) -> list[str]:
    """The references on the look-back list."""
    return _references(
        connection, select(visit.c.reference).where(LOOK_BACK, visit.c.urgency >= least)
    )


def changed_by_model(connection: Connection) -> list[str]:
    return _references(connection, select(visit.c.reference).where(CHANGED))


def following(connection: Connection, after: int, most: int) -> list[Visit]:
    """Locked, in order of id."""
    return visits.locked(
        connection, _IDS.where(visit.c.id > after).order_by(visit.c.id).limit(most)
    )


def mailed(connection: Connection, ids: Collection[int]) -> set[int]:
    """Those that are in some mail, and in none that has yet to leave."""
    rows = select(delivery.c.visit_id).join(message).where(delivery.c.visit_id.in_(ids), IS_MAIL)
    waiting = connection.scalars(rows.where(message.c.state.in_(UNSENT))).all()
    return set(connection.scalars(rows)) - set(waiting)


def _references(connection: Connection, rows: Select[str]) -> list[str]:
    return list(connection.scalars(rows.order_by(*RANKED)))


def _free(signed_only: bool) -> ColumnElement[bool]:
    # A withdrawn visit has nothing left to sign.
    signed = (visit.c.signed | ~DECIDED) if signed_only else true()
    return ~visit.c.held & SETTLED & signed


def _of(clinic: str, others: Collection[str]) -> ColumnElement[bool]:
    """With no name, the visits that no clinic with an address has."""
    return visit.c.clinic == clinic if clinic else visit.c.clinic.not_in(others)
