"""Supervises worker processes on this machine."""

import os
import time
import traceback
from collections.abc import Collection
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Self

from drcore.errors import JobError
from drcore.model.runtime import best_device, process_count
from drcore.monitoring.processes import holder_of
from drcore.settings import Settings
from drcore.store.database import Database
from worker.recovery import release_the_dead, retire
from worker.supervisor import CONTEXT
from worker.watchdog import follow_parent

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
        self.settings, self.database, self.service = settings, database, service
        self.ignored = ignored
        self.device = best_device()
        self.size = settings.workers or process_count(self.device)
        self._children: dict[Connection, BaseProcess] = {}
        self._failed_starts = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pipe, child in list(self._children.items()):
            child.kill()
            self._bury(pipe, blame=False)

    def wake(self, waiting: int | None = None) -> None:
        """Replaces the dead, and starts as many workers as the work can use."""
        release_the_dead(self.database)
        for pipe in [pipe for pipe in self._children if pipe.poll()]:
            try:
                fault = pipe.recv()
            except EOFError:
                fault = None
            held = self._bury(pipe, blame=not fault)
            if fault:
                raise JobError(fault)
            self._failed_starts = 0 if held else self._failed_starts + 1
            if self._failed_starts >= _MOST_FAILED_STARTS * self.size:
                raise JobError(
                    "Worker processes keep dying before they read any file. Is memory short?"
                )
        while len(self._children) < min(self.size, -(-waiting // 4) if waiting else self.size):
            ours, theirs = CONTEXT.Pipe(duplex=False)
            child = CONTEXT.Process(
                target=_work,
                args=(self.settings, self.device, self.service, self.ignored, theirs),
                daemon=True,
            )
            child.start()
            theirs.close()
            self._children[ours] = child

    def pause(self, seconds: float) -> None:
        """Sleeps, unless a worker dies first."""
        wait(list(self._children), seconds)

    def _bury(self, pipe: Connection, *, blame: bool) -> int:
        child = self._children.pop(pipe)
        child.join()
        pipe.close()
        return retire(self.database, holder_of(os.getpid(), child.pid or 0), blame=blame)


def _work(
    settings: Settings, device: str, service: bool, ignored: Collection[int], faults: Connection
) -> None:
    supervisor = follow_parent()
    try:
        from worker.process import Station  # only the children need the heavy libraries

        station = Station(settings, device, supervisor, ignored)
        while True:
            try:
                station.drain(lambda: False)
            except JobError:
                if not service:
                    raise
                time.sleep(_AFTER_A_FAULT)
            time.sleep(_IDLE)
    except JobError as error:
        faults.send(str(error))
    except Exception:
        faults.send(f"A worker failed:\n{traceback.format_exc()}")
