"""Ends a worker process that hangs, or whose parent has gone."""

import faulthandler
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """The timer runs in C, so it fires even while a decoder holds the interpreter."""
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


def follow_parent() -> None:
    """The parent answers Ctrl-C, and the child does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Decoders print their complaints straight to the terminal.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    parent = multiprocessing.parent_process()
    assert parent

    def wait() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
