"""Counts and lists over everything, for the index page, `status` and the exports."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import ColumnElement, Connection, func, or_, select, true

from drcore.archives.paths import PACS_SCHEMES
from drcore.clinical.dates import Backlog
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Header, Identity
from drcore.clinical.policy import Urgency
from drcore.clinical.referral import State
from drcore.clinical.report import Report
from drcore.clinical.visit import Visit
from drcore.store import visits
from drcore.store.archives import CURRENT, FIRST_PART
from drcore.store.columns import records
from drcore.store.lists import CHANGED, LOOK_BACK, RANKED
from drcore.store.patients import PATIENT_ID
from drcore.store.tables import archive, decision, file, patient, referral_event, result, visit
from drcore.store.visits import DECIDED, LATEST, VISITS

ATTENTION = (Outcome.UNREADABLE, Outcome.UNGRADABLE, Outcome.NOT_FUNDUS, Outcome.UNSUPPORTED)
_STREAMED = {"yield_per": 1000}


@dataclass(frozen=True, kw_only=True, slots=True)
class FileOutcome:
    path: str
    frame: int | None
    outcome: Outcome
    reason: str


@dataclass(frozen=True, kw_only=True, slots=True)
class FileSummary(FileOutcome):
    identity: Identity | None
    missing_since: datetime | None
    grade: Grade | None
    referable_probability: float | None
    model: str | None
    reference: str | None
    archive: str
    header: Header | None


@dataclass(frozen=True, kw_only=True, slots=True)
class VisitSummary:
    id: int
    reference: str
    version: int
    issuer: str
    patient_id: str
    taken_on: date | None
    urgency: Urgency
    due_on: date
    clinic: str
    state: State
    rescreened_from: Urgency | None
    needs_review: bool
    signed: bool
    backlog: Backlog
    superseded: bool
    note: str
    found_on: date
    seconds_to_result: float
    state_on: date | None
    decided_at: datetime
    report: Report
    headers: list[Header]
    """Of its files."""


@dataclass(frozen=True, kw_only=True)
class SignedFile:
    location: str
    path: str
    identity: Identity
    camera: str
    report: Report


def file_counts(connection: Connection) -> dict[Outcome, int]:
    rows = select(file.c.outcome, func.count()).where(CURRENT).group_by(file.c.outcome)
    counts = dict(connection.execute(rows).all())
    return {outcome: counts.get(outcome, 0) for outcome in Outcome}


def missing_count(connection: Connection) -> int:
    rows = select(func.count()).where(CURRENT, FIRST_PART, file.c.missing_since.is_not(None))
    return connection.execute(rows).scalar_one()


def visit_counts(connection: Connection) -> dict[Urgency, int]:
    rows = select(visit.c.urgency, func.count()).where(DECIDED).group_by(visit.c.urgency)
    counts = dict(connection.execute(rows).all())
    return {urgency: counts.get(urgency, 0) for urgency in reversed(Urgency)}


def look_back_count(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(DECIDED, visit.c.held)).scalar_one()


def most_urgent(connection: Connection, most: int) -> list[Visit]:
    ids = connection.scalars(select(visit.c.id).where(DECIDED).order_by(*RANKED).limit(most)).all()
    return list(visits.load(connection, VISITS.where(visit.c.id.in_(ids)).order_by(*RANKED)))


def needing_attention(connection: Connection, most_of_each: int) -> list[FileOutcome]:
    """A share for each outcome, so that stray files cannot crowd out damaged photographs."""
    rows = select(*file.c["path", "frame", "outcome", "reason"]).where(CURRENT).limit(most_of_each)
    rows = rows.order_by(file.c.archive_id, file.c.id)
    shares = (connection.execute(rows.where(file.c.outcome == each)) for each in ATTENTION)
    return [each for share in shares for each in records(FileOutcome, share)]


def every_file(connection: Connection, since: datetime | None = None) -> Iterator[FileSummary]:
    """Or only those that were found, screened, lost or decided on from that moment."""
    rows = (
        select(*file.c["path", "frame", "outcome", "reason", "identity", "missing_since", "header"])
        .add_columns(*result.c["grade", "referable_probability", "model"])
        .add_columns(visit.c.reference, archive.c.name.label("archive"))
        .select_from(file.join(archive))
        .outerjoin(result, file.c.result_id == result.c.id)
        .outerjoin(visit, file.c.visit_id == visit.c.id)
        .where(CURRENT)
        .order_by(file.c.id)
    )
    if since:
        moments = (
            file.c.found_at,
            file.c.missing_since,
            result.c.created_at,
            decision.c.decided_at,
        )
        rows = rows.outerjoin(decision, LATEST).where(or_(*(each >= since for each in moments)))
    return records(FileSummary, connection.execute(rows, execution_options=_STREAMED))


def every_visit(
    connection: Connection,
    since: datetime | None = None,
    *,
    look_back: bool = False,
    changed: bool = False,
) -> Iterator[VisitSummary]:
    """Or only those on the look-back list, or only those that a new model changed."""
    rows = (
        select(*visit.c["reference", "version", "taken_on", "urgency", "due_on", "clinic", "state"])
        .add_columns(*visit.c["rescreened_from", "needs_review", "signed", "backlog", "superseded"])
        .add_columns(*visit.c["note", "found_on", "seconds_to_result", "state_on"])
        .add_columns(patient.c.issuer, PATIENT_ID)
        .add_columns(*decision.c["decided_at", "report"], visit.c.id)
        .select_from(visit.join(patient).join(decision, LATEST))
        .where(DECIDED, *[LOOK_BACK] * look_back, *[CHANGED] * changed, _changed_since(since))
        .order_by(*RANKED)
    )
    for some in connection.execute(rows, execution_options=_STREAMED).mappings().partitions():
        headers = defaultdict(list)
        theirs = file.c.visit_id.in_([row["id"] for row in some]) & file.c.header.is_not(None)
        for key, header in connection.execute(select(*file.c["visit_id", "header"]).where(theirs)):
            headers[key].append(header)
        yield from (VisitSummary(headers=headers[row["id"]], **row) for row in some)


def _changed_since(since: datetime | None) -> ColumnElement[bool]:
    """The visit has a new report, or its referral has taken a step."""
    if not since:
        return true()
    decided = select(decision.c.visit_id).where(decision.c.decided_at >= since)
    stepped = select(referral_event.c.referral_id).where(referral_event.c.at >= since)
    return visit.c.id.in_(decided.correlate(None)) | visit.c.referral_id.in_(stepped)


def referred_visits(connection: Connection, since: datetime | None = None) -> Iterator[Visit]:
    """In order of referral. A referral that has changed comes with all its visits."""
    rows = VISITS.where(DECIDED, visit.c.referral_id.is_not(None))
    if since:
        changed = select(visit.c.referral_id).where(_changed_since(since)).correlate(None)
        rows = rows.where(visit.c.referral_id.in_(changed))
    return visits.load(
        connection, rows.order_by(visit.c.referral_id).execution_options(yield_per=1000)
    )


def signed_visits(connection: Connection) -> Iterator[Visit]:
    rows = VISITS.where(DECIDED, visit.c.signed).order_by(visit.c.id)
    return visits.load(connection, rows.execution_options(yield_per=1000))


def signed_files(connection: Connection) -> Iterator[SignedFile]:
    """Not those in a PACS, which training could not open."""
    rows = (
        select(*file.c["path", "identity", "camera"], decision.c.report, archive.c.location)
        .select_from(
            visit.join(decision, LATEST).join(file, file.c.visit_id == visit.c.id).join(archive)
        )
        .where(visit.c.signed, CURRENT, file.c.missing_since.is_(None))
        .where(file.c.outcome.in_([Outcome.GRADED, Outcome.UNGRADABLE]))
        .where(*(~func.lower(archive.c.location).startswith(each) for each in PACS_SCHEMES))
        .where(file.c.frame.is_(None))  # a labels file cannot name a frame
        .order_by(file.c.id)
    )
    return records(SignedFile, connection.execute(rows, execution_options=_STREAMED))
