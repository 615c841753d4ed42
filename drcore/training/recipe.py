"""A recipe is data: which networks to train, and how."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, ValidationError, model_validator

from drcore.errors import JobError, explain
from drcore.model.architecture import Architecture, Record
from drcore.model.bundle import NAME, Bundle, LesionEvidence, SecondLook, Thresholds, open_bundle

_BUILT_IN = Path(str(files("drcore.training") / "recipes"))
_FOR_CAMERA = {
    "balance",
    "hold_out",
    "lesion_share",
    "pairs_from",
    "smaller_size",
    "source_weights",
}


class HoldOut(Record):
    """Keeps one source unseen for the first samples, to measure the model on a new camera."""

    source: str
    samples: int = Field(gt=0)


class Stage(Record):
    """How one network is trained."""

    architecture: Architecture
    start: str = "imagenet"
    """`imagenet`, `scratch`, a file of the backbone's weights, `default`, or a bundle's folder.
    A bundle also gives the architecture."""
    samples: int | None = Field(default=None, gt=0)
    epochs: int | None = Field(default=None, gt=0)
    """The length, in passes over the training set, where `samples` is not given."""
    batch: int = Field(default=16, ge=2, multiple_of=2)
    augmentation: Literal["camera", "flip_and_turn", "altered_copies"] = "camera"
    """Balanced draws as other cameras would see them; the first paper's; or the second's."""
    smote: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt, PositiveInt] | None = None
    """Blends are added until the grades stand in these ratios. For the papers' augmentations."""
    class_weights: bool = False
    """Weighs a softmax grader's loss by the inverse of each grade's frequency."""
    learning_rate: float = Field(gt=0)
    backbone_rate: float = Field(default=1, gt=0, le=1)
    """The backbone's share of the learning rate. A large one forgets ImageNet at the full rate."""
    weight_decay: float = Field(default=0.05, ge=0)
    """The optimiser is AdamW, which at 0 is Adam."""
    warm_up: int = Field(default=100, ge=1)
    """Steps over which the learning rate rises."""
    decay_share: float = Field(default=0.5, ge=0, le=1)
    """The last share of the samples, over which the learning rate falls to zero."""
    clip: float = Field(default=2, gt=0)
    """The largest norm of a step's gradient."""
    average_over: int = Field(default=500, ge=1)
    """Steps in the moving average of the weights, which is what is kept."""
    best_after: int | None = Field(default=None, ge=0)
    """Keeps the weights with the best val accuracy after this many checks, and not the last."""
    freeze_slow_kernels: bool = False
    """On a CPU, wide and strided depthwise kernels stay as they start: they slow each step most."""
    frozen: tuple[str, ...] = ()
    """Backbone modules that stay as they start."""
    balance: float = Field(default=0.65, ge=0, le=1)
    """Each source-and-label group is drawn by its size to this power."""
    source_weights: dict[str, PositiveFloat] = Field(default_factory=dict)
    """Multiplies how often a source is drawn."""
    smaller_size: int | None = Field(default=None, ge=32, multiple_of=32)
    """Every other batch has this side, so that the network can screen at either."""
    lesion_share: float = Field(default=0, ge=0, le=1)
    """The share of samples that carry marked lesions."""
    loose_sources: tuple[str, ...] = ()
    """Sources of masks whose outlines are too loose to learn from."""
    located_share: float = Field(default=0, ge=0, le=1)
    """The share of a gate's samples that are drawn from photographs with a known disc and fovea."""
    pairs_from: int | None = Field(default=None, ge=0, multiple_of=2)
    """From this sample on, each picture is shown twice, differently, and the answers must agree."""
    hold_out: HoldOut | None = None
    check_every: int | None = Field(default=None, gt=0)
    """Samples between measurements on the val split. Without it, an epoch."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        output, camera = self.architecture.output, self.augmentation == "camera"
        if (self.samples is None) == (self.epochs is None):
            raise ValueError("give either samples or epochs")
        if self.lesion_share and output != "ordinal":
            raise ValueError("lesion_share needs ordinal output")
        if self.class_weights and output != "softmax":
            raise ValueError("class_weights needs softmax output")
        if camera and (self.smote or self.class_weights or self.architecture.whole_frame):
            raise ValueError("smote, class_weights and whole_frame need a paper's augmentation")
        if not camera and (extras := self.model_fields_set & _FOR_CAMERA):
            raise ValueError(f"{min(extras)} needs camera augmentation")
        if not camera and self.architecture.normalisation not in ("plain", "clahe"):
            raise ValueError("the papers' augmentations need plain or clahe normalisation")
        return self


class Recipe(Record):
    name: str = Field(pattern=NAME)
    seed: int = 0
    terms: str = ""
    """Who may use a model trained this way; it goes on the card. Without it, the terms are those
    of the bundle that lends its gate."""
    sensitivity: float = Field(default=0.95, gt=0, le=1)
    """The share of referable val photographs that the referral threshold must catch."""
    review_sensitivity: float = Field(default=0.97, gt=0, le=1)
    """The share that referral and the unsure band under it must catch together."""
    prevalence: float | None = Field(default=None, gt=0, lt=1)
    """The share of referable photographs that the probability assumes. Without it, val's own."""
    screening_size: int | None = Field(default=None, ge=32, le=2048, multiple_of=32)
    """The grader's input side in the bundle, where that differs from its side in training."""
    lesion_evidence: LesionEvidence | None = None
    second_look: SecondLook | None = None
    """Without these two, those of the starting bundle, if there is one."""
    thresholds: Thresholds | None = None
    """Those that val does not choose. Without them, the starting or the default bundle's."""
    teacher: Stage | None = None
    """A larger network, trained first and not kept, whose answers the next stage learns from."""
    first_stage: Stage | None = None
    """Trains the grader before `grader` does, which carries on from it."""
    grader: Stage
    locator: Stage | None = None
    """Trains the gate before `gate` does, and finds the discs and foveas that lack labels."""
    gate: Stage | None = None
    outliner: Stage | None = None
    """Without a gate or an outliner, the bundle carries the starting or the default bundle's."""

    @model_validator(mode="after")
    def _teacher_fits(self) -> Self:
        for stage in (self.teacher, self.first_stage or self.grader) if self.teacher else ():
            if (stage.augmentation, stage.architecture.output) != ("camera", "ordinal"):
                raise ValueError("teaching needs camera augmentation and ordinal output")
        return self

    @model_validator(mode="after")
    def _stages_fit(self) -> Self:
        if self.outliner and self.outliner.architecture.output != "lesions":
            raise ValueError("the outliner needs lesions output")
        if (
            self.lesion_evidence or self.second_look
        ) and self.grader.architecture.output != "ordinal":
            raise ValueError("lesion_evidence and second_look need ordinal output")
        if self.locator and not (self.gate and self.gate.architecture.maps):
            raise ValueError("a locator needs a gate with maps")
        for earlier, later in ((self.first_stage, self.grader), (self.locator, self.gate)):
            if earlier and later and not later.architecture.extends(earlier.architecture):
                raise ValueError("a later stage may change only the size, and add extras")
        return self


def starting_bundle(start: str) -> Bundle | None:
    if start == "default":
        return open_bundle()
    if start in ("imagenet", "scratch") or Path(start).is_file():
        return None
    if not Path(start).is_dir():
        raise JobError(f"The start {start} is not imagenet, scratch, default, a file or a bundle.")
    return open_bundle(Path(start))


def load_recipe(name: str, *, start: str | None = None, epochs: int | None = None) -> Recipe:
    """A built-in recipe by name, or a TOML file. `start` and `epochs` replace the grader's."""
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.toml"))}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise JobError(f"{name} is neither a recipe file nor one of: {', '.join(built_in)}.")
    try:
        facts = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise JobError(f"The recipe {name} is not TOML in UTF-8: {error}.") from error
    if isinstance(grader := facts.get("grader"), dict):
        _override(facts, grader, start, epochs)
    if isinstance(locator := facts.get("locator"), dict) and isinstance(facts.get("gate"), dict):
        locator.setdefault("architecture", facts["gate"].get("architecture"))
    try:
        return Recipe.model_validate(facts)
    except ValidationError as error:
        raise JobError(f"The recipe {name} is wrong: {explain(error)}.") from error


def _override(
    facts: dict[str, Any], grader: dict[str, Any], start: str | None, epochs: int | None
) -> None:
    bundle = starting_bundle(start or str(grader.get("start", "imagenet")))
    if epochs:
        grader |= {"epochs": epochs, "samples": None}
    if epochs or bundle:
        facts.pop("first_stage", None)  # a bundle stands for it, and epochs are the whole length
    if start and isinstance(first := facts.get("first_stage", grader), dict):
        first["start"] = start
    if start and start != "imagenet":
        facts.pop("teacher", None)  # it would need the download that another start avoids
    if bundle:
        trained = bundle.card.grader
        try:
            wanted = Architecture.model_validate(grader.get("architecture"))
        except ValidationError:
            wanted = trained
        grader["architecture"] = wanted if wanted.extends(trained) else trained
