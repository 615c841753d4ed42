"""A person's word on whose photograph it is."""

from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, Connection, select, update

from drcore.clinical.identity import Header, Identity, reassigned
from drcore.store.archives import CURRENT
from drcore.store.columns import records
from drcore.store.tables import Regroup, archive, file, photograph, visit

_MOST_AT_ODDS = 8  # for each cause


@dataclass(frozen=True, kw_only=True)
class Located:
    archive_id: int
    frame: int | None
    digest: str | None
    reference: str | None


@dataclass(frozen=True, kw_only=True)
class Filed:
    """Whose a file is taken to be, and what it says itself."""

    path: str
    archive: str
    digest: str | None
    identity: Identity
    header: Header
    reference: str


def files_in(connection: Connection, visit_id: int) -> list[Filed]:
    return _filed(connection, file.c.visit_id == visit_id)


def files_at_odds(connection: Connection, visit_id: int) -> list[Filed]:
    """Those in other visits that could be the cause of a doubt about this one's patient."""
    ours = file.alias()
    differs = ours.c.patient_id != file.c.patient_id
    causes = (
        ours.c.digest == file.c.digest,
        (ours.c.study == file.c.study) & differs,
        (ours.c.patient_id == file.c.patient_id)
        & (ours.c.issuer == file.c.issuer)
        & (ours.c.birth_date != file.c.birth_date)
        & (ours.c.patient_id != ""),
    )
    others = select(file.c.id).where(ours.c.visit_id == visit_id, file.c.visit_id != visit_id)
    ids = {
        key
        for cause in causes
        for key in connection.scalars(others.where(cause).limit(_MOST_AT_ODDS))
    }
    return _filed(connection, file.c.id.in_(ids))


def _filed(connection: Connection, which: ColumnElement[bool]) -> list[Filed]:
    rows = select(*file.c["path", "digest", "identity", "header"], visit.c.reference)
    rows = rows.add_columns(archive.c.name.label("archive")).select_from(
        file.join(archive).join(visit)
    )
    return list(records(Filed, connection.execute(rows.where(which).order_by(file.c.id))))


def files_at(connection: Connection, path: str) -> list[Located]:
    """By the path inside an archive, or the whole path."""
    named = (file.c.path == path) | (archive.c.location + "/" + file.c.path == path)
    rows = select(*file.c["archive_id", "frame", "digest"], visit.c.reference)
    rows = rows.select_from(file.join(archive)).outerjoin(visit)
    return list(records(Located, connection.execute(rows.where(named, CURRENT))))


def reassign(connection: Connection, digest: str, correction: Identity) -> None:
    """Held by the photograph and not the file, so it outlasts a rename or a fresh copy."""
    this = photograph.c.digest == digest
    stated = select(photograph.c.reassignment).where(this).with_for_update(key_share=True)
    if earlier := connection.scalar(stated):
        correction = replace(reassigned(earlier, correction), disputed=False)
    connection.execute(update(photograph).where(this).values(reassignment=correction))
    connection.execute(update(file).where(file.c.digest == digest).values(regroup=Regroup.CHANGED))
