"""The referral queue's lists. Every query here is limited to one clinic when it is given one."""

import os
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, Select, false, func, literal, select, true, tuple_

from drcore.clinical.identity import plain_id
from drcore.clinical.policy import Urgency
from drcore.clinical.referral import FINISHED, PENDING, State
from drcore.clinical.report import searchable
from drcore.clinical.visit import Visit
from drcore.store import visits
from drcore.store.tables import archive, file, patient, visit
from drcore.store.visits import DECIDED, VISITS

RANKED = (visit.c.urgency.desc(), visit.c.superseded, visit.c.held, visit.c.due_on, visit.c.id)
LOOK_BACK = DECIDED & visit.c.held & ~visit.c.superseded
CHANGED = visit.c.rescreened_from.is_not(None)
PAGE = 50
MOST_COUNTED = 1000
_ACTIVE = DECIDED & ~visit.c.held & ~visit.c.superseded


class Listing(StrEnum):
    QUEUE = "queue"
    REVIEW = "review"
    OVERDUE = "overdue"
    UNSIGNED = "unsigned"
    LOOK_BACK = "look-back"
    NO_CLINIC = "no-clinic"


@dataclass(frozen=True, kw_only=True)
class Filter:
    listing: Listing = Listing.QUEUE
    clinic: str | None = None
    state: State | None = None
    urgency: Urgency | None = None


@dataclass(frozen=True, kw_only=True)
class Original:
    archive: str
    location: str
    path: str
    frame: int | None


def overdue(today: date) -> ColumnElement[bool]:
    acted_on = visit.c.urgency >= Urgency.REVIEW
    return _ACTIVE & acted_on & visit.c.state.in_(PENDING) & (visit.c.due_on < today)


def page(connection: Connection, wanted: Filter, number: int) -> list[Visit]:
    """One row more than a page, if there is one."""
    ids = _ids(wanted).order_by(*RANKED).limit(PAGE + 1).offset(number * PAGE)
    return _reports(connection, ids)


def after(connection: Connection, wanted: Filter, last: Visit) -> Visit | None:
    """The next visit in the list."""
    if last.urgency is None:
        return None
    place = tuple_(literal(last.report.due_on), literal(last.id))
    as_urgent = (visit.c.urgency == last.urgency) & (tuple_(visit.c.due_on, visit.c.id) > place)
    for rest in (as_urgent, visit.c.urgency < last.urgency):
        for found in _reports(connection, _ids(wanted).where(rest).order_by(*RANKED).limit(1)):
            return found
    return None


def count(connection: Connection, wanted: Filter) -> int:
    """It stops at `MOST_COUNTED`, so a page takes no longer as the years go by."""
    rows = _ids(wanted).order_by(*RANKED).limit(MOST_COUNTED).subquery()
    return connection.execute(select(func.count()).select_from(rows)).scalar_one()


def search(connection: Connection, text: str, clinic: str | None) -> list[Visit]:
    """A whole ID, however typed. Otherwise every word must be in the ID, name or reference."""
    alike = patient.c.plain_id == plain_id(text)
    named = connection.scalars(select(patient.c.id).where(alike)).all()
    exact = visit.c.patient.in_(named) | (visit.c.reference == text.upper())
    words = [
        visit.c.search.contains(each, autoescape=True) for each in searchable(text).split()[:6]
    ]
    ids = select(visit.c.id).where(_of(clinic), visit.c.version > 0).limit(PAGE + 1)
    return _reports(connection, ids.where(exact)) or _reports(
        connection, ids.where(*words or [false()])
    )


def one(connection: Connection, reference: str, clinic: str | None) -> Visit | None:
    rows = VISITS.where(visit.c.reference == reference, visit.c.version > 0, _of(clinic))
    return next(visits.load(connection, rows), None)


def other_visits(connection: Connection, this: Visit) -> list[Visit]:
    """The patient's, from every clinic. Those that share its referral come first."""
    rows = VISITS.where(visit.c.patient == this.patient.id, visit.c.id != this.id, DECIDED)
    apart = func.coalesce(visit.c.referral_id, 0) != (this.referral_id or 0)
    order = (apart, visit.c.taken_on.desc().nulls_last())
    return list(visits.load(connection, rows.order_by(*order).limit(PAGE)))


def original(connection: Connection, visit_id: int, digest: str) -> Original | None:
    rows = select(*file.c["path", "raw_path", "frame"], *archive.c["name", "location"]).join(
        archive
    )
    for path, raw_path, frame, name, location in connection.execute(
        rows.where(file.c.visit_id == visit_id, file.c.digest == digest).limit(1)
    ):
        path = os.fsdecode(raw_path or path)
        return Original(archive=name, location=location, path=path, frame=frame)
    return None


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
        Listing.NO_CLINIC: _ACTIVE & (visit.c.clinic == ""),
    }[wanted.listing]
    urgency = true() if wanted.urgency is None else visit.c.urgency == wanted.urgency
    return select(visit.c.id).where(listed, unfinished, urgency, _of(wanted.clinic))


def _reports(connection: Connection, ids: Select[int]) -> list[Visit]:
    found = connection.scalars(ids).all()
    return list(visits.load(connection, VISITS.where(visit.c.id.in_(found)).order_by(*RANKED)))


def _of(clinic: str | None) -> ColumnElement[bool]:
    return true() if clinic is None else visit.c.clinic == clinic
