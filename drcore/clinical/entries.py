"""What goes into a patient's record, in a PACS or a health record: whether, where, and as what."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from drcore.clinical.corrections import changes
from drcore.clinical.doubts import identity_in_doubt, standing
from drcore.clinical.grades import Grade
from drcore.clinical.identity import Eye, StudyFacts, as_typed, is_placeholder
from drcore.clinical.policy import Urgency
from drcore.clinical.reading import EyeGrade, Quality, proposed_grade
from drcore.clinical.report import Report
from drcore.clinical.visit import Evidence


class EntryStatus(StrEnum):
    PRELIMINARY = "preliminary"
    FINAL = "final"
    CORRECTED = "corrected"
    WITHDRAWN = "withdrawn"


class Flag(StrEnum):
    """HL7's codes, which FHIR shares."""

    NORMAL = "N"
    ABNORMAL = "A"
    CRITICAL = "AA"


@dataclass(frozen=True, kw_only=True)
class Instance:
    """A photograph, as a PACS knows it."""

    study: str
    series: str
    instance: str
    sop_class: str
    frame: int | None
    eye: Eye | None


@dataclass(frozen=True, kw_only=True)
class Order:
    """The examination that a result answers. Empty when no DICOM header names this patient."""

    study: str = ""
    accession: str = ""
    patient_id: str = ""
    issuer: str = ""
    """Both as the study has them, since a PACS takes another spelling for another patient."""
    day: date | None = None
    facts: StudyFacts = field(default_factory=StudyFacts)
    instances: tuple[Instance, ...] = ()


@dataclass(frozen=True, kw_only=True)
class EyeFinding:
    eye: Eye | None
    words: str
    grade: Grade | None
    """Only where software may act on it with no person reading the words."""
    oedema: bool
    flag: Flag


def fit_for_record(report: Report) -> bool:
    """A result in the wrong person's record could clear one patient and lose another."""
    named = not is_placeholder(report.identity.patient_id)
    return named and not report.withdrawn and not identity_in_doubt(report)


def must_enter_again(entered: Report, report: Report) -> bool:
    """A signature that agrees makes the result final."""
    return bool(changes(entered, report)) or entered.signed != report.signed


def status_of(report: Report, earlier: Sequence[Report]) -> EntryStatus:
    """A record lets only a correction replace a final result, even one that nobody has signed."""
    if any(each.signed for each in earlier):
        return EntryStatus.CORRECTED
    if not report.signed:
        return EntryStatus.PRELIMINARY
    return EntryStatus.CORRECTED if earlier and changes(earlier[-1], report) else EntryStatus.FINAL


def order_of(report: Report, files: Sequence[Evidence], before: Order | None) -> Order:
    """Of several studies, a visit stays with the one that it was first entered in."""
    shown = {each.digest for each in report.photographs}
    theirs = [
        file for file in standing(files) if file.photograph.digest in shown and _names_patient(file)
    ]
    if not theirs:
        return Order()
    was = (before.study, before.accession) if before else None
    header = max(
        (file.header for file in theirs),
        key=lambda it: ((it.study, it.accession) == was, bool(it.study), bool(it.accession)),
    )
    return Order(
        study=header.study,
        accession=header.accession,
        patient_id=header.identity.patient_id,
        issuer=header.identity.issuer,
        day=header.study_date,
        facts=header.study_facts,
        instances=tuple(dict.fromkeys(filter(None, map(_instance, theirs)))),
    )


def place_of(report: Report, order: Order) -> tuple[object, ...]:
    """A correction cannot move a result. One that belongs elsewhere is withdrawn and sent anew."""
    return order.patient_id or report.identity.patient_id, order.study, order.accession


def flag_of(urgency: Urgency) -> Flag:
    """A visit that needs review is never normal."""
    if urgency >= Urgency.URGENT:
        return Flag.CRITICAL
    return Flag.NORMAL if urgency is Urgency.ROUTINE else Flag.ABNORMAL


def eye_findings(report: Report) -> list[EyeFinding]:
    """Both eyes, and then any photographs that could be of either."""
    grades = report.eye_grades
    if None not in report.eyes and any(each.eye is None for each in report.unseen):
        grades = [*grades, proposed_grade(None, report.unseen)]
    unmarked = max((each.urgency for each in grades if not each.eye), default=Urgency.ROUTINE)
    return [_finding(report, each, unmarked) for each in grades]


def _finding(report: Report, graded: EyeGrade, unmarked: Urgency) -> EyeFinding:
    """A grade below referral reads as an all-clear, so it is coded only where one was given."""
    grade = graded.grade if graded.quality is Quality.GRADABLE else None
    words = graded.words
    unsure = any(each.unsure for each in report.unseen if each.eye in (graded.eye, None))
    open_question = (
        report.assessment.reasons or unsure or graded.oedema or unmarked > graded.urgency
    )
    if grade is not None and not grade.referable and open_question and not report.signed:
        grade, words = None, f"Not cleared. Provisional: {words[0].lower()}{words[1:]}"
    if not (report.of_eye(graded.eye) or report.signed_grade(graded.eye)):
        grade, words = None, "No photograph is marked as this eye, so it is not cleared"
    urgency = graded.urgency if grade is not None else max(graded.urgency, Urgency.REVIEW)
    if report.reading and report.reading.refer:  # for another finding, which names no eye
        urgency = max(urgency, Urgency.REFERRAL)
    return EyeFinding(
        eye=graded.eye, words=words, grade=grade, oedema=graded.oedema, flag=flag_of(urgency)
    )


def _names_patient(file: Evidence) -> bool:
    """Once a person has given a photograph to another patient, its study is someone else's."""
    said, who = file.header.identity, file.identity
    return said.patient_id == as_typed(who).patient_id and said.issuer in ("", who.issuer)


def _instance(file: Evidence) -> Instance | None:
    uids = {
        name: getattr(file.header, name) for name in ("study", "series", "instance", "sop_class")
    }
    shown = file.photograph
    return Instance(**uids, frame=shown.frame, eye=shown.eye) if all(uids.values()) else None
