"""Times whole commands, watches their memory, and words the result."""

import os
import shutil
import statistics
import subprocess
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

ROUNDS = 3


class Row(NamedTuple):
    path: str
    ours: str
    peer: str
    result: str
    target: str


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak, over all the processes together."""


def timed(*commands):
    """Runs the commands side by side."""
    started, done, sizes = time.perf_counter(), threading.Event(), [0]
    running = [psutil.Popen(list(map(str, each)), stdout=subprocess.DEVNULL) for each in commands]

    def watch():
        while not done.wait(0.25):
            sizes.append(sum(map(resident, running)))

    threading.Thread(target=watch, daemon=True).start()
    failed = [os.waitpid(each.pid, 0)[1] for each in running]
    seconds = time.perf_counter() - started
    done.set()
    if any(failed):
        raise SystemExit(f"This failed: {commands[0]}")
    return Cost(seconds, max(sizes))


def in_turn(*trials, rounds=ROUNDS):
    """Each trial's median cost. They take turns, so that a busy minute slows them alike."""
    costs = zip(*([trial() for trial in trials] for _ in range(rounds)), strict=True)
    return [Cost(*map(statistics.median, zip(*each, strict=True))) for each in costs]


def use_home(home, empty=False):
    if empty:
        shutil.rmtree(home, ignore_errors=True)
    os.environ["DRSCREEN_HOME"] = str(home)


def resident(process):
    with suppress(psutil.Error):
        family = [process, *process.children(recursive=True)]
        return sum(each.memory_info().rss for each in family) / 1e6
    return 0
