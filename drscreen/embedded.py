"""`drscreen run`: sweep once, screen on this machine, and write the reports."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from drcore.archives.paths import printable
from drcore.errors import JobError
from drcore.model.bundle import open_bundle
from drcore.reports.files import find_lost
from drcore.settings import Settings
from drcore.settings.archives import AnyArchive, Archive, PacsArchive
from drcore.site import model as site_model
from drcore.site.home import Site, open_site
from drcore.store import queue
from drcore.store.archives import all_archives
from drscreen.terminal import Advance
from scheduler.collector import Collector
from scheduler.delivery import send
from scheduler.intake import received
from scheduler.intake.headers import complete_headers
from scheduler.intake.pulling import Pulling
from scheduler.intake.sweep import sweep_or_note
from scheduler.intake.tidying import tidy
from scheduler.intake.walk import check_root
from worker.local import LocalWorkers

_TICK = 0.5  # seconds between looks at the queue, and less as it empties


@dataclass(frozen=True, kw_only=True)
class Run:
    site: Site
    screened: int
    former_model: str
    faults: list[str]
    """Why an archive could not be swept. The others were."""
    outside_hours: list[str]
    """The archives whose backlog was left for later."""


def run(settings: Settings, archives: Sequence[AnyArchive], advance: Advance) -> Run:
    bundle = open_bundle(settings.model)
    bundle.verify()
    folders = [each for each in archives if isinstance(each, Archive)]
    if len(archives) == 1 and folders and settings.received not in folders:
        check_root(folders[0].path, settings.home)  # before anything is created
    site = open_site(settings, leading=True)
    if settings.received in folders:
        received.make(settings)
    former_model = site_model.follow(site.database, bundle) if site.at_home else ""
    site_model.current(site.database, settings)
    if site.at_home:
        find_lost(site.database, settings.home)
    collector = Collector(site, archives)
    pulling = Pulling(site, [each for each in archives if isinstance(each, PacsArchive)])
    swept = {each.name: _sweep(site, collector, each, advance) for each in folders}
    faults = [fault for fault in swept.values() if fault]
    ready = [each for each in archives if not swept.get(each.name)]
    with site.database.read() as connection:
        names = {printable(each.name) for each in ready}
        places = {printable(each.location) for each in ready}
        others = [each for each in all_archives(connection) if each.name not in names]
        ignored = [each.id for each in others if each.location not in places]
    screened, stopped = 0, None
    try:
        if not ready:
            raise JobError(" ".join(faults))
        screened = _screen(site, collector, pulling, ignored, advance)
    except JobError as error:
        stopped = error  # what was screened before it still needs its reports
    advance("Writing reports", 0, None)
    collector.finish()
    advance("Sending", 0, None)
    send(site, at_once=True)
    tidy(site)
    complete_headers(site, lambda: False)
    site.review_alarms()
    if stopped:
        raise stopped
    return Run(
        site=site,
        former_model=former_model,
        screened=screened,
        faults=faults + pulling.faults,
        outside_hours=pulling.outside_hours,
    )


def _sweep(site: Site, collector: Collector, archive: Archive, advance: Advance) -> str:
    try:
        collector.naming(archive.naming)  # a wrong manifest should not wait for hours of screening
    except JobError as error:
        return str(error)
    return sweep_or_note(site, archive, advance=lambda n: advance("Sweeping", n, None))


def _screen(
    site: Site, collector: Collector, pulling: Pulling, ignored: list[int], advance: Advance
) -> int:
    settings, database = site.settings, site.database
    with database.read() as connection:
        at_first = left = queue.backlog(connection, ignored=ignored, fetched=True)
    if not (left or pulling.intakes):
        return 0
    moved, done, coming = time.monotonic(), 0, bool(pulling.intakes)
    with LocalWorkers(settings, database, ignored=ignored) as workers, pulling:
        while left or coming:
            if left:
                workers.wake(left)
            collector.catch_up(_after(seconds=1), ignored)
            workers.pause(min(_TICK, max(_TICK / 5 if coming else _TICK / 20, left / 400)))
            coming = pulling.busy  # asked first, so that its last files are among those counted
            with database.read() as connection:
                before, left = left, queue.backlog(connection, ignored=ignored, fetched=True)
                known = queue.backlog(connection, ignored=ignored) if coming else left
                if coming or left != before or queue.in_hand(connection, ignored):
                    moved = time.monotonic()
            at_first = max(at_first, left - pulling.fetched)
            done = at_first + pulling.fetched - left
            # What is left is still being written, and the next run takes it.
            if time.monotonic() - moved > 2 * settings.copy_wait + 1:
                break
            if done + known:
                advance("Screening", done, done + known)
            else:
                advance("Sweeping", 0, None)
    return done


def _after(seconds: float) -> Callable[[], bool]:
    until = time.monotonic() + seconds
    return lambda: time.monotonic() > until
