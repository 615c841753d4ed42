"""Screens files in supervised processes with no database, for `grade` and `evaluate`."""

from collections.abc import Iterator, Sequence
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from drcore.clinical.finding import CRASHED, Finding
from drcore.errors import JobError
from drcore.model.bundle import Bundle
from drcore.model.memory import reuse_freed_memory
from drcore.model.runtime import best_device, cores
from drcore.settings import Settings
from worker.supervisor import Child, Died, ready
from worker.watchdog import deadline

_FILES_WORTH_A_PROCESS = 8
_FILES_WORTH_A_GPU = 200  # starting CUDA takes seconds
_AHEAD = 256  # findings held back behind a slow file


def screen_files(paths: Sequence[Path], bundle: Bundle, settings: Settings) -> Iterator[Finding]:
    """One finding for each path, in order. A file that kills its process is `unreadable`."""
    device = best_device() if len(paths) >= _FILES_WORTH_A_GPU else "cpu"
    size = settings.workers or (cores() if device == "cpu" else min(cores(), 4))
    size = min(size, -(-len(paths) // _FILES_WORTH_A_PROCESS))
    serve = partial(_serve, bundle, device, settings.file_timeout)
    busy: dict[Child, int | None] = {}  # None while the model loads
    idle: list[Child] = []
    finished: dict[int, Finding] = {}
    sent = 0
    try:
        for number in range(len(paths)):
            while number not in finished:
                while idle and sent < min(len(paths), number + _AHEAD):
                    busy[child := idle.pop()] = sent
                    child.pipe.send(paths[sent])
                    sent += 1
                while len(busy) + len(idle) < size and sent < len(paths):
                    busy[Child(serve)] = None
                for child in ready(list(busy)):
                    try:
                        found = child.receive()
                        idle.append(child)
                    except Died:
                        if busy[child] is None:
                            raise JobError(
                                "A worker process died while loading the model."
                            ) from None
                        found = CRASHED
                        child.end()
                    if (index := busy.pop(child)) is not None and isinstance(found, Finding):
                        finished[index] = found
            yield finished.pop(number)
    finally:
        for child in (*busy, *idle):
            child.end()


def _serve(bundle: Bundle, device: str, timeout: float, pipe: Connection) -> None:
    from drcore.model.screener import Screener  # only the children need the heavy libraries

    reuse_freed_memory()
    screener = Screener(bundle, device)
    pipe.send(None)
    while path := pipe.recv():
        with deadline(timeout):
            finding = next(screener.screen([path]))
        pipe.send(finding)
