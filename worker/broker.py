"""Celery over Redis. A message carries nothing and only wakes a worker, so none can be lost."""

import time

from celery import Celery
from kombu.exceptions import KombuError
from redis import RedisError

from drcore.errors import JobError
from drcore.settings import Settings
from drcore.store import queue, site
from drcore.store.database import Database

TASK = "drscreen.drain"
_NUDGE_EVERY = 10  # seconds between wake-ups for workers that are faulty, or not yet heard from


def celery_app(settings: Settings) -> Celery:
    if not settings.broker_url:
        raise JobError("A Celery worker needs DRSCREEN_BROKER_URL, such as redis://localhost:6379.")
    app = Celery("drscreen", broker=settings.broker_url.get_secret_value())
    app.conf.update(
        task_default_queue="drscreen",
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        # Without these, publishing to a frozen Redis hangs.
        broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 5},
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        # A child loads the model before it reports in, and would be killed after 4 seconds.
        worker_proc_alive_timeout=300,
    )
    return app


class Broker:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.app, self.database = celery_app(settings), database
        self._nudged = 0.0

    def wake(self) -> None:
        with self.database.read() as connection:
            workers = site.live(connection, "worker")
            idle = {each.process_id for each in workers if not each.fault} - set(
                queue.busy_workers(connection)
            )
            count = len(idle) if queue.claimable(connection) else 0
        if time.monotonic() - self._nudged > _NUDGE_EVERY:
            count = max(count, 1, sum(bool(each.fault) for each in workers))
        if count:
            send_wake_ups(self.app, count)
            self._nudged = time.monotonic()


def send_wake_ups(app: Celery, count: int) -> None:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            for _ in range(count):
                app.send_task(TASK, connection=connection, expires=60)
    except (KombuError, RedisError, OSError) as error:
        raise JobError(f"The broker cannot be reached: {error}") from error
