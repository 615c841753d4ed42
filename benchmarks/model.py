"""What `drscreen evaluate` does not measure: robustness, heatmaps and the gate.

python -m benchmarks.model DATA_FOLDER [BUNDLE]

DATA_FOLDER holds labels.csv, lesions/ and not_fundus/, as docs/model-card.md describes.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from drcore.evaluation.labels import read_marked
from drcore.imaging.decode import read_pixels
from drcore.model.bundle import open_bundle
from drcore.settings import load_settings
from drcore.training.data import read_data
from drcore.training.lesions import read_mask
from tests.pictures import encoded
from worker.pool import screen_files

RNG = np.random.default_rng(0)
CHANGES = {
    "noise of 2 grey levels": lambda p: p + RNG.normal(0, 2, p.shape),
    "blur, sigma 0.8 px": lambda p: cv2.GaussianBlur(p, (0, 0), 0.8),
    "sharpening": lambda p: 2.0 * p - cv2.GaussianBlur(p, (0, 0), 1.5),
    "JPEG quality 60": lambda p: cv2.imdecode(np.frombuffer(encoded(p, quality=60), np.uint8), 1)[
        ..., ::-1
    ],
    "gamma 0.8": lambda p: 255 * (p / 255) ** 0.8,
    "gamma 1.25": lambda p: 255 * (p / 255) ** 1.25,
    "colour cast": lambda p: p * (0.9, 1.0, 1.15),
}


def main(folder, model=None):
    folder, bundle = Path(folder), open_bundle(model and Path(model))
    data = read_data(folder / "labels.csv", not_fundus=folder / "not_fundus")

    def screen(paths):
        return list(screen_files(paths, bundle, load_settings()))

    def sensitivity(paths):
        return 100 * np.mean([each.result.scores.grade.referable for each in screen(paths)])

    tested = [
        each for each in data.photographs if (each.source, each.split) == ("deepdrid", "test")
    ]
    referable = [each.path for each in tested if each.referable]
    plain = sensitivity(referable)
    print(f"Sensitivity on {len(referable)} referable deepdrid test photographs: {plain:.1f}%")
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, path.name) for path in referable]
        for name, change in CHANGES.items():
            for path, copy in zip(referable, copies, strict=True):
                pixels = np.clip(np.rint(change(read_pixels(path))), 0, 255).astype(np.uint8)
                copy.write_bytes(encoded(pixels, "TIFF"))
            print(f"  {name}: {sensitivity(copies) - plain:+.1f} points")

    marked, hits = (
        [each.path for each in read_marked(folder / "lesions/labels.csv") if each.split == "test"],
        0,
    )
    for path, finding in zip(marked, screen(marked), strict=True):
        mask = read_mask(path)
        distances = np.hypot(*(np.argwhere(mask) - finding.result.peak[::-1]).T)
        hits += distances.min() <= mask.shape[1] / 56
    print(f"Heatmap peak on a marked lesion: {hits} of {len(marked)}")

    good = [each.path for each in tested if each.gradable]
    print("Good deepdrid test photographs:", Counter(each.outcome.value for each in screen(good)))
    judged = [
        each for each in data.photographs if each.split == "val" and each.gradable is not None
    ]
    found = screen([each.path for each in judged])
    poor = np.array([not each.gradable for each in judged])
    refused = np.array([each.outcome != "graded" for each in found])
    auc = roc_auc_score(poor, [each.result.scores.ungradable_probability for each in found])
    print(f"Ungradable on val: AUC {auc:.3f}; refused {refused[poor].sum()} of {poor.sum()} poor")
    others = [each.path for each in data.others if each.split == "val"]
    print("Other pictures in val:", Counter(each.outcome.value for each in screen(others)))


if __name__ == "__main__":
    main(*sys.argv[1:])
