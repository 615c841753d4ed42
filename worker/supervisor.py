"""Supervises child processes on this machine.

They start from a clean process: neither CUDA nor a database handle survives a fork.
"""

import multiprocessing
import os
import sys
import traceback
from collections.abc import Callable
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from drcore.errors import JobError
from worker.watchdog import follow_parent

if sys.platform == "linux":
    CONTEXT = multiprocessing.get_context("forkserver")
else:
    CONTEXT = multiprocessing.get_context("spawn")


def warm_up(*modules: str) -> None:
    """Imports what the children need once, on another core, while the caller gets on."""
    if sys.platform == "linux":
        os.environ["PYTHONSAFEPATH"] = "1"  # or it would import from the current folder
        CONTEXT.set_forkserver_preload(["__main__", *modules])
        forkserver.ensure_running()


class Died(Exception):
    """A child ended without a word."""


class Child:
    """Runs `work` with its end of a pipe. A fault there is raised here, by `receive`."""

    def __init__(self, work: Callable[[Connection], None]) -> None:
        self.pipe, theirs = CONTEXT.Pipe()
        self._process: BaseProcess = CONTEXT.Process(target=_run, args=(work, theirs), daemon=True)
        self._process.start()
        theirs.close()
        self.pid = self._process.pid or 0

    def receive(self) -> object:
        try:
            message = self.pipe.recv()
        except (EOFError, ConnectionError):
            raise Died from None
        if isinstance(message, JobError):
            raise message
        return message

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def ready(children: list[Child], seconds: float | None = None) -> list[Child]:
    """Waits until some have a message or have died, and returns those."""
    pipes = wait([child.pipe for child in children], seconds)
    return [child for child in children if child.pipe in pipes]


def _run(work: Callable[[Connection], None], pipe: Connection) -> None:
    follow_parent()
    try:
        work(pipe)
    except JobError as error:
        pipe.send(JobError(str(error)))
    except Exception:
        pipe.send(JobError(f"A worker failed:\n{traceback.format_exc()}"))
