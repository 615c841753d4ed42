"""Everything that one version of a visit's report says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from anyascii import anyascii

from drcore.clinical.finding import Scores
from drcore.clinical.grades import Grade
from drcore.clinical.identity import Eye, Identity
from drcore.clinical.policy import Assessment, Photograph
from drcore.clinical.reading import EyeGrade, Quality, Reading, proposed_grade

_MOST_PICTURED = 12  # keeps a page near a megabyte, and a mail's markup under 100 KB


@dataclass(frozen=True, kw_only=True)
class ReportedPhotograph(Photograph):
    """A photograph as a report shows it. A failed attempt at one has no digest."""

    path: str
    frame: int | None = None
    reason: str = ""
    digest: str = ""
    result_id: int | None = None
    model: str = ""
    scores: Scores | None = None

    @property
    def key(self) -> str:
        """What a signature covers: this photograph, as the eye that its file names."""
        return f"{self.digest} {self.named_eye}"


@dataclass(frozen=True, kw_only=True)
class Report:
    format: Literal[2] = 2
    """Of the stored document. A new one comes with a migration."""
    reference: str
    identity: Identity
    counted_from: date
    assessment: Assessment
    action: str
    due_on: date
    photographs: tuple[ReportedPhotograph, ...]
    """The worst first. Empty when all have moved to another visit, which withdraws this one."""
    doubts: tuple[str, ...] = ()
    """Those of the review reasons that are about identity or date."""
    people: tuple[Identity, ...] = ()
    """Each name in its files, and each of the patient's dates of birth, where they conflict."""
    reading: Reading | None = None
    stands: bool = False
    """The urgency is an earlier model's, kept because its referral was sent or booked."""

    @property
    def withdrawn(self) -> bool:
        return not self.photographs

    @property
    def key(self) -> str:
        """What a grader is shown of another visit: which it is, and how urgent."""
        return f"{self.reference}-{self.assessment.urgency.key}"

    @property
    def digests(self) -> set[str]:
        return {each.digest for each in self.photographs if each.digest}

    @property
    def grade(self) -> Grade | None:
        """The worst grade, unless showing it would read as an all-clear that was not given."""
        grades = [each.grade for each in self.unseen]
        grades += [each.grade for each in (self.reading.eyes if self.reading else ())]
        worst = max((grade for grade in grades if grade is not None), default=None)
        if worst is None or self.stands or (self.assessment.reasons and not worst.referable):
            return None
        return None if self.oedema_signs and not worst else worst

    @property
    def worse_eyes(self) -> list[Eye]:
        """Those that have the worst grade, where there is retinopathy."""
        found = {each.eye for each in self.eye_grades if self.grade and each.grade == self.grade}
        return [eye for eye in Eye if eye in found]

    @property
    def oedema_signs(self) -> list[Eye | None]:
        """The eyes in which the model sees them, where no grader has looked."""
        found = {each.eye for each in self.unseen if each.oedema}
        return [eye for eye in (*Eye, None) if eye in found]

    def assesses(self, output: str) -> bool:
        """Whether the model looked for this in every photograph. An older one did not."""
        said = [getattr(each.scores, output) for each in self.photographs if each.scores]
        return bool(said) and None not in said

    @property
    def unseen(self) -> list[ReportedPhotograph]:
        """Those that no signature covers."""
        seen = set(self.reading.seen if self.reading else ())
        return [each for each in self.photographs if each.key not in seen]

    @property
    def signed(self) -> bool:
        """A grader has seen all that the report now rests on."""
        if not self.reading or keys(self.photographs) != set(self.reading.seen):
            return False
        every_eye = all(self.reading.of_eye(eye) for eye in self.eyes)
        return every_eye and set(self.doubts) <= set(self.reading.doubts)

    @property
    def eyes(self) -> list[Eye | None]:
        """Those that a grader must account for."""
        if self.identity.patient:
            return [*Eye]
        return [eye for eye in (*Eye, None) if self.of_eye(eye)]

    @property
    def eye_grades(self) -> list[EyeGrade]:
        """What stands for each eye: the signed grade, raised by any photograph that came since."""
        return [self._eye_grade(eye) for eye in self.eyes]

    @property
    def unscreened(self) -> list[Eye | None]:
        """The eyes that a grader has said cannot be photographed."""
        signed = self.reading.eyes if self.reading else ()
        return [each.eye for each in signed if each.quality is Quality.IMPOSSIBLE]

    @property
    def pictured(self) -> list[ReportedPhotograph]:
        """Those that a file or a mail has room for: the worst, with each eye's worst among them."""
        firsts = [each for eye in (*Eye, None) for each in self.of_eye(eye)[:1]]
        return list(dict.fromkeys([*firsts, *self.photographs]))[:_MOST_PICTURED]

    @property
    def search_text(self) -> str:
        who = self.identity
        paths = [] if who.patient else [each.path for each in self.photographs]
        return searchable(" ".join([self.reference, who.patient_id, who.patient_name, *paths]))

    def of_eye(self, eye: Eye | None) -> list[ReportedPhotograph]:
        return [each for each in self.photographs if each.eye == eye]

    def source_of(self, graded: EyeGrade) -> ReportedPhotograph | None:
        """The photograph that gave an eye its grade, if no grader has seen that one."""
        mine = (each for each in self.unseen if each.eye == graded.eye)
        matching = [each for each in mine if each.grade is not None and each.grade == graded.grade]
        return max(matching, key=lambda each: each.gradable, default=None)

    def eye_of(self, path: str) -> Eye | None:
        return next((each.eye for each in self.photographs if each.path == path), None)

    def signed_grade(self, eye: Eye | None) -> EyeGrade | None:
        """Not once the eye's photographs have gone to another visit."""
        signed = self.reading.of_eye(eye) if self.reading else None
        return signed if self.signed or self.of_eye(eye) else None

    def is_rescreen_of(self, other: "Report") -> bool:
        """Another model's results are all that differs in the evidence."""

        def evidence(report: Report) -> object:
            photographs = {each.key for each in report.photographs}
            return photographs, report.identity, report.doubts, report.reading

        results = [{each.result_id for each in report.photographs} for report in (self, other)]
        return evidence(self) == evidence(other) and results[0] != results[1]

    def says_the_same(self, other: "Report") -> bool:
        """A renamed file makes no new version."""
        return self._unnamed() == other._unnamed()

    def _eye_grade(self, eye: Eye | None) -> EyeGrade:
        if not (signed := self.reading and self.reading.of_eye(eye)):
            return proposed_grade(eye, self.photographs)
        if not (unseen := [each for each in self.unseen if each.eye == eye and each.digest]):
            return signed
        return proposed_grade(eye, [*unseen, signed.photograph])

    def _unnamed(self) -> "Report":
        unnamed = (replace(each, path="", frame=None) for each in self.photographs)
        return replace(self, photographs=tuple(unnamed))


def searchable(text: str) -> str:
    """As it is typed on a keyboard without its accents."""
    return anyascii(text).casefold()


def keys(photographs: Sequence[ReportedPhotograph]) -> set[str]:
    return {each.key for each in photographs if each.digest}
