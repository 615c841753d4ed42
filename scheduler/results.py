"""Turns finished results into visits, reports and the index."""

from collections.abc import Sequence

from drcore.naming import Naming, version_of
from drcore.paths import printable
from drcore.placing import place
from drcore.settings import Archive, Settings
from drcore.store import archives
from drcore.store.database import Database
from drcore.visits import settle


class Collector:
    """Holds each archive's naming rules, and reads a manifest again only when it changes."""

    def __init__(
        self, database: Database, settings: Settings, chosen: Sequence[Archive] = ()
    ) -> None:
        self.database, self.settings = database, settings
        self._configured = {printable(each.name): each for each in (*settings.archives, *chosen)}
        self._namings: dict[str, Naming] = {}

    def naming(self, archive: Archive) -> Naming:
        known = self._namings.get(archive.name)
        if not known or known.version != version_of(archive):
            known = self._namings[archive.name] = Naming(archive)
        return known

    def step(self, *, more_coming: bool) -> bool:
        """Does one batch of each kind, and says whether there was anything to do."""
        with self.database.read() as connection:
            rows = archives.all_archives(connection)
        placed = 0
        for row in rows:
            naming = self._naming_of(row.name, row.location, row.naming)
            placed += place(self.database, row.id, naming) if naming else 0
        # A visit is decided once its files are placed, so that it gets one version and not four.
        return bool(
            placed + settle(self.database, self.settings, more_coming=more_coming or placed > 0)
        )

    def finish(self) -> None:
        while self.step(more_coming=False):
            pass

    def _naming_of(self, name: str, location: str, version: str) -> Naming | None:
        if archive := self._configured.get(name):
            return self.naming(archive)
        # An archive that these settings do not list must not lose the rules it was read by.
        plain = Naming(Archive.model_construct(name=name, path=location))
        return plain if version in ("", plain.version) else None
