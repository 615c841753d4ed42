"""From a visit's photographs to how soon the patient must be seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

from drcore.clinical.finding import Finding, Scores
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
    oedema: bool = False
    other_disease: bool = False
    macula_missing: bool = False
    eye_seen: Eye | None = None
    """The side that the picture itself shows."""
    eye_supplied: bool = False
    """The file names no eye, so `eye` is the one seen."""

    @property
    def named_eye(self) -> Eye | None:
        return None if self.eye_supplied else self.eye

    @property
    def gradable(self) -> bool:
        return self.outcome is Outcome.GRADED

    @property
    def shows_macula(self) -> bool:
        """Well enough to clear the eye."""
        return self.gradable and not self.macula_missing

    @property
    def urgency(self) -> Urgency:
        of_grade = _OF_GRADE[self.grade or Grade.NONE]
        return max(of_grade, Urgency.REFERRAL) if self.oedema else of_grade

    def scored(self, scores: Scores | None) -> Self:
        """With what a model found. What it did not assess changes nothing."""
        if not scores:
            return self
        return replace(
            self,
            eye=self.eye or scores.eye_seen,
            grade=scores.grade,
            unsure=scores.unsure,
            oedema=bool(scores.oedema),
            other_disease=bool(scores.other_disease),
            macula_missing=scores.macula_seen is False,
            eye_seen=scores.eye_seen,
            eye_supplied=bool(scores.eye_seen and not self.eye),
        )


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
    reasons += [*_doubts_about_sides(photographs, excused), *_other_diseases(photographs)]
    if not seen.refers and any(photograph.unsure for photograph in counted(photographs)):
        reasons.append("The model is unsure: a photograph scored just under the referral level.")
    urgency = max(seen, Urgency.REVIEW) if reasons else seen
    return Assessment(urgency=urgency, possible=urgency == seen > trusted, reasons=tuple(reasons))


def photograph_of(finding: Finding, eye: Eye | None = None) -> Photograph:
    result = finding.graded
    return Photograph(eye=eye, outcome=finding.outcome).scored(result.scores if result else None)


def worst(photographs: Sequence[Photograph]) -> Urgency:
    return max((photograph.urgency for photograph in photographs), default=Urgency.ROUTINE)


def counted(photographs: Sequence[Photograph]) -> list[Photograph]:
    """A poor photograph is no reason for review when that eye also has a good one."""
    seen = {photograph.eye for photograph in photographs if photograph.shows_macula}
    return [each for each in photographs if each.gradable or each.eye not in seen]


def _unseen_eyes(
    photographs: Sequence[Photograph], both_eyes: bool, excused: Sequence[Eye | None]
) -> list[str]:
    """An eye needs its macula in only one photograph, so a second view of the disc is no fault."""
    seen = {photograph.eye for photograph in photographs if photograph.shows_macula}
    partly = {photograph.eye for photograph in photographs if photograph.gradable}
    tried = {photograph.eye for photograph in photographs}
    if not both_eyes:
        if seen and seen == tried:
            return []
        poor = not partly or partly != tried
        return ["The photograph is too poor to clear." if poor else "The macula is not in view."]
    reasons = []
    for eye in (each for each in Eye if each not in excused and each not in seen):
        if eye not in tried and None in partly:
            reasons.append(f"No photograph is marked as the {eye} eye.")
        elif eye not in tried and None not in tried:
            reasons.append(f"The {eye} eye has no photograph.")
        elif eye in partly:
            reasons.append(f"No good photograph of the {eye} eye shows its macula.")
        else:
            reasons.append(f"The {eye} eye has no photograph good enough to grade.")
    return reasons


def _doubts_about_sides(
    photographs: Sequence[Photograph], excused: Sequence[Eye | None]
) -> list[str]:
    """Some cameras invert the picture, so two healthy eyes that are swapped raise no doubt."""
    sided = [each for each in photographs if each.eye and each.eye_seen]
    whole = [each for each in sided if each.shows_macula and each.eye not in excused]
    reasons = []
    if len({each.eye for each in whole}) > len(seen := {each.eye_seen for each in whole}):
        reasons.append(f"The photographs of both eyes look like a {seen.pop()} eye.")
    return reasons + [
        f"A photograph that needs referral is marked as the {eye} eye, but looks like the other."
        for eye in Eye
        if any(each.eye == eye != each.eye_seen and each.urgency.refers for each in sided)
    ]


def _other_diseases(photographs: Sequence[Photograph]) -> list[str]:
    flagged = {each.eye for each in counted(photographs) if each.other_disease}
    return [
        f"{f'The {eye} eye' if eye else 'A photograph'} may show something other than diabetic "
        "retinopathy. The model cannot say what."
        for eye in (*Eye, None)
        if eye in flagged
    ]
