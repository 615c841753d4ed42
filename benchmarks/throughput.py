"""The whole `drscreen run`, with its database and reports, against peers on the same cores."""

import json
import subprocess
import sys
from functools import partial
from importlib.util import find_spec

from benchmarks.inputs import archive_of
from benchmarks.measure import Row, in_turn, timed, use_home
from drcore.model.runtime import cores
from tests.site import COMMAND


def compressed(originals, work):
    for kind, count in (("JPEG", 28), ("JPEG DICOM", 600), ("JPEG", 600)):
        archive = archive_of(kind, count, originals, work)
        peers = ["paper", "fastdrs"] if (kind, count) == ("JPEG", 600) else ["paper"]
        peers = [name for name in peers if name == "paper" or find_spec(name)]
        ours, *theirs = _race(archive, count, peers, work)
        for name, cost in zip(peers, theirs, strict=True):
            yield Row(
                f"`run`, {count} {kind}",
                f"{count / ours.seconds:.1f}/s, {ours.megabytes:.0f} MB",
                f"{name}: {count / cost.seconds:.1f}/s, {cost.megabytes:.0f} MB",
                f"{cost.seconds / ours.seconds:.2f}x as fast",
                "4x; goal 8x" if name == "paper" else "",
            )
    stored = sum(path.stat().st_size for path in (work / "home").rglob("*") if path.is_file())
    yield Row("Stored for each of those", f"{stored / count / 1000:.0f} KB", "", "", "150 KB")


def lossless(originals, work):
    for kind, count in (("PNG", 112), ("uncompressed DICOM", 280)):
        ours, bare = _race(archive_of(kind, count, originals, work), count, ["bare"], work)
        yield Row(
            f"`run`, {count} {kind}",
            f"{count / ours.seconds:.1f}/s, {ours.megabytes:.0f} MB",
            f"bare: {count / bare.seconds:.1f}/s",
            f"{ours.seconds / bare.seconds:.2f}x the time",
            "1.3x",
        )


def _race(archive, count, peers, work):
    (work / "overlays").mkdir(exist_ok=True)

    def ours():
        use_home(work / "home", empty=True)
        cost = timed([*COMMAND, "run", archive])
        files = json.loads(subprocess.check_output([*COMMAND, "status", "--json"]))["files"]
        assert files["graded"] + files["ungradable"] == count, files
        return cost

    def theirs(name):
        peer = [sys.executable, "-m", "benchmarks.peers", name, archive, work / "overlays"]
        return timed(*([*peer, part, cores()] for part in range(cores())))

    return in_turn(ours, *(partial(theirs, name) for name in peers))
