"""From a recipe and labelled photographs to a finished bundle."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from drcore.errors import Problem
from drcore.evaluation.labels import Example
from drcore.evaluation.page import write_curves
from drcore.model.bundle import HASH_START, Bundle, Part
from drcore.training.bundling import results_on, with_gate, with_grader
from drcore.training.data import Advance, Data, write_splits
from drcore.training.loop import Training
from drcore.training.published import Published
from drcore.training.recipe import Course, Recipe, starting_bundle
from drcore.training.samples import Augmented


def train(recipe: Recipe, data: Data, folder: Path, advance: Advance) -> Bundle:
    """Resumes from the checkpoints under `folder`, and writes the bundle beside them."""
    if data.marked and not recipe.grader.lesion_share:
        raise Problem(f"The recipe {recipe.name} has no lesion_share, so it cannot use --lesions.")
    if not data.others:
        recipe = recipe.model_copy(update={"gate": None})
    elif not recipe.gate:
        raise Problem(f"The recipe {recipe.name} trains no gate, so it cannot use --not-fundus.")
    write_splits(data, folder / "splits.csv")
    start = starting_bundle(recipe.grader.start)
    grader = _fit(recipe, "grader", recipe.grader, data.photographs, data.marked, folder, advance)
    gate = None
    if recipe.gate:
        gate = _fit(recipe, "gate", recipe.gate, data.for_gate(), [], folder, advance)
    fitted, val = (_split(data.photographs, split) for split in ("train", "val"))
    results = {"start": results_on(start, val, advance)} if start else {}
    with TemporaryDirectory() as scratch:
        finish = partial(
            with_grader, with_gate(recipe, gate, start, Path(scratch)), recipe, advance
        )
        source = recipe.grader.hold_out and recipe.grader.hold_out.source
        unseen = [each for each in fitted + val if each.source == source]
        others = [each for each in val if each.source != source]
        if unseen and others and (early := grader.before_hold_out_ended()):
            results["unseen_camera"] = results_on(finish(early, others), unseen, advance)
        bundle = finish(grader.kept, val)
        results["val"] = results_on(bundle, val, advance)
        training = {
            "recipe": recipe.model_dump(mode="json"),
            "photographs": dict(Counter(each.source for each in fitted)),
            "grader": grader.history,
            "gate": gate.history if gate else [],
        }
        seen = {each.digest[:HASH_START] for each in fitted}
        seen.update(start.card.trained_on.split() if start else ())
        facts = {"training": training, "results": results, "trained_on": " ".join(sorted(seen))}
        return bundle.changed(**facts).copied_to(folder / "bundle")


def _fit(
    recipe: Recipe,
    part: Part,
    course: Course,
    examples: Sequence[Example],
    marked: Sequence[Path],
    folder: Path,
    advance: Advance,
) -> Training:
    fitted, val = _split(examples, "train"), _split(examples, "val")
    checkpoint = folder / _checkpoint(part, course, recipe.seed, fitted + val, marked)
    training = Training(course, part, checkpoint, recipe.seed)
    if course.augmentation == "camera":
        samples: Augmented | Published = Augmented(fitted, marked, course, recipe.seed)
    else:
        samples = Published(fitted, course, recipe.seed)
    training.run(
        samples,
        val,
        advance=lambda seen, length: advance(f"Training the {part}", seen, length),
        checked=partial(write_curves, folder / f"{part}-curves.html", part),
    )
    return training


def _checkpoint(
    part: Part, course: Course, seed: int, examples: Sequence[Example], marked: Sequence[Path]
) -> str:
    """Named for all that it depends on but its length, so that only the same run resumes it."""
    start = starting_bundle(course.start)
    subject = (
        course.model_dump_json(exclude={"samples", "epochs"}),
        seed,
        start and start.version,
        [replace(each, path=Path(each.path.name)) for each in examples],
        [path.name for path in marked],
    )
    return f"{part}-{sha256(repr(subject).encode()).hexdigest()[:8]}.pt"


def _split(examples: Sequence[Example], split: str) -> list[Example]:
    return [example for example in examples if example.split == split]
