"""A person says whose photograph it is."""

from sqlalchemy import Connection

from drcore.archives.paths import printable
from drcore.clinical.identity import Identity, is_placeholder
from drcore.errors import JobError
from drcore.store import audit, reassignments
from drcore.store.database import Database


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

    if correction.patient and is_placeholder(correction.patient_id):
        raise JobError(f"{correction.patient_id} is a placeholder, and not a patient's ID.")
    database.retrying(work)
