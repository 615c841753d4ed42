"""From a recipe and labelled photographs to a finished bundle."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from drcore.errors import JobError
from drcore.evaluation.labels import Example
from drcore.evaluation.page import write_curves
from drcore.model.bundle import HASH_START, Bundle, Part
from drcore.training.bundling import results_on, with_gate, with_grader
from drcore.training.data import Advance, Data, write_splits
from drcore.training.lessons import Lessons
from drcore.training.loop import Training
from drcore.training.published import Published
from drcore.training.recipe import Course, Recipe, starting_bundle
from drcore.training.samples import Augmented
from drcore.training.teacher import write_lessons


def train(recipe: Recipe, data: Data, folder: Path, advance: Advance) -> Bundle:
    """Resumes from the checkpoints under `folder`, and writes the bundle beside them."""
    if data.marked and not recipe.grader.lesion_share:
        raise JobError(f"The recipe {recipe.name} has no lesion_share, so it cannot use --lesions.")
    if not data.others:
        recipe = recipe.model_copy(update={"gate": None})
    elif not recipe.gate:
        raise JobError(f"The recipe {recipe.name} trains no gate, so it cannot use --not-fundus.")
    write_splits(data, folder / "splits.csv")
    start = starting_bundle(recipe.grader.start)
    fitted, val = (_split(data.photographs, split) for split in ("train", "val"))
    source = recipe.grader.hold_out and recipe.grader.hold_out.source
    fit = partial(_fit, recipe.seed, folder, advance)
    lessons = None
    if recipe.teacher:
        # A teacher that had seen the held-out source would flatter the result on it.
        seen_early = [each for each in fitted if each.source != source] or fitted
        teacher = fit("teacher", recipe.teacher, seen_early + val, data.marked)
        lessons = _lessons(teacher, fitted, advance)
    grader = fit("grader", recipe.grader, data.photographs, data.marked, lessons)
    gate = fit("gate", recipe.gate, data.for_gate()) if recipe.gate else None
    results = {"start": results_on(start, val, advance)} if start else {}
    with TemporaryDirectory() as scratch:
        finish = partial(
            with_grader, with_gate(recipe, gate, start, Path(scratch)), recipe, advance
        )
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
    seed: int,
    folder: Path,
    advance: Advance,
    role: Part | Literal["teacher"],
    course: Course,
    examples: Sequence[Example],
    marked: Sequence[Path] = (),
    lessons: Lessons | None = None,
) -> Training:
    fitted, val = _split(examples, "train"), _split(examples, "val")
    start = starting_bundle(course.start)
    # Named for all that it depends on but its length, so that only the same run resumes it.
    mark = _mark(
        fitted + val,
        course.model_dump_json(exclude={"samples", "epochs"}),
        seed,
        start and start.version,
        [path.name for path in marked],
        lessons and lessons.path.name,
    )
    part: Part = "gate" if role == "gate" else "grader"
    training = Training(course, part, folder / f"{role}-{mark}.pt", seed)
    if course.augmentation == "camera":
        samples: Augmented | Published = Augmented(fitted, marked, course, seed, lessons)
    else:
        samples = Published(fitted, course, seed)
    training.run(
        samples,
        val,
        advance=lambda seen, length: advance(f"Training the {role}", seen, length),
        checked=partial(write_curves, folder / f"{role}-curves.html", role),
    )
    return training


def _lessons(teacher: Training, examples: Sequence[Example], advance: Advance) -> Lessons:
    mark = _mark(examples, teacher.checkpoint.name, teacher.step)
    path = teacher.checkpoint.with_name(f"lessons-{mark}.npy")
    if not path.exists():
        write_lessons(path, teacher.kept, examples, partial(advance, "Asking the teacher"))
    return Lessons(path, examples)


def _mark(examples: Sequence[Example], *facts: object) -> str:
    anywhere = [replace(each, path=Path(each.path.name)) for each in examples]
    return sha256(repr((anywhere, facts)).encode()).hexdigest()[:8]


def _split(examples: Sequence[Example], split: str) -> list[Example]:
    return [example for example in examples if example.split == split]
