"""The visits that clinics have yet to hear of."""

from collections.abc import Collection, Sequence
from datetime import date, datetime

from sqlalchemy import ColumnElement, Connection, select, true, update

from drcore.clinical.policy import Urgency
from drcore.store.columns import Row, now
from drcore.store.lists import overdue
from drcore.store.overview import CHANGED, DECIDED, LOOK_BACK, RANKED
from drcore.store.tables import visit
from drcore.store.visits import REPORTS


def _free(signed_only: bool) -> ColumnElement[bool]:
    # A withdrawn visit has nothing left to sign.
    signed = (visit.c.signed | ~DECIDED) if signed_only else true()
    return ~visit.c.held & visit.c.stale_since.is_(None) & signed


def due(
    connection: Connection, by: datetime | None, most: int, *, signed_only: bool
) -> Sequence[Row]:
    ripe = visit.c.mail_due_at <= by if by else visit.c.mail_due_at.is_not(None)
    rows = REPORTS.where(ripe, _free(signed_only)).order_by(visit.c.mail_due_at)
    return connection.execute(rows.limit(most)).all()


def of_clinic(name: str, others: Collection[str]) -> ColumnElement[bool]:
    """With no name, the visits that no clinic with an address has."""
    return visit.c.clinic == name if name else visit.c.clinic.not_in(others)


def undigested(
    connection: Connection, whose: ColumnElement[bool], *, signed_only: bool
) -> Sequence[Row]:
    settled = visit.c.mail_due_at.is_(None)  # so that a digest never runs ahead of the report
    rows = select(*visit.c["id", "version", "urgency"]).where(
        ~visit.c.digested, DECIDED, whose, settled, ~CHANGED, _free(signed_only)
    )
    return connection.execute(rows.order_by(*RANKED)).all()


def overdue_urgent(
    connection: Connection, whose: ColumnElement[bool], today: date
) -> Sequence[Row]:
    urgent = (visit.c.urgency >= Urgency.URGENT) & overdue(today)
    told = visit.c.digested & visit.c.mail_due_at.is_(None) & visit.c.stale_since.is_(None)
    rows = select(*visit.c["id", "version", "urgency"]).where(urgent, whose, told, ~CHANGED)
    return connection.execute(rows.order_by(*RANKED)).all()


def release_look_back(
    connection: Connection, references: Sequence[str], least: Urgency
) -> Sequence[str]:
    """Each patient's latest visit only."""
    rows = update(visit).where(LOOK_BACK, visit.c.urgency >= least, _among(references))
    return connection.scalars(
        rows.values(held=False, mail_due_at=now()).returning(visit.c.reference)
    ).all()


def release_changes(connection: Connection, references: Sequence[str]) -> Sequence[str]:
    rows = update(visit).where(CHANGED, _among(references))
    connection.execute(rows.where(~visit.c.held).values(mail_due_at=now()))
    return connection.scalars(rows.values(rescreened_from=None).returning(visit.c.reference)).all()


def _among(references: Sequence[str]) -> ColumnElement[bool]:
    return visit.c.reference.in_([each.upper() for each in references]) if references else true()
