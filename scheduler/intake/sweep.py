"""Brings the database's list of an archive's files up to date."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TypeVar

from drcore.archives.paths import printable
from drcore.errors import JobError
from drcore.settings import Archive
from drcore.site.home import Site
from drcore.store import archives
from drcore.store.columns import now
from drcore.store.database import Database
from scheduler.intake.register import register
from scheduler.intake.walk import Listings, Walk, check_root

_BATCH = 8000  # keys are hashes, so a small batch would rewrite most of their index for few rows
_FIRST_ANALYSIS = 2000  # rows; until then PostgreSQL plans each query as if the table were empty
_FOLDERS_NOTED = 100
T = TypeVar("T")


def sweep_or_note(
    site: Site,
    archive: Archive,
    listings: Listings | None = None,
    advance: Callable[[int], object] = lambda found: None,
) -> str:
    """Returns why the archive could not be swept, if so, and notes that as an alarm.

    Given earlier listings, it looks only at the folders that changed.
    """
    try:
        _sweep(site, archive, listings, advance)
    except JobError as error:
        if listings:
            listings.clear()  # they may cover files that were never recorded
        known = register(site, archive)
        with site.database.write() as connection:
            archives.note_fault(connection, known.id, printable(str(error)))
        return str(error)
    return ""


def _sweep(
    site: Site,
    archive: Archive,
    listings: Listings | None,
    advance: Callable[[int], object],
) -> None:
    database, home = site.database, site.settings.home
    check_root(archive.path, home)
    started, whole, row = now(), not listings, register(site, archive)
    with database.read() as connection:
        held = archives.count_present(connection, row.id) if whole else 0
        seen = bytearray(archives.last_id(connection) + 1)
    walk = Walk(archive.path, archive.exclude, home, listings)
    found, rows, rows_when_analysed = 0, len(seen), len(seen)
    for entries in batches(walk):
        with database.read() as connection:
            known, unsettled = archives.compare(connection, row.id, entries)
        for file_id in known:
            if file_id < len(seen):
                seen[file_id] = True
        if unsettled:
            database.retrying(
                partial(archives.record, source=row, entries=unsettled, started=started)
            )
            rows += len(unsettled)
            if rows >= max(_FIRST_ANALYSIS, 2 * rows_when_analysed):
                with database.write() as connection:
                    archives.refresh_statistics(connection)
                rows_when_analysed = rows
        found += len(entries)
        advance(found)
    if held and not found:
        raise JobError(
            f"{archive.path} is empty, but held {held:,} files at the last sweep. "
            "Is the share mounted?"
        )
    if whole:
        _note_vanished(database, row.id, seen, walk)
        with database.write() as connection:
            archives.note_swept(connection, row.id, walk.unread[:_FOLDERS_NOTED])
    elif listings and walk.lost_something:
        # A rename may be a corrected ID, and only a whole sweep shows which files have gone.
        listings.clear()
        _sweep(site, archive, listings, advance)


def _note_vanished(database: Database, archive_id: int, seen: bytearray, walk: Walk) -> None:
    unread = tuple(folder for folder, _ in walk.unread)
    with database.read() as connection:
        rows = archives.present_ids(connection, archive_id, len(seen) - 1)
        vanished = [each for each, path in rows if not seen[each] and not path.startswith(unread)]
    for ids in batches(vanished):
        database.retrying(partial(archives.mark_missing, ids=ids))


def batches(items: Iterable[T], size: int = _BATCH) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
