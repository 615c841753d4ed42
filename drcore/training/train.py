"""From a recipe and labelled photographs to a finished bundle."""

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
from drcore.model.bundle import CARD, Bundle, Card, Part, Thresholds, open_bundle
from drcore.model.export import export
from drcore.model.network import Network
from drcore.model.screener import Screener
from drcore.training import calibrate
from drcore.training.loop import Training, predict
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
    grader = _fit(recipe, "grader", recipe.grader, data.photographs, data.marked, folder, advance)
    training: dict[str, Any] = {
        "recipe": recipe.model_dump(mode="json"),
        "photographs": dict(Counter(each.source for each in _split(data.photographs, "train"))),
        "grader": grader.history,
    }
    if recipe.gate and data.others:
        gate = _fit(recipe, "gate", recipe.gate, gate_examples(data), [], folder, advance)
        files, architecture = export(gate.average, out, "gate"), recipe.gate.architecture
        training["gate"], thresholds = gate.history, None
    else:
        default = open_bundle()
        for suffix in ("onnx", "safetensors"):
            (out / f"gate.{suffix}").write_bytes(default.weights("gate", suffix))
        files, architecture = default.card.files, default.card.gate
        thresholds = default.card.thresholds
    card = Card(
        name=recipe.name,
        grader=recipe.grader.architecture,
        gate=architecture,
        files=files,
        terms=recipe.terms,
        training=training,
    )
    finish = partial(_finish, Bundle(out, card), recipe, thresholds, advance)
    val, results = _split(data.photographs, "val"), {}
    (out / CARD).unlink(missing_ok=True)  # until the last weights are in, it is no bundle
    held_out = recipe.grader.hold_out
    unseen = [
        each
        for each in _split(data.photographs, "train") + val
        if held_out and each.source == held_out.source
    ]
    others = [each for each in val if held_out and each.source != held_out.source]
    if unseen and others and (early := grader.before_hold_out_ended()):
        results["unseen_camera"] = evaluate(_screen(finish(early, others), unseen, advance))
    bundle = finish(grader.average, val)
    results["val"] = evaluate(_screen(bundle, val, advance))
    bundle = bundle.changed(results=results)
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


def _finish(
    bundle: Bundle,
    recipe: Recipe,
    gate: Thresholds | None,
    advance: Advance,
    grader: Network,
    val: Sequence[Example],
) -> Bundle:
    """Exports the grader, calibrates it, and chooses its thresholds through the screening path."""
    size = recipe.screening_size or grader.architecture.size
    grader.architecture = grader.architecture.model_copy(update={"size": size})
    files = bundle.card.files | export(grader, bundle.folder, "grader")
    bundle = bundle.changed(grader=grader.architecture, files=files)
    if grader.architecture.output == "ordinal":
        bundle = bundle.changed(calibration=calibrate.fit_calibration(*predict(grader, val)))
    cases = _screen(bundle, val, advance)
    scored = [(case.example, found.scores) for case in cases if (found := case.finding.result)]
    thresholds = gate or calibrate.gate_thresholds(scored)
    referral = calibrate.referral_thresholds(recipe, scored)
    return bundle.changed(thresholds=thresholds.model_copy(update=referral))


def _screen(bundle: Bundle, examples: Sequence[Example], advance: Advance) -> list[Case]:
    cases: list[Case] = []
    for finding in Screener(bundle).screen([example.path for example in examples]):
        cases.append(Case(examples[len(cases)], finding))
        advance("measuring", len(cases), len(examples))
    return cases


def _split(examples: Sequence[Example], split: str) -> list[Example]:
    return [example for example in examples if example.split == split]
