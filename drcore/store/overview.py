"""Counts and lists over everything, for the index page, `status` and the exports."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import Connection, func, select

from drcore.archives.paths import PACS_SCHEMES
from drcore.clinical.dates import Backlog
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Identity
from drcore.clinical.policy import Urgency
from drcore.clinical.referral import State
from drcore.clinical.report import Report
from drcore.clinical.visit import Visit
from drcore.store import visits
from drcore.store.archives import CURRENT, FIRST_PART
from drcore.store.columns import records
from drcore.store.lists import CHANGED, LOOK_BACK, RANKED
from drcore.store.patients import PATIENT_ID
from drcore.store.tables import archive, decision, file, patient, result, visit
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


@dataclass(frozen=True, kw_only=True, slots=True)
class VisitSummary:
    """A visit without its report, which is slow to read."""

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


def every_file(connection: Connection) -> Iterator[FileSummary]:
    rows = (
        select(*file.c["path", "frame", "outcome", "reason", "identity", "missing_since"])
        .add_columns(*result.c["grade", "referable_probability", "model"])
        .add_columns(visit.c.reference, archive.c.name.label("archive"))
        .select_from(file.join(archive))
        .outerjoin(result, file.c.result_id == result.c.id)
        .outerjoin(visit, file.c.visit_id == visit.c.id)
        .where(CURRENT)
        .order_by(file.c.id)
    )
    return records(FileSummary, connection.execute(rows, execution_options=_STREAMED))


def every_visit(
    connection: Connection, *, look_back: bool = False, changed: bool = False
) -> Iterator[VisitSummary]:
    """Or only those on the look-back list, or only those that a new model changed."""
    rows = (
        select(*visit.c["reference", "version", "taken_on", "urgency", "due_on", "clinic", "state"])
        .add_columns(*visit.c["rescreened_from", "needs_review", "signed", "backlog", "superseded"])
        .add_columns(visit.c.note, patient.c.issuer, PATIENT_ID)
        .select_from(visit.join(patient))
        .where(DECIDED, *[LOOK_BACK] * look_back, *[CHANGED] * changed)
        .order_by(*RANKED)
    )
    return records(VisitSummary, connection.execute(rows, execution_options=_STREAMED))


def referred_visits(connection: Connection) -> Iterator[Visit]:
    """In order of referral."""
    rows = VISITS.where(DECIDED, visit.c.referral_id.is_not(None))
    return visits.load(
        connection, rows.order_by(visit.c.referral_id).execution_options(yield_per=1000)
    )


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
