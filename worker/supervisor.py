"""Starts children from a clean process: neither CUDA nor a database handle survives a fork."""

import multiprocessing
import os
import sys
from multiprocessing import forkserver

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
