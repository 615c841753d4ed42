"""What a person can put right: whose photograph it is, and erasure."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, Text, delete, false, or_, select, type_coerce, update

from drcore.clinical.identity import Identity, reassigned
from drcore.errors import JobError
from drcore.store import outbox
from drcore.store.archives import CURRENT
from drcore.store.columns import Row, now
from drcore.store.database import insert_new
from drcore.store.queue import ERASED
from drcore.store.tables import (
    archive,
    decision,
    file,
    photograph,
    result,
    signoff,
    tombstone,
    visit,
)


def files_at(connection: Connection, path: str) -> Sequence[Row]:
    """By the path inside an archive, or the whole path."""
    named = (file.c.path == path) | (archive.c.location + "/" + file.c.path == path)
    rows = select(file.c.digest, visit.c.reference).select_from(file.join(archive)).outerjoin(visit)
    return connection.execute(rows.where(named, CURRENT)).all()


def reassign(connection: Connection, digest: str, correction: Identity) -> None:
    """Held by the photograph and not the file, so it outlasts a rename or a fresh copy."""
    this = photograph.c.digest == digest
    if earlier := connection.scalar(select(photograph.c.reassignment).where(this)):
        correction = replace(reassigned(earlier, correction), disputed=False)
    connection.execute(update(photograph).where(this).values(reassignment=correction))
    connection.execute(update(file).where(file.c.digest == digest).values(unplaced_since=now()))


def issuers_of(connection: Connection, patient_id: str) -> list[str]:
    tables = (file, visit)
    rows = [select(each.c.issuer).where(each.c.patient_id == patient_id) for each in tables]
    return sorted(connection.scalars(rows[0].union(rows[1])))


def erase(connection: Connection, issuer: str, patient_id: str) -> tuple[list[str], list[Row]]:
    """Hashes stay, to keep the files from returning.

    Returns the erased visits' references, and other patients' old reports that showed a photograph.
    """
    theirs = (file.c.issuer == issuer) & (file.c.patient_id == patient_id)
    digests = set(connection.scalars(select(file.c.digest).where(theirs))) - {None}
    copies = file.c.digest.in_(digests)
    if connection.scalar(select(file.c.id).where(copies, ~theirs, file.c.patient_id != "")):
        raise JobError(
            "One of this patient's photographs is also filed under another patient. "
            "Settle whose it is with `drscreen reassign`, then erase."
        )
    own = select(visit.c.id).where(visit.c.issuer == issuer, visit.c.patient_id == patient_id)
    showing = _showing(connection, digests)
    ids = {
        *connection.scalars(own),
        *(row.id for row in showing if not row.patient_id and row.urgency is None),
    }
    references = list(connection.scalars(select(visit.c.reference).where(visit.c.id.in_(ids))))
    connection.execute(delete(file).where(theirs | copies, ~CURRENT))
    connection.execute(update(file).where(theirs | copies).values(ERASED))
    outbox.leave_out(connection, ids)
    for table in (decision, signoff):
        connection.execute(delete(table).where(table.c.visit_id.in_(ids)))
    connection.execute(delete(visit).where(visit.c.id.in_(ids)))
    for table in (result, photograph):
        connection.execute(delete(table).where(table.c.digest.in_(digests)))
    for digest in digests:
        connection.execute(insert_new(connection, tombstone), {"digest": digest})
    return references, [row for row in showing if row.id not in ids]


def _showing(connection: Connection, digests: set[str]) -> Sequence[Row]:
    rows = select(*visit.c["id", "patient_id", "urgency"], visit.c.version.label("latest"))
    rows = rows.add_columns(decision.c.version, decision.c.report).join(decision)
    text = type_coerce(decision.c.report, Text)
    return connection.execute(rows.where(or_(false(), *map(text.contains, digests)))).all()
