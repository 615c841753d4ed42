"""Turns finished results into visits, reports and the index."""

import time
from collections.abc import Sequence

from drcore.errors import Problem
from drcore.naming import Naming, version_of
from drcore.paths import printable
from drcore.placing import place
from drcore.routing import reroute
from drcore.settings import Archive, Settings
from drcore.store import archives, placements, site
from drcore.store.columns import Row
from drcore.store.database import Database
from drcore.visits import settle

_AFTER_A_FAULT = 10  # seconds


class Collector:
    """Holds each archive's naming rules, and reads a manifest again only when it changes."""

    def __init__(
        self, database: Database, settings: Settings, chosen: Sequence[Archive] = ()
    ) -> None:
        self.database, self.settings = database, settings
        self._configured = {printable(each.name): each for each in (*settings.archives, *chosen)}
        self._namings: dict[str, Naming] = {}
        self._faults: dict[str, tuple[str | None, float]] = {}
        reroute(database, settings)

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
            if naming := self._naming_of(row):
                placed += place(self.database, row.id, naming)
        # A visit is decided once its files are placed, so that it gets one version and not four.
        return bool(
            placed + settle(self.database, self.settings, more_coming=more_coming or placed > 0)
        )

    def finish(self) -> None:
        while self.step(more_coming=False):
            pass

    def _naming_of(self, row: Row) -> Naming | None:
        """None while the rules cannot be had, so files wait rather than lose their patient."""
        fault, retry_at = self._faults.get(row.name, (None, 0.0))
        if time.monotonic() < retry_at:
            return None
        naming, found = None, ""
        try:
            naming = self.naming(self._configured.get(row.name) or _unlisted(row))
        except Problem as problem:
            found = printable(str(problem))
        self._faults[row.name] = found, time.monotonic() + _AFTER_A_FAULT if found else 0
        if found != fault:
            with self.database.write() as connection:
                waiting = row.name in self._configured or placements.unplaced(connection, row.id, 1)
                site.set_fault(connection, f"naming in archive {row.id}", found if waiting else "")
                if found and not waiting:
                    self._faults[row.name] = None, time.monotonic() + _AFTER_A_FAULT
        return naming


def _unlisted(row: Row) -> Archive:
    archive = Archive(name=row.name, path=row.location)
    if row.naming not in ("", version_of(archive)):
        raise Problem(f"The archive {row.name} has identity rules that these settings leave out.")
    return archive
