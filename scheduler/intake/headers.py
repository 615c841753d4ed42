"""Gives files that an older version screened their UIDs and accession number, by header alone."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from drcore.archives.paths import is_mounted, mtime_of
from drcore.clinical.identity import Header
from drcore.imaging.picture import UnusableFile
from drcore.site.home import Site
from drcore.store import archives, headers
from drcore.store.headers import ShortHeader

_BATCH = 200


def complete_headers(site: Site, stopping: Callable[[], bool]) -> None:
    """Nothing that a decision rests on is touched, so no visit is decided again."""
    with site.database.read() as connection:
        known = archives.all_archives(connection)
    for archive in known:
        root = site.settings.root_of(archive.name, archive.location)
        while not stopping():
            with site.database.read() as connection:
                files = headers.short(connection, archive.id, _BATCH)
            if not (files and is_mounted(root)):
                break
            read = [(each, _completed(root, each)) for each in files]
            if is_mounted(root):  # or they seemed to be gone only because the share was
                site.database.retrying(partial(headers.save, files=read))


def _completed(root: Path, file: ShortHeader) -> Header | None:
    from drcore.imaging.decode import Source  # slow to import, and seldom needed

    path, old = root / file.entry.path, file.header
    with suppress(OSError):
        try:
            new = Source(path, header_only=True).header
        except UnusableFile as unusable:
            new = unusable.header
        facts = path.stat()
        if old and (facts.st_size, mtime_of(facts)) == file.entry[1:]:
            # They hold a name, which an erasure may have taken out of the stored header.
            same = new.identity.patient_id == old.identity.patient_id
            return replace(
                old,
                series=new.series,
                instance=new.instance,
                sop_class=new.sop_class,
                accession=new.accession,
                study_facts=new.study_facts if same else old.study_facts,
            )
    return None
