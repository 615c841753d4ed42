"""A worker process's life: the site's model loaded once, and a heartbeat that tells of faults."""

import os
import threading
from collections.abc import Callable, Collection
from contextlib import suppress

from drcore.errors import JobError
from drcore.model.memory import reuse_freed_memory
from drcore.model.screener import Screener
from drcore.monitoring.processes import process_id
from drcore.settings import Settings
from drcore.site import model as site_model
from drcore.store import queue, site
from drcore.store.database import Database, Unavailable
from worker.loop import Worker


class WorkerProcess:
    def __init__(
        self, settings: Settings, device: str, supervisor: int, ignored: Collection[int] = ()
    ) -> None:
        reuse_freed_memory()
        self.settings, self.device, self.ignored = settings, device, ignored
        self.database = Database(settings)
        self.worker_id = process_id(supervisor, os.getpid())
        self.worker: Worker | None = None
        self._fault = ""
        self._changed = threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    def drain(self, stopping: Callable[[], bool]) -> None:
        """Screens until nothing is left to claim. A fault is raised, and stands as an alarm."""
        try:
            if self._fault:
                # It may have been the database that failed, with files still held.
                with self.database.write() as connection:
                    queue.release(connection, self.worker_id, blame=False)
            while self._ready().drain(stopping):
                pass
        except JobError as error:
            self.worker = self.worker if isinstance(error, Unavailable) else None
            self._tell(str(error))
            raise
        self._tell("")

    def _ready(self) -> Worker:
        if not self.worker or self.worker.outdated:
            self.worker = None
            bundle = site_model.current(self.database, self.settings)
            self.worker = Worker(
                self.settings,
                self.database,
                Screener(bundle, self.device),
                self.worker_id,
                self.ignored,
            )
            self._changed.set()
        return self.worker

    def _tell(self, fault: str) -> None:
        if fault != self._fault:
            self._fault = fault
            self._changed.set()

    def _beat(self) -> None:
        while True:
            self._changed.wait(site.SILENT_AFTER / 3)
            self._changed.clear()
            model = worker.screener.bundle.version if (worker := self.worker) else ""
            about = site.Service(
                process_id=self.worker_id,
                role="worker",
                device=self.device,
                model=model,
                fault=self._fault,
            )
            with suppress(Unavailable), self.database.write() as connection:
                site.beat(connection, about)
