"""A grader's signed reading of a visit, and the urgency that follows from it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye
from drcore.clinical.policy import Assessment, Photograph, Urgency, assess, worst

REOPENED = "The photographs have changed since a grader signed this visit."


class Quality(StrEnum):
    GRADABLE = "gradable"
    UNGRADABLE = "ungradable"
    IMPOSSIBLE = "impossible"
    """The eye cannot be photographed, so nobody should be asked to try again."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    eye: Eye | None
    quality: Quality
    grade: Grade | None = None
    oedema: bool = False

    @property
    def urgency(self) -> Urgency:
        return max(worst([self.photograph]), Urgency.REFERRAL if self.oedema else Urgency.ROUTINE)

    @property
    def photograph(self) -> Photograph:
        outcome = Outcome.GRADED if self.quality is Quality.GRADABLE else Outcome.UNGRADABLE
        return Photograph(eye=self.eye, outcome=outcome, grade=self.grade)


@dataclass(frozen=True, kw_only=True)
class Signoff:
    grader: str
    signed_on: date
    readings: tuple[Reading, ...]
    other_finding: str = ""
    refer: bool = False
    """For the other finding."""
    reason: str = ""
    proposed: tuple[Reading, ...] = ()
    """The model's answer at the time."""
    seen: tuple[str, ...] = ()
    """The keys of the photographs that the grader was shown."""
    doubts: tuple[str, ...] = ()
    """The doubts about identity that the grader was shown."""

    @property
    def refers(self) -> bool:
        return self.refer or any(reading.oedema for reading in self.readings)

    def of_eye(self, eye: Eye | None) -> Reading | None:
        return next((reading for reading in self.readings if reading.eye == eye), None)


def proposed_reading(eye: Eye | None, photographs: Sequence[Photograph]) -> Reading:
    mine = [each for each in photographs if each.eye == eye]
    gradable = any(each.gradable for each in mine)
    grade = max((each.grade for each in mine if each.grade is not None), default=None)
    quality = Quality.GRADABLE if gradable else Quality.UNGRADABLE
    return Reading(eye=eye, quality=quality, grade=grade if gradable else grade or None)


def assess_signed(
    signoff: Signoff,
    unseen: Sequence[Photograph],
    *,
    both_eyes: bool,
    changed: bool,
    doubts: Collection[str],
) -> Assessment:
    """The signed grades replace the model's. Photographs that came later can only add to them."""
    possible = [each for each in signoff.readings if each.quality is not Quality.IMPOSSIBLE]
    excused = [each.eye for each in signoff.readings if each not in possible] if possible else []
    fresh = [*[REOPENED] * changed, *(each for each in doubts if each not in signoff.doubts)]
    photographs = [*(reading.photograph for reading in possible), *unseen]
    assessment = assess(photographs, both_eyes=both_eyes, doubts=fresh, excused=excused)
    if signoff.refers and assessment.urgency <= Urgency.REFERRAL:
        return replace(assessment, urgency=Urgency.REFERRAL, possible=False)
    return assessment
