"""The Celery worker: `drscreen worker`, or `celery -A worker worker`."""

import logging
import os
import signal
import time
from collections.abc import Callable
from functools import cache
from multiprocessing.sharedctypes import RawValue

from celery import signals

from drcore.errors import JobError
from drcore.model.runtime import best_device, process_count
from drcore.settings import load_settings
from drcore.site import model as site_model
from drcore.store import site
from worker.broker import TASK, celery_app
from worker.process import WorkerProcess
from worker.recovery import release_the_dead

_STINT = 60  # seconds that one task claims for

log = logging.getLogger("drscreen")
settings = load_settings()
device = best_device()
app = celery_app(settings)
app.conf.worker_concurrency = settings.workers or process_count(device)
_stopping = RawValue("b", 0)  # made before the fork, so the children share it


@cache
def _process() -> WorkerProcess:
    process = WorkerProcess(settings, device, os.getppid())
    site_model.pin(process.database, settings)
    release_the_dead(process.database, siblings=True)
    return process


def _work(stopping: Callable[[], bool]) -> None:
    try:
        _process().drain(stopping)
    except JobError as error:
        log.error("%s", error)


@app.task(name=TASK)
def drain() -> None:
    until = time.monotonic() + _STINT
    # A service manager may signal the children too, and they should finish their batch as well.
    usual = signal.signal(signal.SIGTERM, lambda *_: _stop())
    try:
        _work(lambda: bool(_stopping.value) or time.monotonic() > until)
    finally:
        signal.signal(signal.SIGTERM, usual)


@signals.worker_process_init.connect
def _load_model(**_: object) -> None:
    _work(lambda: True)


@signals.worker_ready.connect
def _say_where(**_: object) -> None:
    log.warning("Screening on %s, in %d processes.", device, app.conf.worker_concurrency)


@signals.worker_shutting_down.connect
def _stop(**_: object) -> None:
    _stopping.value = 1


@signals.worker_process_shutdown.connect
def _leave(**_: object) -> None:
    if _process.cache_info().currsize:
        with _process().database.write() as connection:
            site.leave(connection, _process().worker_id)
