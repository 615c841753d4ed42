"""The referral queue's lists. Every query here is limited to one clinic when it is given one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, Select, func, literal, select, true, tuple_

from drcore.clinical.policy import Urgency
from drcore.clinical.referral import FINISHED, PENDING, State
from drcore.store.columns import Row
from drcore.store.overview import DECIDED, LOOK_BACK, RANKED
from drcore.store.tables import archive, file, visit
from drcore.store.visits import REPORTS

PAGE = 50
MOST_COUNTED = 1000
_ACTIVE = DECIDED & ~visit.c.held & ~visit.c.superseded


class Listing(StrEnum):
    QUEUE = "queue"
    REVIEW = "review"
    OVERDUE = "overdue"
    UNSIGNED = "unsigned"
    LOOK_BACK = "look-back"


@dataclass(frozen=True, kw_only=True)
class Filter:
    listing: Listing = Listing.QUEUE
    clinic: str | None = None
    state: State | None = None
    urgency: Urgency | None = None


def overdue(today: date) -> ColumnElement[bool]:
    acted_on = visit.c.urgency >= Urgency.REVIEW
    return _ACTIVE & acted_on & visit.c.state.in_(PENDING) & (visit.c.due_on < today)


def page(connection: Connection, wanted: Filter, number: int) -> Sequence[Row]:
    """One row more than a page, if there is one."""
    ids = _ids(wanted).order_by(*RANKED).limit(PAGE + 1).offset(number * PAGE)
    return _reports(connection, ids)


def after(connection: Connection, wanted: Filter, row: Row) -> str | None:
    """The reference of the next visit in the list."""
    if row.urgency is None:
        return None
    later = tuple_(visit.c.due_on, visit.c.id) > tuple_(literal(row.due_on), literal(row.id))
    for rest in ((visit.c.urgency == row.urgency) & later, visit.c.urgency < row.urgency):
        if found := connection.scalar(_ids(wanted).where(rest).order_by(*RANKED).limit(1)):
            return str(connection.scalar(select(visit.c.reference).where(visit.c.id == found)))
    return None


def count(connection: Connection, wanted: Filter) -> int:
    """It stops at `MOST_COUNTED`, so a page takes no longer as the years go by."""
    rows = _ids(wanted).order_by(*RANKED).limit(MOST_COUNTED).subquery()
    return connection.execute(select(func.count()).select_from(rows)).scalar_one()


def search(connection: Connection, text: str, clinic: str | None) -> Sequence[Row]:
    """An exact ID if there is one. Otherwise every word must be in the ID, name or reference."""
    exact = (visit.c.patient_id == text) | (visit.c.reference == text.upper())
    words = [visit.c.search.contains(each, autoescape=True) for each in text.casefold().split()[:6]]
    ids = select(visit.c.id).where(_of(clinic), visit.c.version > 0).limit(PAGE + 1)
    return _reports(connection, ids.where(exact)) or _reports(connection, ids.where(*words))


def one(connection: Connection, reference: str, clinic: str | None) -> Row | None:
    return connection.execute(REPORTS.where(visit.c.reference == reference, _of(clinic))).first()


def other_visits(connection: Connection, row: Row, clinic: str | None) -> Sequence[Row]:
    if not row.patient_id:
        return []
    theirs = (visit.c.patient_id == row.patient_id) & (visit.c.issuer == row.issuer)
    rows = REPORTS.where(theirs, visit.c.id != row.id, _of(clinic))
    found = connection.execute(rows.order_by(visit.c.taken_on.desc().nulls_last()).limit(PAGE))
    return [each for each in found if not each.report.withdrawn]


def original(connection: Connection, visit_id: int, digest: str) -> Row | None:
    rows = select(*file.c["path", "raw_path"], *archive.c["name", "location"]).join(archive)
    return connection.execute(
        rows.where(file.c.visit_id == visit_id, file.c.digest == digest)
    ).first()


def _ids(wanted: Filter) -> Select[int]:
    """Reads only the columns of the ranking index."""
    unfinished = (
        visit.c.state.not_in(FINISHED) if wanted.state is None else visit.c.state == wanted.state
    )
    listed = {
        Listing.QUEUE: _ACTIVE,
        Listing.REVIEW: _ACTIVE & visit.c.needs_review & (visit.c.urgency >= Urgency.REVIEW),
        Listing.OVERDUE: overdue(date.today()),
        Listing.UNSIGNED: _ACTIVE & ~visit.c.signed,
        Listing.LOOK_BACK: LOOK_BACK,
    }[wanted.listing]
    urgency = true() if wanted.urgency is None else visit.c.urgency == wanted.urgency
    return select(visit.c.id).where(listed, unfinished, urgency, _of(wanted.clinic))


def _reports(connection: Connection, ids: Select[int]) -> Sequence[Row]:
    found = connection.scalars(ids).all()
    return connection.execute(REPORTS.where(visit.c.id.in_(found)).order_by(*RANKED)).all()


def _of(clinic: str | None) -> ColumnElement[bool]:
    return true() if clinic is None else visit.c.clinic == clinic
