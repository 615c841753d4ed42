"""Frees the files that dead processes on this machine held, without waiting for their leases."""

from drcore.monitoring.processes import is_dead_sibling, is_orphan
from drcore.store import queue, site
from drcore.store.database import Database


def release_the_dead(database: Database, *, siblings: bool = False) -> None:
    """A child that died alone may have met a poison file. An orphan did not."""
    with database.read() as connection:
        holders = {
            *queue.holders(connection),
            *(each.holder for each in site.live(connection, "worker")),
        }
    for holder in holders:
        if (orphan := is_orphan(holder)) or (siblings and is_dead_sibling(holder)):
            retire(database, holder, blame=not orphan)


def retire(database: Database, holder: str, *, blame: bool) -> int:
    """Takes a dead worker off the live list, and returns how many files it held."""
    with database.write() as connection:
        held = queue.release(connection, holder, blame=blame)
        site.leave(connection, holder)
    return held
