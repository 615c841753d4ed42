"""Names the process that holds some work, so that a dead one's work need not wait."""

import os
import socket

import psutil


def process_id(supervisor: int, child: int) -> str:
    return f"{socket.gethostname()}:{supervisor}:{child}"


def this_process() -> str:
    return process_id(os.getpid(), os.getpid())


def host_of(process: str) -> str:
    return process.rsplit(":", 2)[0]


def is_here(process: str) -> bool:
    return host_of(process) == socket.gethostname()


def is_orphan(process: str) -> bool:
    """Its supervisor was on this machine, and is gone."""
    return is_here(process) and not _alive(int(process.rsplit(":", 2)[1]))


def is_dead_sibling(process: str) -> bool:
    _, supervisor, child = process.rsplit(":", 2)
    return is_here(process) and int(supervisor) == os.getppid() and not _alive(int(child))


def _alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
