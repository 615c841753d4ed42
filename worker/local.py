"""Keeps a worker process running for each core of this machine."""

import os
import time
from collections.abc import Collection
from functools import partial
from multiprocessing.connection import Connection
from typing import Self

from drcore.errors import JobError
from drcore.model.runtime import best_device, process_count
from drcore.monitoring.processes import process_id
from drcore.settings import Settings
from drcore.store.database import Database
from worker.recovery import release_the_dead, retire
from worker.supervisor import Child, Died, ready

_MOST_FAILED_STARTS = 5
_AFTER_A_FAULT = 10  # seconds
_IDLE = 0.25  # seconds between looks at an empty queue


class LocalWorkers:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        *,
        service: bool = False,
        ignored: Collection[int] = (),
    ) -> None:
        """In a service, a worker with a fault keeps trying. Otherwise its fault ends the job."""
        self.database, self.device = database, best_device()
        self.size = settings.workers or process_count(self.device)
        self._work = partial(_work, settings, self.device, os.getpid(), service, ignored)
        self._children: list[Child] = []
        self._failed_starts = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for child in list(self._children):
            self._retire(child, blame=False)

    def wake(self, waiting: int | None = None) -> None:
        """Replaces the dead, and starts as many workers as the work can use."""
        release_the_dead(self.database)
        for child in ready(self._children, 0):
            try:
                child.receive()
            except JobError:
                self._retire(child, blame=False)
                raise
            except Died:
                held = self._retire(child, blame=True)
                self._failed_starts = 0 if held else self._failed_starts + 1
        if self._failed_starts >= _MOST_FAILED_STARTS * self.size:
            self._failed_starts = 0
            raise JobError(
                "Worker processes keep dying before they read any file. Is memory short?"
            )
        while len(self._children) < min(self.size, -(-waiting // 4) if waiting else self.size):
            self._children.append(Child(self._work))

    def pause(self, seconds: float) -> None:
        """Sleeps, unless a worker dies first."""
        ready(self._children, seconds)

    def _retire(self, child: Child, *, blame: bool) -> int:
        self._children.remove(child)
        child.end()
        return retire(self.database, process_id(os.getpid(), child.pid), blame=blame)


def _work(
    settings: Settings,
    device: str,
    supervisor: int,
    service: bool,
    ignored: Collection[int],
    _: Connection,
) -> None:
    from worker.process import WorkerProcess  # only the children need the heavy libraries

    process = WorkerProcess(settings, device, supervisor, ignored)
    while True:
        try:
            process.drain(lambda: False)
        except JobError:
            if not service:
                raise
            time.sleep(_AFTER_A_FAULT)
        time.sleep(_IDLE)
