"""From a recipe and labelled photographs to a finished bundle."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from drcore.errors import Problem
from drcore.evaluation.labels import Example, read_labels, read_marked, with_splits
from drcore.evaluation.measures import Case, evaluate
from drcore.model.bundle import Bundle, Calibration, Card, Part, Thresholds, open_bundle
from drcore.model.export import export
from drcore.model.screener import Screener
from drcore.training import calibrate
from drcore.training.loop import Training
from drcore.training.recipe import Course, Recipe
from drcore.training.samples import Augmented

Advance = Callable[[str, int, int], None]
"""Told the stage, how far it is, and its length."""


@dataclass(frozen=True, kw_only=True)
class Data:
    photographs: list[Example]
    marked: list[Path]
    others: list[Example]
    """Pictures that are not fundus photographs."""


def read_data(labels: Path, lesions: Path | None, not_fundus: Path | None) -> Data:
    photographs = with_splits(read_labels(labels))
    for split in ("train", "val"):
        sides = {(each.grade or 0) >= 2 for each in photographs if each.split == split}
        if len(sides) < 2:
            raise Problem(
                f"The {split} split of {labels} needs both referable and other photographs."
            )
    pictures = sorted(not_fundus.iterdir()) if not_fundus else []
    others = [
        Example(path=path, grade=None, patient=path.name, source=path.stem.rstrip("_-0123456789"))
        for path in pictures
        if path.suffix.lower() in (".jpg", ".jpeg", ".png")
    ]
    return Data(
        photographs=photographs,
        marked=read_marked(lesions, "train") if lesions else [],
        others=with_splits(others),
    )


def train(recipe: Recipe, data: Data, folder: Path, advance: Advance) -> Bundle:
    """Resumes from the checkpoints under `folder`, and writes the bundle beside them."""
    if recipe.grader.lesion_share and recipe.grader.architecture.output != "ordinal":
        raise Problem("lesion_share needs a grader with ordinal output.")
    out = folder / "bundle"
    out.mkdir(parents=True, exist_ok=True)
    val = _split(data.photographs, "val")
    grader = _fit(recipe, "grader", recipe.grader, data.photographs, data.marked, folder, advance)
    files = export(grader.average, out, "grader")
    history = {"grader": grader.history}
    if recipe.gate and data.others:
        gate = _fit(recipe, "gate", recipe.gate, gate_examples(data), [], folder, advance)
        files |= export(gate.average, out, "gate")
        history["gate"] = gate.history
        gate_architecture, thresholds = recipe.gate.architecture, None
    else:
        default = open_bundle()
        for suffix in ("onnx", "safetensors"):
            (out / f"gate.{suffix}").write_bytes(default.weights("gate", suffix))
            files[f"gate.{suffix}"] = default.card.files[f"gate.{suffix}"]
        gate_architecture, thresholds = default.card.gate, default.card.thresholds
    ordinal = recipe.grader.architecture.output == "ordinal"
    card = Card(
        name=recipe.name,
        grader=recipe.grader.architecture,
        gate=gate_architecture,
        calibration=calibrate.fit_calibration(*grader.predict(val)) if ordinal else Calibration(),
        files=files,
        terms=recipe.terms,
        training={
            "recipe": recipe.model_dump(mode="json"),
            "photographs": dict(Counter(each.source for each in _split(data.photographs, "train"))),
            "history": json.loads(json.dumps(history)),
        },
    )
    bundle = _with_thresholds(Bundle(out, card), recipe, val, thresholds, advance)
    results: dict[str, Any] = {"val": evaluate(_screen(bundle, val, partial(advance, "measuring")))}
    bundle = Bundle(out, bundle.card.model_copy(update={"results": results}))
    bundle.save_card()
    return bundle


def gate_examples(data: Data) -> list[Example]:
    """A source with no quality labels was graded by people, so it is taken as gradable."""
    labelled = {each.source for each in data.photographs if each.gradable is not None}
    photographs = [
        each if each.source in labelled else replace(each, gradable=True)
        for each in data.photographs
    ]
    return photographs + data.others


def _fit(
    recipe: Recipe,
    part: Part,
    course: Course,
    examples: Sequence[Example],
    marked: Sequence[Path],
    folder: Path,
    advance: Advance,
) -> Training:
    fitted = _split(examples, "train")
    # A checkpoint belongs to one network and one set of labels. Its length may change.
    subject = course.architecture, [(each.path.name, each.grade) for each in fitted]
    checkpoint = folder / f"{part}-{sha256(repr(subject).encode()).hexdigest()[:8]}.pt"
    training = Training(course, checkpoint, recipe.seed)
    samples = Augmented(fitted, marked, course, recipe.seed)
    training.run(samples, _split(examples, "val"), lambda seen: advance(part, seen, course.samples))
    return training


def _with_thresholds(
    bundle: Bundle,
    recipe: Recipe,
    val: Sequence[Example],
    gate: Thresholds | None,
    advance: Advance,
) -> Bundle:
    cases = _screen(bundle, val, partial(advance, "choosing thresholds"))
    scored = [(case.example, found.scores) for case in cases if (found := case.finding.result)]
    thresholds = (gate or calibrate.gate_thresholds(scored)).model_copy(
        update=calibrate.referral_thresholds(recipe, scored)
    )
    return Bundle(bundle.folder, bundle.card.model_copy(update={"thresholds": thresholds}))


def _screen(
    bundle: Bundle, examples: Sequence[Example], advance: Callable[[int, int], None]
) -> list[Case]:
    cases: list[Case] = []
    for finding in Screener(bundle).screen([example.path for example in examples]):
        cases.append(Case(examples[len(cases)], finding))
        advance(len(cases), len(examples))
    return cases


def _split(examples: Sequence[Example], split: str) -> list[Example]:
    return [example for example in examples if example.split == split]
