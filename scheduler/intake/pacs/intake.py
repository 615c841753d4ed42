"""One PACS's duties, for `run` and for `watch`. Each keeps an alarm while it fails."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime

from drcore.archives.paths import printable
from drcore.errors import JobError
from drcore.monitoring.daily import day_due
from drcore.settings.archives import PacsArchive
from drcore.site.home import Site
from drcore.store import pacs
from drcore.store import site as facts
from drcore.store.archives import KnownArchive
from scheduler.intake.pacs.fetching import Fetcher
from scheduler.intake.pacs.pool import Pool
from scheduler.intake.pacs.sweep import Sweep
from scheduler.intake.register import register
from scheduler.peers import PeerError

_IDLE = 2  # seconds that a connection stays open unused
_FOR_ROOM = 0.2  # seconds between looks at a full spool, or at an empty queue
_AFTER_A_FAULT = 15
_PATIENCE = (1, 2, 4, 8, 15)  # seconds between tries, in `run`, at a PACS that did answer

log = logging.getLogger("drscreen")


class Intake:
    def __init__(self, site: Site, archive: PacsArchive, stop: threading.Event) -> None:
        if not site.at_home:
            raise JobError(
                f"{archive.name} is a PACS, which only the site's own home folder sweeps."
            )
        self.site, self.archive, self.stop = site, archive, stop
        self.pool = Pool(archive, site.settings)
        self.known = register(site, archive)
        self.fetcher = Fetcher(site, self.pool, self.known)
        self.faults: dict[str, str] = {}
        self._longest = 0
        with site.database.write() as connection:
            pacs.try_again_now(connection, self.known.id)

    @property
    def takes_backlog(self) -> bool:
        return self.archive.takes_backlog_at(datetime.now().time())

    def poll(self) -> None:
        self._attempt("polling", self._sweep_recent)

    def sweep_if_due(self) -> None:
        """Once a night, and at once if it has never been swept or the last night was missed."""
        swept, at = self._current().swept_at, self.site.settings.nightly_at
        if not swept or day_due(swept.astimezone(), at) != day_due(datetime.now(), at):
            self._attempt("sweeping", self._sweep_whole)

    def fetch(self) -> None:
        """Until nothing waits."""
        if self._attempt("fetching from", self._fetch):
            self.stop.wait(_AFTER_A_FAULT)
        self.pool.close(_IDLE)

    def once(self) -> None:
        """Sweeps, and fetches meanwhile, until both are done or the PACS stays down."""

        def sweep() -> None:
            if self._patiently("polling", self._sweep_recent):
                self._patiently("sweeping", self._sweep_whole)

        with ThreadPoolExecutor(1) as thread:
            sweeping = thread.submit(sweep)
            try:
                while not self.stop.is_set():
                    last = sweeping.done()
                    working = self._patiently("fetching from", self._fetch)
                    if last:
                        break
                    wait([sweeping], _FOR_ROOM if working else _AFTER_A_FAULT)
                sweeping.result()
            except BaseException:
                self.stop.set()
                raise
            finally:
                self.pool.close()

    def _sweep_recent(self) -> None:
        sweep = Sweep(
            self.site.database, self.pool, self._current(), self._longest, self.stop.is_set
        )
        sweep.recent()
        self._longest = max(self._longest, sweep.pager.longest)

    def _sweep_whole(self) -> None:
        known = self._current()

        def stopping() -> bool:
            return self.stop.is_set() or not (known.swept_at or self.takes_backlog)

        if not stopping():
            # It measures the cap afresh, since that may have been lowered.
            sweep = Sweep(self.site.database, self.pool, known, 0, stopping)
            sweep.whole()
            self._longest = sweep.pager.longest

    def _fetch(self) -> None:
        while not self.stop.is_set() and self.fetcher.has_work(backlog=self.takes_backlog):
            if not self.fetcher.batch(backlog=self.takes_backlog):
                self.pool.close(_IDLE)
                self.stop.wait(_FOR_ROOM)
        self.fetcher.spool.make()
        self.fetcher.spool.tidy(self.site.database)
        self.fetcher.check()

    def _current(self) -> KnownArchive:
        return register(self.site, self.archive)

    def _patiently(self, duty: str, work: Callable[[], None]) -> bool:
        """A PACS that restarts is waited for. One that never answered is more likely mistyped."""
        waits, fetched = iter(_PATIENCE), self.fetcher.fetched
        while isinstance(error := self._attempt(duty, work), PeerError):
            if self.fetcher.fetched > fetched:
                waits, fetched = iter(_PATIENCE), self.fetcher.fetched
            seconds = next(waits, None) if self.pool.has_answered else None
            if seconds is None or self.stop.wait(seconds):
                self.pool.has_answered = False  # so that the other duty does not wait again
                break
        return not error

    def _attempt(self, duty: str, work: Callable[[], None]) -> JobError | None:
        try:
            work()
        except JobError as error:
            self._note(duty, printable(str(error)))
            return error
        self._note(duty, "")
        return None

    def _note(self, duty: str, fault: str) -> None:
        if fault != self.faults.get(duty):
            if fault or self.faults.get(duty):
                log.info(
                    "%s %s: %s", duty.capitalize(), self.archive.name, fault or "working again."
                )
            with self.site.database.write() as connection:
                facts.set_fault(connection, f"{duty} archive {self.known.id}", fault)
            self.faults[duty] = fault
