"""From a visit's photographs to how soon the patient must be seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye


class Urgency(IntEnum):
    ROUTINE = 0
    FOLLOW_UP = 1
    REVIEW = 2
    """A grader looks, or the patient is photographed again."""
    REFERRAL = 3
    URGENT = 4
    IMMEDIATE = 5

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def words(self) -> str:
        return self.key.replace("_", "-").capitalize()

    @property
    def refers(self) -> bool:
        return self >= Urgency.REFERRAL


_OF_GRADE = {
    Grade.NONE: Urgency.ROUTINE,
    Grade.MILD: Urgency.FOLLOW_UP,
    Grade.MODERATE: Urgency.REFERRAL,
    Grade.SEVERE: Urgency.URGENT,
    Grade.PROLIFERATIVE: Urgency.IMMEDIATE,
}


@dataclass(frozen=True, kw_only=True)
class Photograph:
    eye: Eye | None
    outcome: Outcome
    grade: Grade | None = None
    unsure: bool = False

    @property
    def gradable(self) -> bool:
        return self.outcome is Outcome.GRADED


@dataclass(frozen=True, kw_only=True)
class Assessment:
    urgency: Urgency
    possible: bool = False
    """The urgency rests only on photographs too poor to trust."""
    reasons: tuple[str, ...] = ()
    """Why a grader should look."""

    @property
    def words(self) -> str:
        return f"Possible {self.urgency.words.lower()}" if self.possible else self.urgency.words

    def raised(self, urgency: Urgency, reason: str) -> "Assessment":
        """To an urgency that the photographs alone do not give, so a grader is told why."""
        return Assessment(urgency=urgency, reasons=(*self.reasons, reason))


def assess(
    photographs: Sequence[Photograph],
    *,
    both_eyes: bool,
    doubts: Sequence[str] = (),
    excused: Sequence[Eye | None] = (),
) -> Assessment:
    """The worse eye decides. Poor quality blocks an all-clear, but never lowers urgency."""
    seen = worst(photographs)
    trusted = worst([photograph for photograph in photographs if photograph.gradable])
    reasons = [*_unseen_eyes(photographs, both_eyes, excused), *doubts]
    if not seen.refers and any(photograph.unsure for photograph in counted(photographs)):
        reasons.append("The model is unsure: a photograph scored just under the referral level.")
    urgency = max(seen, Urgency.REVIEW) if reasons else seen
    return Assessment(urgency=urgency, possible=urgency == seen > trusted, reasons=tuple(reasons))


def worst(photographs: Sequence[Photograph]) -> Urgency:
    grades = [photograph.grade for photograph in photographs if photograph.grade is not None]
    return _OF_GRADE[max(grades, default=Grade.NONE)]


def counted(photographs: Sequence[Photograph]) -> list[Photograph]:
    """A poor photograph is no reason for review when that eye also has a good one."""
    seen = {photograph.eye for photograph in photographs if photograph.gradable}
    return [each for each in photographs if each.gradable or each.eye not in seen]


def _unseen_eyes(
    photographs: Sequence[Photograph], both_eyes: bool, excused: Sequence[Eye | None]
) -> list[str]:
    seen = {photograph.eye for photograph in photographs if photograph.gradable}
    tried = {photograph.eye for photograph in photographs}
    if not both_eyes:
        return [] if seen and seen == tried else ["The photograph is too poor to clear."]
    reasons = []
    for eye in (each for each in Eye if each not in excused):
        if eye not in tried and None in seen:
            reasons.append(f"No photograph is marked as the {eye} eye.")
        elif eye not in tried and None not in tried:
            reasons.append(f"The {eye} eye has no photograph.")
        elif eye not in seen:
            reasons.append(f"The {eye} eye has no photograph good enough to grade.")
    return reasons
