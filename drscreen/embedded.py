"""`drscreen run`: sweep once, screen on this machine, and write the reports."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from drcore.archives.paths import printable
from drcore.errors import JobError
from drcore.model.bundle import open_bundle
from drcore.reports.files import write_index
from drcore.settings import Archive, Settings
from drcore.site import model as site_model
from drcore.store import queue
from drcore.store.archives import all_archives
from drcore.store.database import Database
from drscreen.terminal import Advance
from scheduler.collector import Collector
from scheduler.delivery import send_all
from scheduler.intake.sweep import sweep_or_note
from scheduler.intake.walk import check_root
from worker.local import LocalWorkers

_TICK = 0.5  # seconds between looks at the queue, and less as it empties
_INDEX_EVERY = 30


@dataclass(frozen=True, kw_only=True)
class Run:
    database: Database
    screened: int
    former_model: str
    faults: list[str]
    """Why an archive could not be swept. The others were."""


def run(settings: Settings, archives: Sequence[Archive], advance: Advance) -> Run:
    bundle = open_bundle(settings.model)
    bundle.verify()
    if len(archives) == 1:
        check_root(archives[0].path, settings.home)  # before anything is created
    database = Database(settings)
    former_model = site_model.follow(database, bundle)
    site_model.current(database, settings)
    collector = Collector(database, settings, archives)
    swept = {each.name: _sweep(settings, database, collector, each, advance) for each in archives}
    faults = [fault for fault in swept.values() if fault]
    with database.read() as connection:
        ready = {printable(name) for name, fault in swept.items() if not fault}
        ignored = [row.id for row in all_archives(connection) if row.name not in ready]
    screened, stopped = 0, None
    try:
        if not ready:
            raise JobError(" ".join(faults))
        screened = _screen(settings, database, collector, ignored, advance)
    except JobError as error:
        stopped = error  # what was screened before it still needs its reports
    advance("Writing reports", 0, None)
    collector.finish()
    write_index(database, settings.home)
    advance("Mailing", 0, None)
    send_all(database, settings)
    if stopped:
        raise stopped
    return Run(database=database, former_model=former_model, screened=screened, faults=faults)


def _sweep(
    settings: Settings, database: Database, collector: Collector, archive: Archive, advance: Advance
) -> str:
    try:
        collector.naming(archive)  # a wrong manifest should be heard of before hours of screening
    except JobError as error:
        return str(error)
    return sweep_or_note(
        database, settings, archive, advance=lambda n: advance("Sweeping", n, None)
    )


def _screen(
    settings: Settings,
    database: Database,
    collector: Collector,
    ignored: list[int],
    advance: Advance,
) -> int:
    with database.read() as connection:
        total = left = queue.backlog(connection, ignored=ignored)
    if not total:
        return 0
    indexed = moved = time.monotonic()
    with LocalWorkers(settings, database, ignored=ignored) as workers:
        while left:
            workers.wake(left)
            started = time.monotonic()
            while collector.step(more_coming=True) and time.monotonic() - started < 1:
                pass
            if started - indexed > _INDEX_EVERY:
                write_index(database, settings.home)
                indexed = time.monotonic()
            workers.pause(min(_TICK, max(_TICK / 20, left / 400)))
            with database.read() as connection:
                before, left = left, queue.backlog(connection, ignored=ignored)
                if left != before or queue.in_hand(connection, ignored):
                    moved = time.monotonic()
            # What is left is still being written, and the next run takes it.
            if time.monotonic() - moved > 2 * settings.copy_wait + 1:
                break
            total = max(total, left)
            advance("Screening", total - left, total)
    return total - left
