"""Turns finished results into visits, reports and the index."""

import time
from collections.abc import Sequence

from drcore.archives.naming import Naming, version_of
from drcore.archives.paths import printable
from drcore.errors import JobError
from drcore.settings import Archive, Settings
from drcore.store import archives, site
from drcore.store import grouping as placements
from drcore.store.columns import Row
from drcore.store.database import Database
from drcore.visits.deciding import settle
from drcore.visits.grouping import place
from drcore.visits.routing import reroute

_AFTER_A_FAULT = 10  # seconds


class Collector:
    """Holds each archive's naming rules, and reads a manifest again only when it changes."""

    def __init__(
        self, database: Database, settings: Settings, chosen: Sequence[Archive] = ()
    ) -> None:
        self.database, self.settings = database, settings
        self._configured = {printable(each.name): each for each in (*settings.archives, *chosen)}
        self._namings: dict[str, Naming] = {}
        self._retry_at: dict[str, float] = {}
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
        if time.monotonic() < self._retry_at.get(row.name, 0):
            return None
        try:
            naming = self.naming(self._configured.get(row.name) or _unlisted(row))
        except JobError as error:
            self._retry_at[row.name] = time.monotonic() + _AFTER_A_FAULT
            self._set_alarm(row, printable(str(error)))
            return None
        if self._retry_at.get(row.name) != 0:
            self._retry_at[row.name] = 0
            self._set_alarm(row, "")  # a fault from before, or from another process, is over
        return naming

    def _set_alarm(self, row: Row, fault: str) -> None:
        """An archive that is neither in the settings nor waiting for its rules raises none."""
        with self.database.write() as connection:
            matters = row.name in self._configured or placements.unplaced(connection, row.id, 1)
            site.set_fault(connection, f"naming in archive {row.id}", fault if matters else "")


def _unlisted(row: Row) -> Archive:
    archive = Archive(name=row.name, path=row.location)
    if row.naming not in ("", version_of(archive)):
        raise JobError(f"The archive {row.name} has identity rules that these settings leave out.")
    return archive
