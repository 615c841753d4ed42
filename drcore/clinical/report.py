"""Everything that one version of a visit's report says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from drcore.clinical.finding import Scores
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye, Identity
from drcore.clinical.policy import Assessment, Photograph
from drcore.clinical.reading import Quality, Reading, Signoff


@dataclass(frozen=True, kw_only=True)
class ReportedPhotograph(Photograph):
    """A photograph as a report shows it."""

    path: str
    reason: str = ""
    digest: str = ""
    result_id: int | None = None
    model: str = ""
    scores: Scores | None = None

    @property
    def key(self) -> str:
        """What a signature covers: this photograph, as this eye."""
        return f"{self.digest} {self.eye}"


@dataclass(frozen=True, kw_only=True)
class Report:
    reference: str
    identity: Identity
    counted_from: date
    assessment: Assessment
    action: str
    due_on: date
    exhibits: tuple[ReportedPhotograph, ...]
    """Empty when every photograph has moved to another visit, which withdraws this one."""
    doubts: tuple[str, ...] = ()
    """Those of the review reasons that are about identity."""
    signoff: Signoff | None = None
    stands: bool = False
    """The urgency is an earlier model's, kept because its referral was sent or booked."""

    @property
    def withdrawn(self) -> bool:
        return not self.exhibits

    @property
    def grade(self) -> Grade | None:
        """The worst grade, unless showing it would read as an all-clear that was not given."""
        signed = self.signoff.readings if self.signoff else ()
        seen = self.signoff.seen if self.signoff else ()
        grades = [each.grade for each in self.exhibits if each.key not in seen]
        grades += [reading.grade for reading in signed]
        worst = max((grade for grade in grades if grade is not None), default=None)
        if worst is None or self.stands or (self.assessment.reasons and not worst.referable):
            return None
        return worst

    @property
    def signed(self) -> bool:
        """A grader has seen all that the report now rests on."""
        if not self.signoff or keys(self.exhibits) != set(self.signoff.seen):
            return False
        return set(self.doubts) <= set(self.signoff.doubts)

    @property
    def eyes(self) -> list[Eye | None]:
        """Those that a grader must account for."""
        return [*Eye] if self.identity.patient else [each.eye for each in self.exhibits[:1]]

    @property
    def unscreened(self) -> list[Eye | None]:
        """The eyes that a grader has said cannot be photographed."""
        readings = self.signoff.readings if self.signoff else ()
        return [each.eye for each in readings if each.quality is Quality.IMPOSSIBLE]

    def signed_reading(self, eye: Eye | None) -> Reading | None:
        """Not once the eye's photographs have gone to another visit."""
        reading = self.signoff.of_eye(eye) if self.signoff else None
        return reading if self.signed or self.of_eye(eye) else None

    @property
    def search_text(self) -> str:
        who = self.identity
        paths = [] if who.patient else [exhibit.path for exhibit in self.exhibits]
        return " ".join([self.reference, who.patient_id, who.patient_name, *paths]).casefold()

    def is_rescreen_of(self, other: "Report") -> bool:
        """Another model's results are all that differs in the evidence."""

        def evidence(report: Report) -> object:
            photographs = {(exhibit.digest, exhibit.eye) for exhibit in report.exhibits}
            return photographs, report.identity, report.doubts, report.signoff

        results = [{each.result_id for each in report.exhibits} for report in (self, other)]
        return evidence(self) == evidence(other) and results[0] != results[1]

    def of_eye(self, eye: Eye | None) -> list[ReportedPhotograph]:
        return [exhibit for exhibit in self.exhibits if exhibit.eye == eye]

    def says_the_same(self, other: "Report") -> bool:
        """A renamed file is no news."""
        return self._unnamed() == other._unnamed()

    def _unnamed(self) -> "Report":
        return replace(self, exhibits=tuple(replace(each, path="") for each in self.exhibits))


def keys(exhibits: Sequence[ReportedPhotograph]) -> set[str]:
    return {exhibit.key for exhibit in exhibits if exhibit.digest}


def digests(exhibits: Sequence[ReportedPhotograph]) -> set[str]:
    return {exhibit.digest for exhibit in exhibits if exhibit.digest}


def shown(exhibits: Sequence[ReportedPhotograph]) -> tuple[ReportedPhotograph, ...]:
    """Pictures of something else count only as a failed attempt, when there is nothing more."""
    fundus = [exhibit for exhibit in exhibits if exhibit.outcome is not Outcome.NOT_FUNDUS]
    # The worst comes first, and the order does not depend on file names.
    return tuple(
        sorted(
            fundus or exhibits, key=lambda each: (-(each.grade or 0), not each.digest, each.digest)
        )
    )


def identity_doubts(
    identities: Sequence[Identity], *, birth_dates: int, shared: bool, overwritten: bool
) -> list[str]:
    names = [set(re.findall(r"\w+", each.patient_name.casefold())) for each in identities]
    longest = max(names, key=len, default=set())
    doubts = {
        "The same photograph is also filed under another patient.": shared,
        "This patient ID appears with more than one date of birth.": birth_dates > 1,
        "This visit's files carry different patient names.": any(not n <= longest for n in names),
        "A file's header and the manifest name different patients.": any(
            each.disputed for each in identities
        ),
        "A photograph that was graded worse has been overwritten in the archive.": overwritten,
    }
    return [doubt for doubt, holds in doubts.items() if holds]
