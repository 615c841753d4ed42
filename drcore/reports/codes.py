"""The codes that results carry, in DICOM, HL7 and FHIR alike."""

from enum import Enum
from typing import NamedTuple

from drcore.clinical.grades import Grade
from drcore.clinical.identity import Eye
from drcore.clinical.policy import Urgency

OID = "urn:oid:2.25.163559182991790850301765470118361675476"
"""drscreen's own, made from a UUID."""


class Scheme(Enum):
    """Its designator in DICOM and HL7, and its system in FHIR."""

    LOINC = "LN", "http://loinc.org"
    SNOMED = "SCT", "http://snomed.info/sct"
    OURS = "99DRSCREEN", f"{OID}.1"

    def __init__(self, designator: str, system: str) -> None:
        self.designator, self.system = designator, system


class Code(NamedTuple):
    value: str
    scheme: Scheme
    meaning: str


SCREENING = Code("134395001", Scheme.SNOMED, "Diabetic retinopathy screening")
IMAGING_REPORT = Code("18748-4", Scheme.LOINC, "Diagnostic imaging study")
# SNOMED CT's codes for it are diagnoses, which a photograph cannot make.
OEDEMA = Code("oedema", Scheme.OURS, "Signs of macular oedema")
PRESENT = Code("52101004", Scheme.SNOMED, "Present")
URGENCY = Code("urgency", Scheme.OURS, "Screening urgency")
SEVERITY = {
    Eye.RIGHT: Code(
        "71491-5", Scheme.LOINC, "Right eye Diabetic retinopathy severity level by Ophthalmoscopy"
    ),
    Eye.LEFT: Code(
        "71490-7", Scheme.LOINC, "Left eye Diabetic retinopathy severity level by Ophthalmoscopy"
    ),
}
_ANSWERS = ("LA18643-9", "LA18644-7", "LA18645-4", "LA18646-2", "LA18648-8")


def of_grade(grade: Grade) -> Code:
    return Code(_ANSWERS[grade], Scheme.LOINC, grade.words)


def of_urgency(urgency: Urgency) -> Code:
    return Code(urgency.key, Scheme.OURS, urgency.words)
