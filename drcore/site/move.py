"""Moves a site from SQLite to PostgreSQL, whole."""

from pathlib import Path

from pydantic import SecretStr

from drcore.errors import JobError
from drcore.settings import Settings
from drcore.site.home import open_site
from drcore.store import audit, locks, site, transfer
from drcore.store.database import SQLITE_FILE, Database


def move_to_postgresql(settings: Settings, file: Path | None, actor: str) -> tuple[int, Path]:
    """Returns the number of rows, and where the old database has been put aside."""
    url = SecretStr(f"sqlite:///{file.resolve()}") if file else None
    file = file or settings.home / SQLITE_FILE
    if not file.is_file():
        raise JobError(f"There is no SQLite database at {file}.")
    if (target := Database(settings)).sqlite:
        raise JobError("First set database_url to the new, empty PostgreSQL database.")
    source = open_site(settings.model_copy(update={"database_url": url})).database
    # A write, so that nothing changes in the old database while it is copied.
    with source.write() as old, target.write() as new:
        if site.live(old, "watcher") or site.live(old, "worker"):
            raise JobError("Stop drscreen's services first, and wait a minute if they were killed.")
        locks.take(new, ["home"])
        if not transfer.is_empty(new):
            raise JobError("The PostgreSQL database is not empty, so nothing was moved into it.")
        rows = transfer.copy(old, new)
        audit.record(new, actor, "moved the site to PostgreSQL")
    source.purge_log()
    source.engine.dispose()
    # Two live copies would each send the mail that is waiting.
    return rows, file.rename(file.with_name(f"{file.name}.moved"))
