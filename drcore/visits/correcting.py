"""A person says whose photograph it is."""

from sqlalchemy import Connection

from drcore.archives.paths import printable
from drcore.clinical.identity import Identity, is_placeholder
from drcore.errors import JobError
from drcore.store import audit, reassignments
from drcore.store.database import Database


def reassign(database: Database, path: str, correction: Identity, actor: str) -> None:
    def work(connection: Connection) -> None:
        files = reassignments.files_at(connection, printable(path))
        if not files:
            raise JobError(f"No swept file is called {path}; `drscreen export images` lists them.")
        if len(files) > 1:
            raise JobError(f"{path} is in more than one archive. Give its whole path.")
        if not files[0].digest:
            raise JobError(f"{path} has no screened photograph to reassign.")
        reassignments.reassign(connection, files[0].digest, correction)
        audit.record(connection, actor, "reassigned", files[0].reference or "")

    if correction.patient and is_placeholder(correction.patient_id):
        raise JobError(f"{correction.patient_id} is a placeholder, and not a patient's ID.")
    database.retrying(work)
