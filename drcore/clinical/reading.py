"""A grader's signed reading of a visit, and the urgency that follows from it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye
from drcore.clinical.policy import Assessment, Photograph, Urgency, assess

REOPENED = "The photographs have changed since a grader signed this visit."


class Quality(StrEnum):
    GRADABLE = "gradable"
    UNGRADABLE = "ungradable"
    IMPOSSIBLE = "impossible"
    """The eye cannot be photographed, so nobody should be asked to try again."""


@dataclass(frozen=True, kw_only=True)
class EyeGrade:
    """What a grader, or the model, makes of one eye."""

    eye: Eye | None
    quality: Quality
    grade: Grade | None = None
    oedema: bool = False

    @property
    def urgency(self) -> Urgency:
        return self.photograph.urgency

    @property
    def photograph(self) -> Photograph:
        outcome = Outcome.GRADED if self.quality is Quality.GRADABLE else Outcome.UNGRADABLE
        return Photograph(eye=self.eye, outcome=outcome, grade=self.grade, oedema=self.oedema)

    @property
    def words(self) -> str:
        if self.quality is Quality.IMPOSSIBLE:
            said = "Cannot be photographed, so it was not screened"
        elif self.quality is Quality.GRADABLE and self.grade is not None:
            said = f"{self.grade.words} (grade {self.grade.value})"
        else:
            said = (
                f"Ungradable, possible {self.grade.words.lower()}"
                if self.grade
                else "Ungradable or missing"
            )
        return said + ", with signs of macular oedema" * self.oedema


@dataclass(frozen=True, kw_only=True)
class Reading:
    grader: str
    signed_on: date
    eyes: tuple[EyeGrade, ...]
    other_finding: str = ""
    refer: bool = False
    """For the other finding."""
    reason: str = ""
    proposed: tuple[EyeGrade, ...] = ()
    """The model's answer at the time."""
    seen: tuple[str, ...] = ()
    """The keys of the photographs that the grader was shown."""
    doubts: tuple[str, ...] = ()
    """The doubts about identity and date that the grader was shown."""
    visits_shown: tuple[str, ...] = ()
    """The keys of the patient's other visits that the grader was shown."""
    withdraws: bool = False
    """It grades nothing, and takes back the reading that stood before it."""

    @property
    def refers(self) -> bool:
        return self.refer or any(each.oedema for each in self.eyes)

    @property
    def digests(self) -> set[str]:
        return {key.split()[0] for key in self.seen}

    def of_eye(self, eye: Eye | None) -> EyeGrade | None:
        return next((each for each in self.eyes if each.eye == eye), None)

    def urgency_of(self, photograph: Photograph) -> Urgency:
        """A photograph of an unknown eye could be the worse one's."""
        mine = [each.urgency for each in self.eyes if photograph.eye in (None, each.eye)]
        return max([*mine, Urgency.REFERRAL if self.refer else Urgency.ROUTINE])


def in_force(readings: Sequence[Reading]) -> list[Reading]:
    """Of a visit's readings, those that were not withdrawn. The last of them stands."""
    left: list[Reading] = []
    for reading in readings:
        left = left[:-1] if reading.withdraws else [*left, reading]
    return left


def proposed_grade(eye: Eye | None, photographs: Sequence[Photograph]) -> EyeGrade:
    mine = [each for each in photographs if each.eye == eye]
    gradable = any(each.shows_macula for each in mine)
    grade = max((each.grade for each in mine if each.grade is not None), default=None)
    quality = Quality.GRADABLE if gradable else Quality.UNGRADABLE
    oedema = any(each.oedema for each in mine)
    grade = grade if gradable else grade or None
    return EyeGrade(eye=eye, quality=quality, grade=grade, oedema=oedema)


def assess_signed(
    reading: Reading,
    unseen: Sequence[Photograph],
    *,
    both_eyes: bool,
    changed: bool,
    doubts: Collection[str],
) -> Assessment:
    """The signed grades replace the model's. Photographs that came later can only add to them."""
    possible = [each for each in reading.eyes if each.quality is not Quality.IMPOSSIBLE]
    excused = [each.eye for each in reading.eyes if each not in possible] if possible else []
    fresh = [*[REOPENED] * changed, *(each for each in doubts if each not in reading.doubts)]
    photographs = [*(each.photograph for each in possible), *unseen]
    assessment = assess(photographs, both_eyes=both_eyes, doubts=fresh, excused=excused)
    if reading.refers and assessment.urgency <= Urgency.REFERRAL:
        return replace(assessment, urgency=Urgency.REFERRAL, possible=False)
    return assessment
