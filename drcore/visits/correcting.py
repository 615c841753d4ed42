"""A person says whose photograph it is."""

from datetime import date

from sqlalchemy import Connection

from drcore.archives.paths import printable
from drcore.clinical.identity import Identity, is_placeholder
from drcore.errors import JobError, NotAllowed
from drcore.store import audit, reassignments
from drcore.store.database import Database

_EARLIEST_BIRTH = date(1880, 1, 1)


def reassign(
    database: Database, path: str, correction: Identity, actor: str, frame: int | None = None
) -> None:
    """Every photograph in the file, or only one frame."""

    def work(connection: Connection) -> None:
        files = reassignments.files_at(connection, printable(path))
        if not files:
            raise JobError(f"No swept file is called {path}; `drscreen export images` lists them.")
        if len({file.archive_id for file in files}) > 1:
            raise JobError(f"{path} is in more than one archive. Give its whole path.")
        chosen = [file for file in files if file.digest and frame in (None, file.frame)]
        if not chosen:
            where = f" in frame {frame}" if frame else ""
            raise JobError(f"{path} has no screened photograph{where} to reassign.")
        for digest in sorted({file.digest for file in chosen if file.digest}):
            reassignments.reassign(connection, digest, correction)
        for reference in sorted({file.reference or "" for file in chosen}):
            audit.record(connection, actor, "reassigned", reference)

    _check(correction)
    database.retrying(work)


def reassign_in(
    database: Database, reference: str, digest: str, correction: Identity, actor: str
) -> None:
    """One photograph of a visit."""

    def work(connection: Connection) -> None:
        reassignments.reassign(connection, digest, correction)
        audit.record(connection, actor, "reassigned", reference)

    if not correction.patient:
        raise NotAllowed("Give the ID of the patient whose photograph it is.")
    _check(correction)
    database.retrying(work)


def _check(correction: Identity) -> None:
    if correction.patient and is_placeholder(correction.patient_id):
        raise NotAllowed(f"{correction.patient_id} is a placeholder, and not a patient's ID.")
    if correction.birth_date and not _EARLIEST_BIRTH < correction.birth_date <= date.today():
        raise NotAllowed(f"Nobody was born on {correction.birth_date}. Check the year.")
