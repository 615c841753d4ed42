"""A model is a bundle: a folder of weights, and a card that says how to use them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, ValidationError

from drcore.clinical.finding import LesionKind
from drcore.errors import JobError, explain
from drcore.model.architecture import Architecture, Record
from drcore.store.disk import atomic_file, write_text

DEFAULT_BUNDLE = Path(__file__).parent / "default"
CARD = "card.json"
NAME = r"^[\w.-]{1,60}$"
HASH_START = 8
Part = Literal["grader", "gate", "outliner"]
Probability = Annotated[float, Field(ge=0, le=1)]
# Under a half for grade 4, because seeing such an eye late costs far more than early.
_USUAL_GRADES = (0.5, 0.5, 0.5, 0.3)


class Calibration(Record):
    """An ordinal grader's logits are scaled and shifted, one for each of grade 1 to 4 or worse."""

    scale: tuple[float, float, float, float] = (1, 1, 1, 1)
    shift: tuple[float, float, float, float] = (0, 0, 0, 0)


class Thresholds(Record):
    grades: tuple[Probability, Probability, Probability, Probability] | None = None
    """For the probability of grade 1 to 4 or worse. With none, the likeliest grade is shown."""
    unsure: Probability = 1
    """A photograph that is not referred is unsure from this referable probability up."""
    unsure_of_severe: Probability = 1
    """It is also unsure from this probability of grade 3 or worse: a scarred eye may not bleed."""
    ungradable: Probability = 0.5
    not_fundus: Probability = 0.5
    oedema: Probability = 0.5
    other_disease: Probability = 0.5
    lesions: dict[LesionKind, Probability] = Field(default_factory=dict)
    """A lesion is outlined if its surest cell reaches this. A kind that is left out takes 0.5."""
    smallest_field: int = Field(default=0, ge=0)
    """A field of fewer pixels across cannot clear an eye."""

    def referring_from(self, refer: float) -> Self:
        """With another referral threshold. The unsure band keeps its width in proportion."""
        mild, before, *worse = self.grades or _USUAL_GRADES
        unsure = round(refer * min(1, self.unsure / before), 6) if before else refer
        return self.model_copy(update={"grades": (mild, refer, *worse), "unsure": unsure})


class LesionEvidence(Record):
    """The outliner sees finer detail than the grader, so its surest finds join the grader's logits.

    Each weight multiplies the logit of the surest lesion of its kind, held within `span`.
    """

    asked_from: Probability
    """The grader's own score for referral or oedema. Under it, and with no likely
    retinopathy, the outliner is not asked and each kind counts as absent."""
    haemorrhage: float = Field(ge=0)
    microaneurysm: float = Field(ge=0)
    """Both count towards referral. Drusen and scars, which mislead the grader, have neither."""
    hard_exudate: float = Field(ge=0)
    """Counts towards oedema, where it lies within a disc's width of the fovea."""
    span: tuple[float, float]


class SecondLook(Record):
    """A borderline photograph is graded again, larger and mirrored, and the logits are averaged."""

    size: int = Field(ge=32, le=2048, multiple_of=32)
    views: int = Field(ge=1, le=4)
    """At most. It stops as soon as the average is no longer borderline."""
    between: tuple[Probability, Probability]
    """The scores for referral, before calibration, that are borderline."""


class Card(Record):
    format: Literal[1, 2] = 1
    """Format 2 adds the outputs that each network names, the outliner and the second look."""
    name: str = Field(pattern=NAME)
    grader: Architecture
    gate: Architecture
    outliner: Architecture | None = None
    lesion_evidence: LesionEvidence | None = None
    second_look: SecondLook | None = None
    calibration: Calibration = Calibration()
    thresholds: Thresholds = Thresholds()
    files: dict[str, str]
    """The SHA-256 of each weights file."""
    terms: str = ""
    training: dict[str, JsonValue] = Field(default_factory=dict)
    results: dict[str, JsonValue] = Field(default_factory=dict)
    trained_on: str = ""
    """The start of each training photograph's hash, with spaces between."""

    @property
    def networks(self) -> dict[Part, Architecture]:
        both: dict[Part, Architecture] = {"grader": self.grader, "gate": self.gate}
        return {**both, "outliner": self.outliner} if self.outliner else both


@dataclass(frozen=True)
class Bundle:
    folder: Path
    card: Card

    @cached_property
    def version(self) -> str:
        """Changes with anything that could change a result, and with nothing else."""
        behaviour = self.card.model_dump_json(
            exclude={"terms", "training", "results", "trained_on"},
            exclude_defaults=True,  # so that a release's new option renames no older bundle
        )
        return f"{self.card.name}-{sha256(behaviour.encode()).hexdigest()[:8]}"

    def has_seen(self, digest: str) -> bool:
        return digest[:HASH_START] in self._trained_on

    @cached_property
    def _trained_on(self) -> set[str]:
        return set(self.card.trained_on.split())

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
        for part in self.card.networks:
            self.weights(part, "onnx")

    def copied_to(self, wanted: Path) -> "Bundle":
        """Under a numbered name if another bundle is there, which a site may be using."""
        names = (wanted.with_name(f"{wanted.name}-{n}") if n > 1 else wanted for n in count(1))
        folder = next(name for name in names if not (name / CARD).exists() or self._is_at(name))
        for name in self.card.files:
            with atomic_file(folder / Path(name).name) as file:
                file.write((self.folder / name).read_bytes())
        write_text(folder / CARD, self.card.model_dump_json(indent=2) + "\n")
        return open_bundle(folder)

    def _is_at(self, folder: Path) -> bool:
        with suppress(JobError):
            return open_bundle(folder).version == self.version
        return False

    @staticmethod
    def damaged(folder: Path, cause: str) -> JobError:
        return JobError(f"The model bundle {folder} cannot be used ({cause}); copy it again.")


def open_bundle(folder: Path | None = None) -> Bundle:
    folder = folder or DEFAULT_BUNDLE
    try:
        return Bundle(folder, Card.model_validate_json((folder / CARD).read_bytes()))
    except OSError as error:
        raise JobError(f"{folder} is not a model bundle ({CARD}: {error.strerror}).") from error
    except ValidationError as error:
        raise Bundle.damaged(folder, f"{CARD}: {explain(error)}") from error
