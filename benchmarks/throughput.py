"""The whole `drscreen run` against the first paper's pipeline, on the same cores.

python -m benchmarks.throughput FOLDER_OF_FULL_SIZE_JPEGS WORK_FOLDER [COUNT]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, JpegImagePlugin

from benchmarks.measure import timed
from drcore.model.runtime import cores

ROUNDS = 3


def build_archive(originals, folder, count):
    """Distinct pictures: each original is shifted, and saved with its own JPEG tables."""
    folder.mkdir(parents=True, exist_ok=True)
    sources = sorted(path for path in originals.iterdir() if path.suffix in (".jpg", ".jpeg"))
    for number in range(count):
        if (target := folder / f"{number:05}.jpg").exists():
            continue
        source = Image.open(sources[number % len(sources)])
        down, right = divmod(number // len(sources), 8)
        # Whole blocks, so that saving again keeps the file's size and detail.
        shifted = np.roll(np.asarray(source), (16 * down, 16 * right), axis=(0, 1))
        sampling = JpegImagePlugin.get_sampling(source)
        Image.fromarray(shifted).save(target, qtables=source.quantization, subsampling=sampling)


def main(originals, work, count="600"):
    work, count = Path(work), int(count)
    archive, home, overlays = work / f"archive-{count}", work / "home", work / "overlays"
    build_archive(Path(originals), archive, count)
    overlays.mkdir(exist_ok=True)
    env = os.environ | {"DRSCREEN_HOME": str(home)}
    drscreen = [sys.executable, "-m", "drscreen"]
    peer = [sys.executable, "-m", "benchmarks.paper_pipeline", archive, overlays]
    ratios = []
    for _ in range(ROUNDS):
        shutil.rmtree(home, ignore_errors=True)
        ours, memory = timed([[*drscreen, "run", archive]], env)
        theirs, _ = timed([[*peer, str(part), str(cores())] for part in range(cores())])
        files = json.loads(subprocess.check_output([*drscreen, "status", "--json"], env=env))[
            "files"
        ]
        assert files["graded"] + files["ungradable"] == count, files
        ratios.append(theirs / ours)
        print(f"run {count / ours:.1f}/s in {memory:.0f} MB; paper {count / theirs:.1f}/s")
    stored = sum(path.stat().st_size for path in home.rglob("*") if path.is_file())
    print(f"{count} photographs on {cores()} cores: {statistics.median(ratios):.2f}x the paper")
    print(f"Stored for each photograph: {stored / count / 1000:.0f} KB")


if __name__ == "__main__":
    main(*sys.argv[1:])
