"""What screening one file finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye, Header

OUTLINE_SCALE = 1000


class LesionKind(StrEnum):
    MICROANEURYSM = "microaneurysm"
    HAEMORRHAGE = "haemorrhage"
    HARD_EXUDATE = "hard_exudate"
    SOFT_EXUDATE = "soft_exudate"
    """A cotton-wool spot."""

    @property
    def words(self) -> str:
        return self.replace("_", " ")


@dataclass(frozen=True, kw_only=True)
class Lesion:
    kind: LesionKind
    box: tuple[int, int, int, int]
    """Left, top, right and bottom, in the upright original's pixels."""
    outline: tuple[int, ...]
    """x, y, x, y and so on, in thousandths of the preview's width and height."""


@dataclass(frozen=True, kw_only=True)
class Scores:
    grade: Grade
    probabilities: tuple[float, ...]
    unsure: bool
    ungradable_probability: float
    not_fundus_probability: float
    oedema_probability: float | None = None
    """Like the five below, None from a model that does not assess it."""
    oedema: bool | None = None
    other_disease_probability: float | None = None
    other_disease: bool | None = None
    macula_seen: bool | None = None
    lesions: tuple[Lesion, ...] | None = None
    eye_seen: Eye | None = None
    """None unless the picture shows it plainly."""
    disc: tuple[int, int] | None = None
    fovea: tuple[int, int] | None = None
    """In the upright original's pixels, where they are in view."""

    @property
    def referable_probability(self) -> float:
        return min(1.0, sum(self.probabilities[Grade.MODERATE :]))


@dataclass(frozen=True, kw_only=True)
class Result:
    """One model's answer for one photograph."""

    digest: str
    model: str
    scores: Scores
    preview: bytes
    heatmap: bytes
    peak: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class Finding:
    outcome: Outcome
    reason: str = ""
    header: Header = field(default_factory=Header)
    result: Result | None = None
    may_pass: bool = False
    """The failure is the system's, so the file is worth trying again even if it has not changed."""
    colour: bool = False
    """It is refused, although it may be a colour photograph of an eye."""
    corrected: bool = False
    """Its header misstates its pixels, which an earlier version may have believed."""
    frame: int | None = None
    """The page or frame, counted from 1, in a file of several photographs."""
    frames: tuple["Finding", ...] = ()
    """Every photograph of such a file. The finding that holds them repeats the worst."""

    @property
    def photographs(self) -> tuple["Finding", ...]:
        return self.frames or (self,)

    @property
    def graded(self) -> Result | None:
        """The result, when the picture is of a retina and its grade means something."""
        return None if self.outcome is Outcome.NOT_FUNDUS else self.result


def of_file(photographs: Sequence[Finding]) -> Finding:
    """Where a file needs one answer, its worst photograph gives it."""
    if len(photographs) == 1:
        return photographs[0]
    return replace(max(photographs, key=_severity), frames=tuple(photographs))


def _severity(finding: Finding) -> tuple[float, ...]:
    if not (result := finding.graded):
        return (-1,)
    scores = result.scores
    grade = max(scores.grade, Grade.MODERATE if scores.oedema else Grade.NONE)
    doubt = scores.unsure or bool(scores.other_disease)
    return grade.referable, grade.referable or doubt, grade, scores.referable_probability


CRASHED = Finding(outcome=Outcome.UNREADABLE, reason="it crashed or hung the decoder")
