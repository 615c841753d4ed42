"""From a recipe and labelled photographs to a finished bundle."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from drcore.errors import JobError
from drcore.evaluation.labels import Example
from drcore.evaluation.page import write_curves
from drcore.model.bundle import HASH_START, Bundle, Part
from drcore.training.bundling import results_on, with_grader, without_grader
from drcore.training.data import Advance, Data, write_splits
from drcore.training.distillation import TeacherOutputs
from drcore.training.gate_samples import GateSamples
from drcore.training.landmarks import with_landmarks
from drcore.training.lesions import BITS
from drcore.training.loop import Training
from drcore.training.outliner_samples import OutlinerSamples
from drcore.training.published import Published
from drcore.training.recipe import Recipe, Stage, starting_bundle
from drcore.training.samples import GraderSamples, Samples, unlabelled
from drcore.training.teacher import write_teacher_outputs

_Role = Literal["teacher", "first-stage", "grader", "locator", "gate", "outliner"]
_PARTS: dict[_Role, Part] = {"locator": "gate", "gate": "gate", "outliner": "outliner"}


def train(recipe: Recipe, data: Data, folder: Path, advance: Advance) -> Bundle:
    """Resumes from the checkpoints under `folder`, and writes the bundle beside them."""
    recipe = _for_data(recipe, data)
    write_splits(data, folder / "splits.csv")
    run, start = _Run(recipe.seed, folder, advance), starting_bundle(recipe.grader.start)
    first, grader = _train_grader(run, recipe, data)
    others: dict[Part, Training] = {}
    if recipe.gate:
        others["gate"] = _train_gate(run, recipe.locator, recipe.gate, data)
    if recipe.outliner:
        others["outliner"] = run.fit("outliner", recipe.outliner, data.photographs, data.marked)
    fitted = _split(data.photographs, "train")
    graded = [each for each in data.photographs if each.grade is not None]
    val = _split(graded, "val")
    results = {"start": results_on(start, val, advance)} if start else {}
    with TemporaryDirectory() as scratch:
        trained = {part: training.kept for part, training in others.items()}
        rest = without_grader(recipe, trained, start, Path(scratch))
        finish = partial(with_grader, rest, recipe, advance)
        source = first.stage.hold_out and first.stage.hold_out.source
        unseen = [each for each in graded if each.source == source and each.split != "test"]
        seen_val = [each for each in val if each.source != source]
        if unseen and seen_val and (early := first.before_hold_out_ended()):
            results["unseen_camera"] = results_on(finish(early, seen_val), unseen, advance)
        bundle = finish(grader.kept, val)
        results["val"] = results_on(bundle, val, advance)
        training = {
            "recipe": recipe.model_dump(mode="json"),
            "photographs": dict(Counter(each.source for each in fitted)),
            "grader": grader.history,
        } | {part: training.history for part, training in others.items()}
        seen = {each.digest[:HASH_START] for each in fitted}
        seen.update(start.card.trained_on.split() if start else ())
        facts = {"training": training, "results": results, "trained_on": " ".join(sorted(seen))}
        return bundle.changed(**facts).copied_to(folder / "bundle")


def _for_data(recipe: Recipe, data: Data) -> Recipe:
    """Without the networks and outputs that have nothing to learn from, so none is untrained."""
    if data.marked and not (recipe.grader.lesion_share or recipe.outliner):
        raise JobError(f"The recipe {recipe.name} has no lesion_share, so it cannot use --lesions.")
    if data.others and not recipe.gate:
        raise JobError(f"The recipe {recipe.name} trains no gate, so it cannot use --not-fundus.")
    fitted, changes = _split(data.photographs, "train"), dict[str, Stage | None]()
    if not data.others:
        changes |= {"locator": None, "gate": None}
    elif recipe.gate and recipe.gate.architecture.maps and not any(each.fovea for each in fitted):
        raise JobError(
            "The gate learns where the disc and the fovea are, so some train rows need disc_x, "
            "disc_y, fovea_x and fovea_y. Leave out --not-fundus to keep the default gate."
        )
    if recipe.outliner:
        marked = _marked_for(recipe.outliner, data.marked)
        drawn = {kind for each in marked for kind, bit in BITS.items() if each.marked & bit}
        if not (drawn >= set(recipe.outliner.architecture.maps) and _split(data.marked, "val")):
            changes["outliner"] = None
    architecture, start = recipe.grader.architecture, starting_bundle(recipe.grader.start)
    lacking = {architecture.logits[at] for at in unlabelled(fitted, architecture)}
    lacking -= set(start.card.grader.extras if start else ())
    extras = tuple(name for name in architecture.extras if name not in lacking)
    architecture = architecture.model_copy(update={"extras": extras})
    changes["grader"] = recipe.grader.model_copy(update={"architecture": architecture})
    return recipe.model_copy(update=changes)


@dataclass(frozen=True)
class _Run:
    seed: int
    folder: Path
    advance: Advance

    def fit(
        self,
        role: _Role,
        stage: Stage,
        examples: Sequence[Example],
        marked: Sequence[Example] = (),
        *,
        teacher: TeacherOutputs | None = None,
        earlier: Training | None = None,
    ) -> Training:
        part, start = _PARTS.get(role, "grader"), starting_bundle(stage.start)
        if stage.augmentation != "camera":  # the papers learn from grades alone
            examples = [each for each in examples if each.grade is not None]
        fitted, val = _split(examples, "train"), _split(examples, "val")
        # Named for all that it depends on but its length, so that only the same run resumes it.
        mark = _mark(
            [*fitted, *val, *marked],
            stage.model_dump_json(exclude={"samples", "epochs"}),
            self.seed,
            start and start.version,
            teacher and teacher.path.name,
            earlier and (earlier.checkpoint.name, earlier.step),
        )
        # A stage that carries on must not repeat the draws of the one before.
        checkpoint, seed = self.folder / f"{role}-{mark}.pt", self.seed + bool(earlier or start)
        training = Training(stage, part, checkpoint, seed, earlier.kept if earlier else None)
        crops, masks = training.crops, _marked_for(stage, marked)
        samples: Samples
        if part == "outliner":
            samples, val = OutlinerSamples(fitted, masks, stage, seed, crops), _split(marked, "val")
        elif part == "gate":
            samples = GateSamples(fitted, stage, seed, crops)
        elif stage.augmentation == "camera":
            samples = GraderSamples(fitted, masks, stage, seed, crops, teacher)
        else:
            samples = Published(fitted, stage, seed, crops)
        training.run(
            samples,
            val,
            advance=partial(self.advance, f"Training the {role.replace('-', ' ')}"),
            checked=partial(write_curves, self.folder / f"{role}-curves.html", role),
        )
        return training


def _train_grader(run: _Run, recipe: Recipe, data: Data) -> tuple[Training, Training]:
    """Its first stage and its last, which may be the same one."""
    stage, outputs = recipe.first_stage or recipe.grader, None
    if recipe.teacher:
        fitted, val = (_split(data.photographs, split) for split in ("train", "val"))
        # A teacher that had seen the held-out source would flatter the result on it.
        source = stage.hold_out and stage.hold_out.source
        seen_early = [each for each in fitted if each.source != source] or fitted
        teacher = run.fit("teacher", recipe.teacher, seen_early + val, data.marked)
        outputs = _teacher_outputs(teacher, fitted, run.advance)
    role: _Role = "first-stage" if recipe.first_stage else "grader"
    first = run.fit(role, stage, data.photographs, data.marked, teacher=outputs)
    if not recipe.first_stage:
        return first, first
    return first, run.fit("grader", recipe.grader, data.photographs, data.marked, earlier=first)


def _train_gate(run: _Run, locator: Stage | None, gate: Stage, data: Data) -> Training:
    examples, earlier = data.for_gate(), None
    if locator:
        earlier = run.fit("locator", locator, examples)
        finding = partial(run.advance, "Finding discs and foveas")
        located = with_landmarks(earlier.kept, _split(examples, "train"), earlier.crops, finding)
        examples = [*located, *_split(examples, "val")]
    return run.fit("gate", gate, examples, earlier=earlier)


def _teacher_outputs(
    teacher: Training, examples: Sequence[Example], advance: Advance
) -> TeacherOutputs:
    mark = _mark(examples, teacher.checkpoint.name, teacher.step)
    path = teacher.checkpoint.with_name(f"teacher-outputs-{mark}.npy")
    if not path.exists():
        asking = partial(advance, "Asking the teacher")
        write_teacher_outputs(path, teacher.kept, examples, teacher.crops, asking)
    return TeacherOutputs(path, examples)


def _marked_for(stage: Stage, marked: Sequence[Example]) -> list[Example]:
    return [each for each in _split(marked, "train") if each.source not in stage.loose_sources]


def _mark(examples: Sequence[Example], *facts: object) -> str:
    anywhere = [replace(each, path=Path(each.path.name)) for each in examples]
    return sha256(repr((anywhere, facts)).encode()).hexdigest()[:8]


def _split(examples: Sequence[Example], split: str) -> list[Example]:
    return [example for example in examples if example.split == split]
