"""A recipe is data: which networks to train, and how."""

import tomllib
from importlib.resources import files
from pathlib import Path

from pydantic import Field, ValidationError

from drcore.errors import Problem, explain
from drcore.model.architecture import Architecture, Record

_BUILT_IN = Path(str(files("drcore.training") / "recipes"))


class HoldOut(Record):
    """Keeps one source unseen for the first samples, to measure the model on a new camera."""

    source: str
    samples: int = Field(gt=0)


class Course(Record):
    """How one network is trained."""

    architecture: Architecture
    imagenet: bool = True
    samples: int = Field(gt=0)
    batch: int = Field(default=16, ge=2, multiple_of=2)
    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    decay_share: float = Field(default=0.5, gt=0, le=1)
    """The last share of the samples, over which the learning rate falls to zero."""
    average_over: int = Field(default=500, ge=1)
    """Steps in the moving average of the weights, which is what is kept."""
    frozen: tuple[str, ...] = ()
    """Backbone modules that keep their ImageNet weights."""
    balance: float = Field(default=0.65, ge=0, le=1)
    """Each source-and-label group is drawn by its size to this power."""
    lesion_share: float = Field(default=0, ge=0, le=1)
    """The share of samples that carry marked lesions."""
    pairs_from: int | None = Field(default=None, ge=0, multiple_of=2)
    """From this sample on, each picture is shown twice, differently, and the answers must agree."""
    hold_out: HoldOut | None = None
    check_every: int = Field(default=16000, gt=0)
    """Samples between measurements on the val split."""


class Recipe(Record):
    name: str
    seed: int = 0
    terms: str = ""
    """Who may use a model trained this way; it goes on the card."""
    sensitivity: float = Field(default=0.95, gt=0, le=1)
    """The share of referable val photographs that the referral threshold must catch."""
    review_sensitivity: float = Field(default=0.97, gt=0, le=1)
    """The share that referral and the unsure band under it must catch together."""
    screening_size: int | None = Field(default=None, ge=32, le=2048, multiple_of=32)
    """The grader's input side in the bundle, where that differs from its side in training."""
    grader: Course
    gate: Course | None = None
    """Without one, the bundle carries the default bundle's gate."""


def load_recipe(name: str) -> Recipe:
    """A built-in recipe by name, or a TOML file."""
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.toml"))}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise Problem(f"{name} is neither a recipe file nor one of: {', '.join(built_in)}.")
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        raise Problem(f"The recipe {name} is wrong: {explain(error)}.") from error
    except ValueError as error:
        raise Problem(f"The recipe {name} is not TOML in UTF-8: {error}.") from error
