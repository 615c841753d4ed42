"""Names the process that holds a lease, so that a dead one's files need not wait."""

import socket

import psutil

from drcore.store import queue
from drcore.store.database import Database


def holder_of(supervisor: int, child: int) -> str:
    return f"{socket.gethostname()}:{supervisor}:{child}"


def release_orphans(database: Database) -> None:
    """Frees what a killed run on this machine held. Its death was not the files' doing."""
    with database.read() as connection:
        holders = queue.holders(connection)
    for holder in holders:
        host, supervisor, _ = holder.rsplit(":", 2)
        # A living supervisor sees to its own dead, and blames the files that they held.
        if host == socket.gethostname() and not _alive(int(supervisor)):
            with database.write() as connection:
                queue.release(connection, holder, blame=False)


def _alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
