"""Frees the files that dead processes on this machine held, without waiting for their leases."""

from drcore.monitoring.processes import is_dead_sibling, is_orphan
from drcore.store import queue, site
from drcore.store.database import Database


def release_the_dead(database: Database, *, siblings: bool = False) -> None:
    """A child that died alone may have met a poison file. An orphan did not."""
    with database.read() as connection:
        worker_ids = {
            *queue.busy_workers(connection),
            *(each.process_id for each in site.live(connection, "worker")),
        }
    for worker_id in worker_ids:
        if (orphan := is_orphan(worker_id)) or (siblings and is_dead_sibling(worker_id)):
            retire(database, worker_id, blame=not orphan)


def retire(database: Database, worker_id: str, *, blame: bool) -> int:
    """Takes a dead worker off the live list, and returns how many files it held."""
    with database.write() as connection:
        held = queue.release(connection, worker_id, blame=blame)
        site.leave(connection, worker_id)
    return held
