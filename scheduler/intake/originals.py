"""Finds the file behind a photograph, for the viewer."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from drcore.archives.paths import is_pacs
from drcore.errors import JobError
from drcore.settings.archives import PacsArchive
from drcore.site.home import Site
from drcore.store import pacs
from drcore.store.lists import Original


@contextmanager
def opened(site: Site, original: Original) -> Iterator[Path]:
    """One in a PACS is fetched again. Raises `JobError` if that fails."""
    settings = site.settings
    if not is_pacs(original.location):
        yield settings.root_of(original.archive, original.location) / original.path
        return
    from scheduler.intake.pacs.survey import fetched_again

    archive = next((each for each in settings.archives if each.name == original.archive), None)
    with site.database.read() as connection:
        file = pacs.place_of(connection, original.archive, original.path)
    if not (file and isinstance(archive, PacsArchive)):
        raise JobError(f"This machine's settings do not say how to reach {original.archive}.")
    with fetched_again(settings, archive, file) as path:
        yield path
