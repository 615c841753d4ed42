"""Which of the database's archives a folder or a PACS is."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from drcore.archives.paths import Entry, is_mounted, is_pacs, mtime_of, printable
from drcore.errors import JobError
from drcore.settings.archives import AnyArchive, Archive
from drcore.site.home import Site
from drcore.store import archives, audit, locks, pacs, queue
from drcore.store import site as facts
from drcore.store.archives import KnownArchive

_FILES_COMPARED = 20


def register(site: Site, archive: AnyArchive) -> KnownArchive:
    """By name, by folder or by its files, so that naming or moving one keeps its results."""
    name, location = printable(archive.name), printable(archive.location)
    with site.database.read() as connection:
        known = archives.all_archives(connection)
        found = next((each for each in known if each.name == name), None)
        found = found or next((each for each in known if each.location == location), None)
        if not found and isinstance(archive, Archive):
            found = _moved(connection, site, known, archive.path)
    if found and is_pacs(found.location) != is_pacs(location):
        raise JobError(
            f"The archive {name} was {found.location}. A folder and a PACS cannot share a name: "
            "give this one another. A photograph that is in both still counts once."
        )
    if found and (not site.at_home or (found.name, found.location) == (name, location)):
        return found
    with site.database.write() as connection:
        locks.take(connection, ["archives"])
        # Another process may have added it meanwhile.
        found = next(
            (each for each in archives.all_archives(connection) if each.name == name), found
        )
        return archives.register(connection, found.id if found else None, name, location)


def forget(site: Site, chosen: str, actor: str) -> None:
    """Ends the alarms of an archive that is gone for good. Its results and referrals stay."""
    spellings = {printable(chosen), printable(str(Path(chosen).expanduser().resolve()))}
    with site.database.write() as connection:
        known = archives.all_archives(connection)
        if not (found := [each for each in known if spellings & {each.name, each.location}]):
            raise JobError(f"{chosen} is not one of {[each.name for each in known]}.")
        for archive in found:
            if _is_listed(site, archive):
                raise JobError(
                    f"First take {archive.name} out of the settings, or it will be swept."
                )
            queue.abandon(connection, archive.id)
            archives.forget(connection, archive.id)
            pacs.forget(connection, archive.id)
            for subject in facts.faults(connection):
                if subject.endswith(f" archive {archive.id}"):
                    facts.set_fault(connection, subject, "")
            audit.record(connection, actor, "forgot an archive", detail=f"archive {archive.id}")


def _moved(
    connection: Connection, site: Site, known: list[KnownArchive], root: Path
) -> KnownArchive | None:
    """One whose folder has gone, and most of whose files are under this root, unchanged."""
    for archive in known:
        if not (_is_listed(site, archive) or is_mounted(Path(archive.location))):
            sample = archives.sample(connection, archive.id, _FILES_COMPARED)
            if 2 * sum(_is_under(root, entry) for entry in sample) > len(sample):
                return archive
    return None


def _is_listed(site: Site, archive: KnownArchive) -> bool:
    return any(printable(each.name) == archive.name for each in site.settings.all_archives)


def _is_under(root: Path, entry: Entry) -> bool:
    with suppress(OSError):
        found = (root / entry.path).stat()
        return (found.st_size, mtime_of(found)) == (entry.size, entry.mtime_ns)
    return False
