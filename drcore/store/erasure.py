"""Takes a patient out of every table. Hashes stay, to keep their files from returning."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from sqlalchemy import Connection, Text, delete, or_, select, type_coerce, update

from drcore.clinical.identity import StudyFacts, plain_id
from drcore.clinical.report import Report
from drcore.clinical.visit import Patient
from drcore.store import grouping, outbox
from drcore.store.archives import CURRENT
from drcore.store.columns import records
from drcore.store.database import insert_new
from drcore.store.grouping import File
from drcore.store.queue import ERASED
from drcore.store.tables import (
    decision,
    file,
    patient,
    photograph,
    reading,
    referral,
    referral_event,
    result,
    tombstone,
    visit,
)

_DIGESTS_AT_ONCE = 500  # SQLite refuses a condition of 1,000 terms


@dataclass(frozen=True, kw_only=True)
class Version:
    visit_id: int
    patient: int
    version: int
    report: Report


def issuers_of(connection: Connection, patient_id: str, chosen: str | None) -> list[str]:
    """Those that files name now, or else those that they once named."""
    for table in (file, patient):
        issuers = connection.scalars(select(table.c.issuer).where(table.c.patient_id == patient_id))
        if found := sorted({each for each in issuers if chosen in (None, each)}):
            return found
    return []


def files_of(connection: Connection, issuer: str, patient_id: str) -> list[File]:
    """With every other copy of their photographs."""
    theirs = (file.c.issuer == issuer) & (file.c.patient_id == patient_id)
    digests = set(connection.scalars(select(file.c.digest).where(theirs))) - {None}
    return grouping.files_where(connection, theirs | file.c.digest.in_(digests))


def showing(connection: Connection, digests: Collection[str]) -> list[Version]:
    """Every report that shows one of the photographs."""
    rows = select(*decision.c["visit_id", "version", "report"], visit.c.patient).join(visit)
    text = type_coerce(decision.c.report, Text)
    found, wanted = {}, sorted(digests)
    for start in range(0, len(wanted), _DIGESTS_AT_ONCE):
        shows = or_(*map(text.contains, wanted[start : start + _DIGESTS_AT_ONCE]))
        for each in records(Version, connection.execute(rows.where(shows))):
            found[each.visit_id, each.version] = each
    return list(found.values())


def buried(connection: Connection, hashes: Collection[str]) -> set[str]:
    rows = select(tombstone.c.digest).where(tombstone.c.digest.in_(hashes))
    return set(connection.scalars(rows))


def held_elsewhere(connection: Connection, files: Collection[File]) -> set[str]:
    """Those of their photographs that other files hold too."""
    rows = select(file.c.digest).where(file.c.digest.in_({each.digest for each in files}))
    return set(connection.scalars(rows.where(file.c.id.not_in([each.id for each in files]))))


def bury(connection: Connection, hashes: Collection[str]) -> None:
    if hashes:
        connection.execute(insert_new(connection, tombstone), [{"digest": each} for each in hashes])


def erase_files(connection: Connection, files: Collection[File]) -> None:
    """With their photographs. A row that names no one stays, so every file is accounted for."""
    digests = {each.digest for each in files} - {None}
    these = file.c.id.in_([each.id for each in files]) | file.c.digest.in_(digests)
    connection.execute(delete(file).where(these, ~CURRENT))
    connection.execute(update(file).where(these).values(ERASED))
    for table in (result, photograph):
        connection.execute(delete(table).where(table.c.digest.in_(digests)))


def blank_headers(connection: Connection, issuer: str, patient_id: str) -> None:
    """Of files that named the patient by mistake, and that a person has given to someone else."""
    moved = select(photograph.c.digest).where(photograph.c.reassignment.is_not(None))
    for each in grouping.files_where(connection, file.c.digest.in_(moved)):
        said = each.header.identity
        named = plain_id(said.patient_id) == plain_id(patient_id) != plain_id(each.who.patient_id)
        named |= said.patient_id == patient_id != each.who.patient_id
        if named and said.issuer in ("", issuer):
            left = replace(said, patient_id="", patient_name="", birth_date=None)
            this = update(file).where(file.c.id == each.id)
            header = replace(each.header, identity=left, study_facts=StudyFacts())
            connection.execute(this.values(header=header))


def erase_visits(connection: Connection, ids: Collection[int], owners: Collection[Patient]) -> None:
    """And those of their owners who are left with no visit, with their referrals."""
    outbox.leave_out(connection, ids)
    for table in (decision, reading):
        connection.execute(delete(table).where(table.c.visit_id.in_(ids)))
    connection.execute(delete(visit).where(visit.c.id.in_(ids)))
    keys = {each.id for each in owners}
    gone = keys - set(connection.scalars(select(visit.c.patient).where(visit.c.patient.in_(keys))))
    theirs = select(referral.c.id).where(referral.c.patient.in_(gone))
    connection.execute(delete(referral_event).where(referral_event.c.referral_id.in_(theirs)))
    connection.execute(delete(referral).where(referral.c.patient.in_(gone)))
    connection.execute(delete(patient).where(patient.c.id.in_(gone)))
