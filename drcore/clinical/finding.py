"""What screening one file finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Header


@dataclass(frozen=True, kw_only=True)
class Scores:
    grade: Grade
    probabilities: tuple[float, ...]
    unsure: bool
    ungradable_probability: float
    not_fundus_probability: float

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


def _severity(finding: Finding) -> tuple[int, float]:
    result = finding.graded
    return (result.scores.grade, result.scores.referable_probability) if result else (-1, 0)


CRASHED = Finding(outcome=Outcome.UNREADABLE, reason="it crashed or hung the decoder")
