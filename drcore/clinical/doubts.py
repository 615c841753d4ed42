"""Is this the same person, on the day stated? Each doubt is a reason for review."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from drcore.clinical.grades import Outcome
from drcore.clinical.identity import Identity, is_placeholder, is_same_person, names_agree
from drcore.clinical.policy import Urgency
from drcore.clinical.report import Report
from drcore.clinical.visit import Evidence

TWO_BIRTH_DATES = "This patient ID appears with more than one date of birth."
_OVERWRITTEN = "A photograph that was graded worse has been overwritten in the archive."
_UNTRUSTED_DATE = "The photograph's date is not trusted"


def standing(files: Sequence[Evidence]) -> Sequence[Evidence]:
    """An overwritten photograph counts again once the visit has no good one of that eye."""
    good = {it.identity.eye for it in files if it.photograph.gradable and not it.overwritten}
    return [file for file in files if not (file.overwritten and file.identity.eye in good)]


def identities(files: Sequence[Evidence]) -> list[Identity]:
    """A picture of something else says who the patient is only when it is all there is."""
    files = standing(files)
    fundus = [file for file in files if file.photograph.outcome is not Outcome.NOT_FUNDUS]
    return [replace(file.identity, typed_id="") for file in fundus or files[:1]]


def doubts_about(files: Sequence[Evidence], *, birth_dates: set[date]) -> tuple[str, ...]:
    """`birth_dates` are those that the patient has, in all their visits."""
    current, stated = standing(files), identities(files)
    worst_now = max(Urgency.REVIEW, *(file.photograph.urgency for file in current))
    doubts = {
        "The same photograph is also filed under another patient.": any(
            file.shared and file.photograph.grade is not None for file in current
        ),
        "This visit's study also holds another patient ID.": any(
            file.study_shared for file in current
        ),
        "Another patient has this ID but for its spaces, hyphens or letter case.": any(
            file.id_shared for file in current
        ),
        TWO_BIRTH_DATES: len(birth_dates) > 1,
        "This visit's files carry different patient names.": not names_agree(
            each.patient_name for each in stated
        ),
        "A file's header and the manifest name different patients.": any(
            each.disputed for each in stated
        ),
        _OVERWRITTEN: any(file.photograph.urgency > worst_now for file in files),
    }
    dates = sorted({each.date_doubt for each in stated} - {""})
    return (
        *(doubt for doubt, holds in doubts.items() if holds),
        *(f"{_UNTRUSTED_DATE}: {why}." for why in dates),
    )


def identity_in_doubt(report: Report) -> bool:
    """A grader settles the doubts that they were shown by signing."""
    unsettled = set(report.doubts) - set(report.reading.doubts if report.reading else ())
    return any(not each.startswith((_OVERWRITTEN, _UNTRUSTED_DATE)) for each in unsettled)


def surely_one_patient(one: Report, other: Report) -> bool:
    """For two visits that are filed under one patient."""
    doubtful = one.doubts or other.doubts or is_placeholder(one.identity.patient_id)
    return not doubtful and is_same_person(one.identity, other.identity)
