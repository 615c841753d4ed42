"""The watcher: polls the archives, sweeps each night, wakes workers, and sends out results."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial

from drcore.errors import JobError
from drcore.monitoring.daily import day_due
from drcore.monitoring.processes import this_process
from drcore.reports.files import find_lost
from drcore.settings.archives import AnyArchive, Archive, PacsArchive
from drcore.site.home import Site
from drcore.store import site as facts
from drcore.store.database import Unavailable
from scheduler.collector import Collector
from scheduler.delivery import send_mail, send_results
from scheduler.delivery.results.planning import plan_results
from scheduler.intake import received
from scheduler.intake.headers import complete_headers
from scheduler.intake.sweep import sweep_or_note
from scheduler.intake.tidying import tidy
from scheduler.intake.walk import Listings

_TICK = 0.5  # seconds
_MAIL_EVERY = 5
_RESULTS_EVERY = 2
_ALARMS_EVERY = 30
_TIDY_EVERY = 600
_AFTER_A_FAULT = 5

Duty = tuple[Callable[[], object], float]
"""What to do, and the seconds to wait before doing it again."""

log = logging.getLogger("drscreen")


class Watcher:
    def __init__(
        self, site: Site, archives: Sequence[AnyArchive], wake: Callable[[], None]
    ) -> None:
        self.site, self.database, self.wake = site, site.database, wake
        self.archives = [each for each in archives if isinstance(each, Archive)]
        self.stop = threading.Event()
        self._collector = Collector(site, archives)
        self._listings: dict[str, Listings] = {archive.name: {} for archive in archives}
        self._bug: Exception | None = None
        self._intake: dict[str, Duty] = {"receiving": (lambda: None, _TIDY_EVERY)}  # ends its alarm
        if site.settings.received in archives:
            received.make(site.settings)
        for archive in archives:
            if isinstance(archive, PacsArchive):
                self._intake |= self._duties_for(archive)

    @contextmanager
    def listening(self) -> Iterator[None]:
        from scheduler.intake.receiver import Listener  # slow to import, and most sites have none

        if not self.site.at_home:
            raise JobError("The receiver runs only in the site's own home folder.")
        with Listener(self.site.settings) as listener:
            self._intake["receiving"] = (listener.check, _AFTER_A_FAULT)
            log.info("Receiving as %s on %s.", listener.receiver.ae_title, listener.address)
            yield

    def run(self) -> None:
        """Each duty has a thread, so a slow share or a dead relay holds up nothing else."""
        self.beat()
        duties: dict[str, Duty] = {
            "waking workers": (self.wake, _TICK),
            "the heartbeat": (self.beat, facts.SILENT_AFTER / 3),
            "sweeping": (self.poll, self.site.settings.poll_seconds),
            "reporting": (self.collect, _TICK),
            "tidying": (partial(tidy, self.site), _TIDY_EVERY),
            "completing headers": (
                partial(complete_headers, self.site, self.stop.is_set),
                _TIDY_EVERY,
            ),
            **self._intake,
            "reviewing alarms": (self.site.review_alarms, _ALARMS_EVERY),
            "mailing": (self.deliver, _MAIL_EVERY),
            "planning results": (partial(plan_results, self.database), _RESULTS_EVERY),
        }
        for each in self.site.settings.destinations:
            sending = partial(
                send_results, self.site, each, at_once=False, stopping=self.stop.is_set
            )
            duties[f"sending to {each.name}"] = sending, _RESULTS_EVERY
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
            facts.leave(connection, this_process())
        if self._bug:
            raise self._bug

    def beat(self) -> None:
        with self.database.write() as connection:
            facts.beat(connection, facts.Service(process_id=this_process(), role="watcher"))

    def poll(self, now: datetime | None = None) -> bool:
        """Looks at the folders that changed, or once a night at every file. Says if it was that."""
        day = day_due(now or datetime.now(), self.site.settings.nightly_at)
        with self.database.write() as connection:
            nightly = facts.claim_night(connection, day, this_process())
        for archive in self.archives:
            if nightly:
                self._listings[archive.name].clear()
            sweep_or_note(self.site, archive, self._listings[archive.name])
        if nightly:
            with self.database.write() as connection:
                facts.finish_night(connection, day)
            if self.site.at_home:
                find_lost(self.database, self.site.settings.home)
            self._collector.index_is_old = True
            log.info("Finished the nightly sweep for %s.", day)
        return nightly

    def collect(self) -> None:
        self._collector.catch_up(self.stop.is_set)

    def deliver(self) -> None:
        send_mail(self.site, at_once=False, stopping=self.stop.is_set)

    def _duties_for(self, archive: PacsArchive) -> dict[str, Duty]:
        from scheduler.intake.pacs.intake import Intake

        intake = Intake(self.site, archive, self.stop)
        name = f"archive {intake.known.id}"
        return {
            f"looking at the recent days of {name}": (intake.poll, archive.poll_seconds),
            f"looking at all of {name}": (intake.sweep_if_due, archive.poll_seconds),
            f"filling the spool from {name}": (intake.fetch, _TICK),
        }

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
                    facts.set_fault(connection, name, fault)
                    noted = fault
            self.stop.wait(max(seconds, _AFTER_A_FAULT) if fault else seconds)
