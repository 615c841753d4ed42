"""Times whole commands, and watches their memory."""

import subprocess
import time
from contextlib import suppress

import psutil


def timed(commands, env=None):
    """Runs the commands side by side. Returns seconds, and the peak of all their resident MB."""
    started, peak = time.perf_counter(), 0
    running = [psutil.Popen(each, env=env, stdout=subprocess.DEVNULL) for each in commands]
    while running:
        peak = max(peak, sum(map(resident, running)))
        with suppress(psutil.TimeoutExpired):
            if running[0].wait(0.25):
                raise SystemExit("A timed command failed.")
            running.pop(0)
    return time.perf_counter() - started, peak


def resident(process):
    with suppress(psutil.Error):
        family = [process, *process.children(recursive=True)]
        return sum(each.memory_info().rss for each in family) / 1e6
    return 0
