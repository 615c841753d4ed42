"""For `run`: each PACS is swept and fetched from in a thread of its own, while workers screen."""

import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Self

from drcore.settings.archives import PacsArchive
from drcore.site.home import Site

if TYPE_CHECKING:
    from scheduler.intake.pacs.intake import Intake


class Pulling:
    def __init__(self, site: Site, archives: Sequence[PacsArchive]) -> None:
        self._stop = threading.Event()
        self._threads = ThreadPoolExecutor(len(archives) or 1)
        self._running: list[Future[None]] = []
        self.intakes: list[Intake] = []
        if archives:
            from scheduler.intake.pacs import intake  # slow to import

            self.intakes = [intake.Intake(site, each, self._stop) for each in archives]

    def __enter__(self) -> Self:
        if self.intakes:
            # Each read from a socket gives up the interpreter, and would wait 5 ms to get it back.
            sys.setswitchinterval(0.0005)
        self._running = [self._threads.submit(each.once) for each in self.intakes]
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._threads.shutdown()
        for each in self._running:
            each.result()

    @property
    def busy(self) -> bool:
        return not all(each.done() for each in self._running)

    @property
    def fetched(self) -> int:
        return sum(each.fetcher.fetched for each in self.intakes)

    @property
    def faults(self) -> list[str]:
        found = (fault for each in self.intakes for fault in each.faults.values() if fault)
        return list(dict.fromkeys(found))

    @property
    def outside_hours(self) -> list[str]:
        return [each.archive.name for each in self.intakes if not each.takes_backlog]
