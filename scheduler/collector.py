"""Turns finished results into visits, reports and the index. `run` and `watch` share this."""

import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from drcore.archives.naming import Naming, NamingRules
from drcore.archives.paths import printable
from drcore.errors import JobError
from drcore.settings.archives import AnyArchive
from drcore.site.home import Site
from drcore.store import archives, grouping, queue
from drcore.store import site as facts
from drcore.store.archives import KnownArchive
from drcore.visits.deciding import decide_stale
from drcore.visits.grouping import group

_AFTER_A_FAULT = 10  # seconds
_INDEX_EVERY = 20


class Collector:
    """Holds each archive's naming rules, and reads a manifest again only when it changes."""

    def __init__(self, site: Site, chosen: Sequence[AnyArchive] = ()) -> None:
        self.site, self.database = site, site.database
        listed = (*site.settings.all_archives, *chosen)
        self._configured = {printable(each.name): each.naming for each in listed}
        self._namings: dict[NamingRules, Naming] = {}
        self._retry_at: dict[str, float] = {}
        self._indexed = float("-inf")
        self.index_is_old = True

    def naming(self, rules: NamingRules) -> Naming:
        known = self._namings.get(rules)
        if not known or known.version != rules.version():
            known = self._namings[rules] = Naming(rules)
        return known

    def catch_up(self, stopping: Callable[[], bool], ignored: Collection[int] = ()) -> None:
        """While workers screen: until nothing is ready, or it is told to stop."""
        busy = True
        while busy and not stopping():
            with self.database.read() as connection:
                more_coming = queue.in_hand(connection, ignored)
            busy = self._step(more_coming=more_coming)
            self.index_is_old |= busy
            if self.index_is_old and time.monotonic() - self._indexed > _INDEX_EVERY:
                self._write_index()

    def finish(self) -> None:
        """When no more is coming, so that no visit waits for its other photographs."""
        while self._step(more_coming=False):
            pass
        self._write_index()

    def _step(self, *, more_coming: bool) -> bool:
        """Does one batch of each kind, and says whether there was anything to do."""
        with self.database.read() as connection:
            known = archives.all_archives(connection)
        namings = ((each.id, self._naming_of(each)) for each in known)
        grouped = sum(group(self.database, key, naming) for key, naming in namings if naming)
        # A visit is decided once its files are grouped, so that it gets one version and not four.
        decided = decide_stale(self.database, more_coming=more_coming or grouped > 0)
        return bool(grouped + decided + self.site.write_reports())

    def _write_index(self) -> None:
        self._indexed, self.index_is_old = time.monotonic(), False
        self.site.write_index()

    def _naming_of(self, archive: KnownArchive) -> Naming | None:
        """None while the rules cannot be had, so files wait rather than lose their patient."""
        if time.monotonic() < self._retry_at.get(archive.name, 0):
            return None
        try:
            naming = self.naming(self._rules_of(archive))
        except JobError as error:
            self._retry_at[archive.name] = time.monotonic() + _AFTER_A_FAULT
            self._set_alarm(archive, printable(str(error)))
            return None
        if self._retry_at.get(archive.name) != 0:
            self._retry_at[archive.name] = 0
            self._set_alarm(archive, "")  # a fault from before, or from another process, is over
        return naming

    def _rules_of(self, archive: KnownArchive) -> NamingRules:
        """Only the site's own settings can change the rules that an archive has."""
        listed = self._configured.get(archive.name)
        rules = listed or NamingRules(root=Path(archive.location))
        if not (listed and self.site.at_home) and archive.naming not in ("", rules.version()):
            raise JobError(
                f"The archive {archive.name} has identity rules that these settings leave out."
            )
        return rules

    def _set_alarm(self, archive: KnownArchive, fault: str) -> None:
        """An archive that is neither in the settings nor waiting for its rules raises none."""
        if self.site.at_home:
            with self.database.write() as connection:
                matters = archive.name in self._configured or grouping.any_ungrouped(
                    connection, archive.id
                )
                facts.set_fault(
                    connection, f"naming in archive {archive.id}", fault if matters else ""
                )
