"""A person's word on whose photograph it is."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection, select, update

from drcore.clinical.identity import Identity, reassigned
from drcore.store.archives import CURRENT
from drcore.store.columns import records
from drcore.store.tables import Regroup, archive, file, photograph, visit


@dataclass(frozen=True, kw_only=True)
class Located:
    archive_id: int
    frame: int | None
    digest: str | None
    reference: str | None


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
