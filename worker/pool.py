"""Screens files in supervised processes with no database, for `grade` and `evaluate`."""

import traceback
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from drcore.clinical.finding import CRASHED, Finding
from drcore.errors import JobError
from drcore.model.bundle import Bundle
from drcore.model.memory import reuse_freed_memory
from drcore.model.runtime import best_device, cores
from drcore.settings import Settings
from worker.supervisor import CONTEXT
from worker.watchdog import deadline, follow_parent

_FILES_WORTH_A_PROCESS = 8
_FILES_WORTH_A_GPU = 200  # starting CUDA takes seconds
_AHEAD = 256  # findings held back behind a slow file


def screen_files(paths: Sequence[Path], bundle: Bundle, settings: Settings) -> Iterator[Finding]:
    """One finding for each path, in order. A file that kills its process is `unreadable`."""
    device = best_device() if len(paths) >= _FILES_WORTH_A_GPU else "cpu"
    size = settings.workers or (cores() if device == "cpu" else min(cores(), 4))
    size = min(size, -(-len(paths) // _FILES_WORTH_A_PROCESS))
    children: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, int | None] = {}  # None while the model loads
    idle: list[Connection] = []
    finished: dict[int, Finding] = {}
    sent = 0
    try:
        for number in range(len(paths)):
            while number not in finished:
                while idle and sent < min(len(paths), number + _AHEAD):
                    busy[pipe := idle.pop()] = sent
                    pipe.send(paths[sent])
                    sent += 1
                while len(busy) + len(idle) < size and sent < len(paths):
                    pipe, child = _start(bundle, device, settings.file_timeout)
                    children[pipe], busy[pipe] = child, None
                ready = wait(list(busy))
                for pipe in [each for each in busy if each in ready]:
                    index, finding = busy.pop(pipe), _receive(pipe)
                    if finding is CRASHED and index is None:
                        raise JobError("A worker process died while loading the model.")
                    if finding is CRASHED:
                        children.pop(pipe).join()
                    else:
                        idle.append(pipe)
                    if index is not None and finding:
                        finished[index] = finding
            yield finished.pop(number)
    finally:
        for child in children.values():
            child.kill()


def _start(bundle: Bundle, device: str, timeout: float) -> tuple[Connection, BaseProcess]:
    ours, theirs = CONTEXT.Pipe()
    child = CONTEXT.Process(target=_serve, args=(bundle, device, timeout, theirs), daemon=True)
    child.start()
    theirs.close()
    return ours, child


def _receive(pipe: Connection) -> Finding | None:
    try:
        message: Finding | str | None = pipe.recv()
    except (EOFError, ConnectionError):
        return CRASHED
    if isinstance(message, str):
        raise JobError(message)
    return message


def _serve(bundle: Bundle, device: str, timeout: float, pipe: Connection) -> None:
    follow_parent()
    try:
        from drcore.model.screener import Screener  # only the children need the heavy libraries

        reuse_freed_memory()
        screener = Screener(bundle, device)
        pipe.send(None)
        while path := pipe.recv():
            with deadline(timeout):
                finding = next(screener.screen([path]))
            pipe.send(finding)
    except JobError as error:
        pipe.send(str(error))
    except Exception:
        pipe.send(f"A worker failed:\n{traceback.format_exc()}")
