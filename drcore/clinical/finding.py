"""What screening one file finds."""

from dataclasses import dataclass, field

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

    @property
    def graded(self) -> Result | None:
        """The result, when the picture is of a retina and its grade means something."""
        return None if self.outcome is Outcome.NOT_FUNDUS else self.result


CRASHED = Finding(outcome=Outcome.UNREADABLE, reason="it crashed or hung the decoder")
