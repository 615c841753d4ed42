"""From a recipe and labelled photographs to a finished bundle."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from drcore.evaluation.labels import Example
from drcore.evaluation.page import write_curves
from drcore.evaluation.summary import Case, brief, summarise
from drcore.model.bundle import CARD, Bundle, Card, Part, Thresholds, open_bundle
from drcore.model.export import export
from drcore.model.network import Network
from drcore.model.screener import Screener
from drcore.training import calibrate
from drcore.training.data import Advance, Data
from drcore.training.loop import Training, predict
from drcore.training.published import Published
from drcore.training.recipe import Course, Recipe, starting_bundle
from drcore.training.samples import Augmented


def train(recipe: Recipe, data: Data, folder: Path, advance: Advance) -> Bundle:
    """Resumes from the checkpoints under `folder`, and writes the bundle beside them."""
    out = folder / "bundle"
    out.mkdir(parents=True, exist_ok=True)
    grader = _fit(recipe, "grader", recipe.grader, data.photographs, data.marked, folder, advance)
    training: dict[str, Any] = {
        "recipe": recipe.model_dump(mode="json"),
        "photographs": dict(Counter(each.source for each in _split(data.photographs, "train"))),
        "left_out": len(data.unusable),
        "grader": grader.history,
    }
    if recipe.gate and data.others:
        gate = _fit(recipe, "gate", recipe.gate, data.for_gate(), [], folder, advance)
        files, architecture = export(gate.kept, out, "gate"), recipe.gate.architecture
        training["gate"], thresholds = gate.history, None
    else:
        default = starting_bundle(recipe.grader.start) or open_bundle()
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
        results["unseen_camera"] = brief(summarise(_screen(finish(early, others), unseen, advance)))
    bundle = finish(grader.kept, val)
    results["val"] = brief(summarise(_screen(bundle, val, advance)))
    bundle = bundle.changed(results=results)
    bundle.save_card()
    return bundle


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
    # A checkpoint belongs to one course and one set of labels. Its length may change.
    subject = (
        course.model_dump_json(exclude={"samples", "epochs"}),
        recipe.seed,
        [(each.path.name, each.grade) for each in fitted],
    )
    checkpoint = folder / f"{part}-{sha256(repr(subject).encode()).hexdigest()[:8]}.pt"
    training = Training(course, part, checkpoint, recipe.seed)
    if course.augmentation == "camera":
        samples: Augmented | Published = Augmented(fitted, marked, course, recipe.seed)
    else:
        samples = Published(fitted, course, recipe.seed)
    training.run(
        samples,
        _split(examples, "val"),
        advance=lambda seen, length: advance(part, seen, length),
        checked=partial(write_curves, folder / f"{part}-curves.html", part),
    )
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
    return bundle.changed(thresholds=calibrate.referral_thresholds(recipe, scored, thresholds))


def _screen(bundle: Bundle, examples: Sequence[Example], advance: Advance) -> list[Case]:
    cases: list[Case] = []
    for finding in Screener(bundle).screen([example.path for example in examples]):
        cases.append(Case(examples[len(cases)], finding))
        advance("measuring", len(cases), len(examples))
    return cases


def _split(examples: Sequence[Example], split: str) -> list[Example]:
    return [example for example in examples if example.split == split]
