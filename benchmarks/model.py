"""The model card's tables: each output, by camera, through the screening path.

python -m benchmarks.model DATA [--model BUNDLE] [GROUP...]

DATA holds labels.csv, outside/, lesions/ and not_fundus/, as docs/model-card.md describes.
"""

import argparse
import math
import tempfile
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import binomtest

from drcore.clinical.policy import Urgency
from drcore.evaluation.labels import Example, read_labels, read_marked
from drcore.evaluation.measures import auc, intervals
from drcore.evaluation.summary import Case, urgency_of
from drcore.imaging.decode import read_pixels
from drcore.imaging.field import crop_to_field
from drcore.model.bundle import open_bundle
from drcore.model.screener import Screener
from drcore.training.data import with_splits
from drcore.training.lesions import BITS, read_mask
from tests import views
from tests.pictures import encoded

RNG = np.random.default_rng(0)
CHANGES = {
    "noise of 2 grey levels": lambda p: p + RNG.normal(0, 2, p.shape),
    "blur, sigma 0.8 px": lambda p: cv2.GaussianBlur(p, (0, 0), 0.8),
    "JPEG quality 60": lambda p: cv2.imdecode(np.frombuffer(encoded(p, quality=60), np.uint8), 1)[
        ..., ::-1
    ],
    "gamma 1.25": lambda p: 255 * (p / 255) ** 1.25,
    "colour cast": lambda p: p * (0.9, 1.0, 1.15),
    **{
        f"{side} pixels": partial(cv2.resize, dsize=(side, side), interpolation=cv2.INTER_AREA)
        for side in (320, 224, 128)
    },
}
DISC_RADIUS = 260  # in IDRiD's pixels; the median of its marked discs is 265


def outside(folder, screen):
    cases = screen(read_labels(folder / "outside/labels.csv"))
    groups = _by(cases, "source") | _by(
        [c for c in cases if c.example.source == "messidor"], "camera"
    )
    _table(groups, GRADING | OTHER_OUTPUTS)
    patients = _by([each for each in cases if each.example.eye], "patient").values()
    healthy = [each for each in patients if not any(case.example.grade for case in each)]
    routine = (urgency_of(each, both_eyes=True) < Urgency.REVIEW for each in healthy)
    print("Healthy patients cleared:", _share(routine))


def tests(folder, screen):
    cases = screen(_rows(folder, "test"))
    _table(_by([each for each in cases if each.example.grade is not None], "source"), GRADING)
    others = [each for each in cases if each.example.other_disease]
    print("Other disease flagged:", _share(each.scores.other_disease for each in others))
    print("  and not cleared:", _share(not _cleared(each) for each in others))
    for gradable in (True, False):
        for source, group in _by(
            [c for c in cases if c.example.gradable is gradable], "source"
        ).items():
            print(f"Refused, {source}, gradable {gradable}:", _share(map(_refused, group)))


def val(folder, screen):
    cases = screen([each for each in _rows(folder, "val") if each.source in ("idrid", "eyepacs")])
    _table(_by(cases, "source"), GRADING | OTHER_OUTPUTS)
    for name in ("disc", "fovea"):
        pairs = [(getattr(c.example, name), getattr(c.scores, name)) for c in cases]
        near = (bool(seen) and math.dist(at, seen) <= DISC_RADIUS for at, seen in pairs if at)
        print(f"{name} within a disc radius:", _share(near))
    for gradable in (True, False):
        refused = (_refused(each) for each in cases if each.example.gradable is gradable)
        print(f"Refused, gradable {gradable}:", _share(refused))
    paths = sorted((folder / "not_fundus").glob("*.jpg"))
    others = with_splits([Example(path=path, grade=None, patient=path.name) for path in paths])
    found = screen([each for each in others if each.split == "val"])
    print("Other pictures:", Counter(each.finding.outcome.value for each in found))


def outlines(folder, screen):
    touching, shown, peaks = defaultdict(list), defaultdict(list), []
    marked = [each for each in read_marked(folder / "lesions/labels.csv") if each.split == "test"]
    for case in screen(marked):
        mask = read_mask(case.example.path)
        for kind, bit in BITS.items():
            boxes = [each.box for each in case.scores.lesions or () if each.kind == kind]
            touching[kind] += [(mask[t:b, left:r] & bit).any() for left, t, r, b in boxes]
            shown[kind] += [bool(boxes)] if (mask & bit).any() else []
        distances = np.hypot(*(np.argwhere(mask) - case.finding.result.peak[::-1]).T)
        peaks.append(distances.min() <= mask.shape[1] / 56)
    for kind in BITS:
        print(f"| {kind} | {_share(touching[kind])} | {_share(shown[kind])} |")
    print("All outlines:", _share(each for kind in BITS for each in touching[kind]))
    print("Heatmap peak on a marked lesion:", _share(peaks))


def faults(folder, screen):
    """Healthy eyes, so that nothing but the fault can stop an all-clear."""
    healthy = [each for each in read_labels(folder / "outside/labels.csv") if not each.grade][::8]
    for name, spoil in views.UNCLEARABLE.items():
        cases = _changed(
            healthy, lambda p, spoil=spoil: spoil(crop_to_field(p, 512).pixels), screen
        )
        print(f"{name}, cleared:", _share(map(_cleared, cases)))


def changes(folder, screen):
    listed = read_labels(folder / "outside/labels.csv")
    referable = [each for each in listed if each.source == "messidor" and each.referable]
    for name, change in {"unchanged": lambda p: p, **CHANGES}.items():
        cases = _changed(referable, change, screen)
        print(f"{name}, referred:", _share(map(_referred, cases)))


def _changed(examples, change, screen):
    with tempfile.TemporaryDirectory() as scratch:
        copies = []
        for each in examples:
            pixels = np.clip(np.rint(change(read_pixels(each.path))), 0, 255).astype(np.uint8)
            (copy := Path(scratch, each.path.name)).write_bytes(encoded(pixels, "BMP"))
            copies.append(Example(path=copy, grade=each.grade, patient=each.patient))
        return screen(copies)


def _rows(folder, split):
    return [
        each for each in read_labels(folder / "labels.csv", ungraded=True) if each.split == split
    ]


def _by(cases, label):
    groups = defaultdict(list)
    for case in cases:
        groups[getattr(case.example, label)].append(case)
    return dict(sorted(groups.items()))


def _referred(case):
    return urgency_of([case], both_eyes=False).refers


def _cleared(case):
    return urgency_of([case], both_eyes=False) < Urgency.REVIEW


def _refused(case):
    return case.finding.outcome != "graded"


def _share(flags):
    """With Wilson's 95% interval."""
    if not (flags := [bool(each) for each in flags]):
        return ""
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    interval = f"{100 * low:.0f} to {100 * high:.0f}"
    return f"{sum(flags)}/{len(flags)}, {100 * np.mean(flags):.1f} ({interval})"


def _of(among, flag):
    return lambda cases: _share(flag(each) for each in cases if among(each.example))


def _auc(label, score):
    def cell(cases):
        pairs = (
            (getattr(c.example, label), getattr(c.scores, score), c.example.patient) for c in cases
        )
        known = [each for each in pairs if None not in each]
        if len({each[0] for each in known}) < 2:
            return ""
        table = np.array([each[:2] for each in known], float)

        def measure(rows):
            return {"auc": auc(rows[:, 0] > 0, rows[:, 1])}

        low, high = intervals(measure, table, [each[2] for each in known])["auc"]
        return f"{measure(table)['auc']:.3f} ({low:.3f} to {high:.3f})"

    return cell


GRADING = {
    "Referable AUC": _auc("referable", "referable_probability"),
    "Sensitivity": _of(lambda e: e.referable, _referred),
    "Specificity": _of(lambda e: not e.referable, lambda c: not _referred(c)),
    "Referable, cleared": _of(lambda e: e.referable, _cleared),
    "Healthy, referred": _of(lambda e: e.grade == 0, _referred),
    "Grades 3 and 4, cleared": _of(lambda e: e.grade >= 3, _cleared),
    "Proliferative, graded 3 or 4": _of(lambda e: e.grade == 4, lambda c: c.scores.grade >= 3),
    "Grade 2, graded 3 or 4": _of(lambda e: e.grade == 2, lambda c: c.scores.grade >= 3),
}
OTHER_OUTPUTS = {
    "Oedema AUC": _auc("oedema", "oedema_probability"),
    "Oedema, named": _of(lambda e: e.oedema, lambda c: c.scores.oedema),
    "Oedema, cleared": _of(lambda e: e.oedema, _cleared),
    "No oedema, named": _of(lambda e: e.oedema is False, lambda c: c.scores.oedema),
    "Healthy, other disease flagged": _of(lambda e: e.grade == 0, lambda c: c.scores.other_disease),
    "Side right": _of(lambda e: e.eye, lambda c: c.scores.eye_seen == c.example.eye),
    "Refused": _of(lambda e: True, _refused),
    "Macula not found": _of(lambda e: True, lambda c: c.scores.macula_seen is False),
}


def _table(groups, rows):
    print("| |", " | ".join(groups), "|")
    for name, cell in rows.items():
        print(f"| {name} |", " | ".join(cell(cases) for cases in groups.values()), "|", flush=True)


def main():
    groups = {each.__name__: each for each in (outside, tests, val, outlines, faults, changes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("groups", nargs="*", help=", ".join(groups))
    parser.add_argument("--model", type=Path)
    given = parser.parse_intermixed_args()
    screener = Screener(open_bundle(given.model))

    def screen(examples):
        findings = screener.screen([each.path for each in examples])
        return [Case(*pair) for pair in zip(examples, findings, strict=True)]

    for name in given.groups or groups:
        print(f"\n## {name}")
        groups[name](given.data, screen)


if __name__ == "__main__":
    main()
