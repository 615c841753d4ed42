"""A model is a bundle: a folder of weights, and a card that says how to use them."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, ValidationError

from drcore.errors import Problem, explain
from drcore.model.architecture import Architecture, Record

DEFAULT_BUNDLE = Path(__file__).parent / "default"
CARD = "card.json"
NAME = r"^[\w.-]{1,60}$"
Part = Literal["grader", "gate"]
Probability = Annotated[float, Field(ge=0, le=1)]
# Under a half for grades 3 and 4, because seeing such an eye late costs more than early.
_USUAL_GRADES = (0.5, 0.5, 0.4, 0.4)


class Calibration(Record):
    """An ordinal grader's logits are scaled and shifted, one for each of grade 1 to 4 or worse."""

    scale: tuple[float, float, float, float] = (1, 1, 1, 1)
    shift: tuple[float, float, float, float] = (0, 0, 0, 0)


class Thresholds(Record):
    grades: tuple[Probability, Probability, Probability, Probability] | None = None
    """For the probability of grade 1 to 4 or worse. With none, the likeliest grade is shown."""
    unsure: Probability = 1
    """A photograph that is not referred is unsure from this referable probability up."""
    ungradable: Probability = 0.5
    not_fundus: Probability = 0.5

    def referring_from(self, refer: float) -> Self:
        """With another referral threshold. The unsure band keeps its width in proportion."""
        mild, before, *worse = self.grades or _USUAL_GRADES
        unsure = round(refer * min(1, self.unsure / before), 6) if before else refer
        return self.model_copy(update={"grades": (mild, refer, *worse), "unsure": unsure})


class Card(Record):
    format: Literal[1] = 1
    name: str = Field(pattern=NAME)
    grader: Architecture
    gate: Architecture
    calibration: Calibration = Calibration()
    thresholds: Thresholds = Thresholds()
    files: dict[str, str]
    """The SHA-256 of each weights file."""
    terms: str = ""
    training: dict[str, JsonValue] = Field(default_factory=dict)
    results: dict[str, JsonValue] = Field(default_factory=dict)


@dataclass(frozen=True)
class Bundle:
    folder: Path
    card: Card

    @cached_property
    def version(self) -> str:
        """Changes with anything that could change a result, and with nothing else."""
        behaviour = self.card.model_dump_json(exclude={"terms", "training", "results"})
        return f"{self.card.name}-{sha256(behaviour.encode()).hexdigest()[:8]}"

    def weights(self, part: Part, suffix: Literal["onnx", "safetensors"]) -> bytes:
        name = f"{part}.{suffix}"
        try:
            data = (self.folder / name).read_bytes()
        except OSError as error:
            raise self.damaged(self.folder, f"{name}: {error.strerror}") from error
        if sha256(data).hexdigest() != self.card.files.get(name):
            raise self.damaged(self.folder, f"{name} does not match its checksum on the card")
        return data

    def changed(self, **facts: object) -> "Bundle":
        return Bundle(self.folder, self.card.model_copy(update=facts))

    def verify(self) -> None:
        for part in ("grader", "gate"):
            self.weights(part, "onnx")

    def save_card(self) -> None:
        (self.folder / CARD).write_text(self.card.model_dump_json(indent=2) + "\n", "utf-8")

    def copied_to(self, folder: Path) -> "Bundle":
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name in self.card.files:
                (folder / Path(name).name).write_bytes((self.folder / name).read_bytes())
            Bundle(folder, self.card).save_card()
        except OSError as error:
            raise Problem(f"The bundle cannot be copied to {folder}: {error.strerror}.") from error
        return open_bundle(folder)

    @staticmethod
    def damaged(folder: Path, cause: str) -> Problem:
        return Problem(f"The model bundle {folder} cannot be used ({cause}); copy it again.")


def open_bundle(folder: Path | None = None) -> Bundle:
    folder = folder or DEFAULT_BUNDLE
    try:
        return Bundle(folder, Card.model_validate_json((folder / CARD).read_bytes()))
    except OSError as error:
        raise Problem(f"{folder} is not a model bundle ({CARD}: {error.strerror}).") from error
    except ValidationError as error:
        raise Bundle.damaged(folder, f"{CARD}: {explain(error)}") from error
