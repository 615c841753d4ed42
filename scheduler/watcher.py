"""The watcher: polls the archives, sweeps each night, wakes workers, and sends out results."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from drcore.archives.dates import day_due
from drcore.errors import JobError
from drcore.monitoring.processes import this_process
from drcore.reports.files import write_index
from drcore.settings import Archive, Settings
from drcore.store import queue, site
from drcore.store.database import Database, Unavailable
from scheduler.collector import Collector
from scheduler.delivery import send_due
from scheduler.intake.sweep import sweep_or_note
from scheduler.intake.walk import Listings

_TICK = 0.5  # seconds
_INDEX_EVERY = 10
_MAIL_EVERY = 5
_AFTER_A_FAULT = 5

log = logging.getLogger("drscreen")


class Watcher:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        archives: Sequence[Archive],
        wake: Callable[[], None],
    ) -> None:
        self.settings, self.database, self.archives, self.wake = settings, database, archives, wake
        self.stop = threading.Event()
        self._collector = Collector(database, settings, archives)
        self._listings: dict[str, Listings] = {archive.name: {} for archive in archives}
        self._indexed, self._index_is_old = 0.0, True
        self._bug: Exception | None = None

    def run(self) -> None:
        """Each duty has a thread, so a slow share or a dead relay holds up nothing else."""
        self.beat()
        duties = {
            "waking workers": (self.wake, _TICK),
            "the heartbeat": (self.beat, site.SILENT_AFTER / 3),
            "sweeping": (self.poll, self.settings.poll_seconds),
            "reporting": (self.collect, _TICK),
            "mailing": (
                lambda: send_due(self.database, self.settings, self.stop.is_set),
                _MAIL_EVERY,
            ),
        }
        threads = [
            threading.Thread(target=self._repeat, args=(name, *duty), daemon=True)
            for name, duty in duties.items()
        ]
        for thread in threads:
            thread.start()
        self.stop.wait()
        for thread in threads:
            thread.join(5)  # whatever is cut short is done again
        with suppress(Unavailable), self.database.write() as connection:
            site.leave(connection, this_process())
        if self._bug:
            raise self._bug

    def beat(self) -> None:
        with self.database.write() as connection:
            site.beat(connection, this_process(), role="watcher")

    def poll(self, now: datetime | None = None) -> bool:
        """Looks at the folders that changed, or once a night at every file. Says if it was that."""
        day = day_due(now or datetime.now(), self.settings.nightly_at)
        with self.database.alone() as connection:
            nightly = site.claim_night(connection, day, this_process())
        for archive in self.archives:
            if nightly:
                self._listings[archive.name].clear()
            sweep_or_note(self.database, self.settings, archive, self._listings[archive.name])
        if nightly:
            with self.database.write() as connection:
                site.finish_night(connection, day)
            self._index_is_old = True
            log.info("Finished the nightly sweep for %s.", day)
        return nightly

    def collect(self) -> None:
        while not self.stop.is_set():
            with self.database.read() as connection:
                more_coming = queue.in_hand(connection)
            busy = self._collector.step(more_coming=more_coming)
            self._index_is_old |= busy
            if self._index_is_old and time.monotonic() - self._indexed > _INDEX_EVERY:
                self._indexed, self._index_is_old = time.monotonic(), False
                write_index(self.database, self.settings.home)
            if not busy:
                return

    def _repeat(self, name: str, duty: Callable[[], object], seconds: float) -> None:
        noted = None
        while not self.stop.is_set():
            fault = ""
            try:
                duty()
            except JobError as error:
                fault = str(error)
            except Exception as error:  # a watcher with a dead thread would look alive
                self._bug = error
                self.stop.set()
            if fault != noted:
                if fault or noted:
                    log.warning("%s: %s", name.capitalize(), fault or "working again.")
                with suppress(Unavailable), self.database.write() as connection:
                    site.set_fault(connection, name, fault)
                    noted = fault
            self.stop.wait(max(seconds, _AFTER_A_FAULT) if fault else seconds)
