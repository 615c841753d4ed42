"""Short commands, from the shell's prompt to the next."""

import sys
from functools import partial

from benchmarks.inputs import archive_of
from benchmarks.measure import Row, in_turn, timed, use_home
from tests.site import COMMAND


def startup(originals, work):
    archive = archive_of("JPEG", 28, originals, work)
    use_home(work / "home", empty=True)
    timed([*COMMAND, "run", archive])
    commands = (
        [sys.executable, "-c", "import torch, torchvision"],
        [*COMMAND, "grade", archive / "00004.jpg"],
        [*COMMAND, "--help"],
        [*COMMAND, "status"],
    )
    torch, grade, *others = in_turn(*(partial(timed, each) for each in commands), rounds=5)
    yield Row(
        "`grade`, one file, in a new process",
        f"{grade.seconds:.2f} s",
        f"importing torch and torchvision: {torch.seconds:.2f} s",
        f"{grade.seconds / torch.seconds:.2f}x the time",
        "0.33x",
    )
    for name, cost in zip(("--help", "status"), others, strict=True):
        yield Row(f"`{name}`", f"{cost.seconds:.2f} s", "", "", "0.5 s")
