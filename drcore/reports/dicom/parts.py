"""What the objects share: their UIDs, and the patient and study that they repeat."""

import re
from datetime import date
from enum import Enum
from importlib.metadata import version

from pydicom import Dataset, FileMetaDataset, uid

from drcore.clinical.entries import Order
from drcore.imaging.own import MANUFACTURER, own_uid
from drcore.reports.codes import SCREENING, Code
from drcore.reports.entry import Entry

_FIRST_SERIES = 9000  # after the camera's, so that a viewer opens the photographs first


class Part(Enum):
    REPORT = "structured report", "SR", uid.ComprehensiveSRStorage
    CAPTURE = "picture", "OT", uid.SecondaryCaptureImageStorage
    PDF = "PDF", "DOC", uid.EncapsulatedPDFStorage
    REJECTION = "rejection note", "KO", uid.KeyObjectSelectionDocumentStorage

    def __init__(self, words: str, modality: str, sop_class: uid.UID) -> None:
        self.words, self.modality, self.sop_class = words, modality, sop_class
        self.file_name = f"{self.name.lower()}.dcm"


RESULT = (Part.REPORT, Part.CAPTURE, Part.PDF)


def study_of(entry: Entry) -> str:
    """Photographs that are in no study of this patient's get one for their results."""
    return entry.order.study or own_uid("study", entry.report.reference)


def named(entry: Entry, token: str, part: Part) -> Dataset:
    """Just the UIDs of an object that a message holds, or held."""
    return stub(
        study_of(entry),
        own_uid("series", token, part.name),
        own_uid("instance", token, part.name),
        part.sop_class,
    )


def replaced(entry: Entry, part: Part) -> list[Dataset]:
    """The earlier objects of this kind that the PACS may hold, oldest first."""
    sent = (message for message, _ in entry.earlier if part.words not in message.left_out)
    return [named(entry, message.token, part) for message in sent]


def stub(study: str, series: str, instance: str, sop_class: str) -> Dataset:
    """highdicom raises on a source that lacks any of these, and logs a name that it dislikes."""
    made = Dataset()
    made.StudyInstanceUID, made.SeriesInstanceUID = study, series
    made.SOPInstanceUID, made.SOPClassUID = instance, sop_class
    made.PatientID = made.PatientName = made.PatientBirthDate = made.PatientSex = None
    made.AccessionNumber = made.StudyID = made.StudyDate = made.StudyTime = None
    return made


def stamped(made: Dataset, entry: Entry, part: Part) -> Dataset:
    made.update(named(entry, entry.token, part))
    made.pop("ContributingEquipmentSequence", None)  # its time would make each attempt differ
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    made.SpecificCharacterSet = "ISO_IR 192"
    _repeat_study(made, entry, entry.order)
    made.Modality, made.InstanceNumber = part.modality, 1
    made.SeriesNumber = _FIRST_SERIES + 10 * entry.version + list(Part).index(part)
    # With no urgency, which would stay in the study's list after a correction.
    made.SeriesDescription = f"Retinopathy screening v{entry.version}, {entry.status}"
    made.Manufacturer = made.ManufacturerModelName = MANUFACTURER
    made.SoftwareVersions = version("drscreen")
    made.InstanceCreationDate = made.SeriesDate = made.ContentDate = _day(entry.made_at)
    made.InstanceCreationTime = made.SeriesTime = made.ContentTime = f"{entry.made_at:%H%M%S}"
    return made


def reference(to: Dataset) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = to.SOPClassUID, to.SOPInstanceUID
    return item


def code_item(code: Code) -> Dataset:
    item = Dataset()
    item.CodeValue, item.CodeMeaning = code.value, code.meaning
    item.CodingSchemeDesignator = code.scheme.designator
    return item


def person_name(*components: str) -> str:
    """DICOM has no escapes, so a delimiter inside a component becomes a space."""
    texts = (re.sub(r"[=^]", " ", each) for each in components)
    name = plain("^".join(texts), 63)
    return name if "^" in name or not name else f"{name}^"


def _repeat_study(made: Dataset, entry: Entry, order: Order) -> None:
    who, facts = entry.report.identity, order.facts
    issuer = order.issuer if order.patient_id else who.issuer
    # An ID is never shortened or tidied: it could become another patient's.
    made.PatientID = entry.patient_id
    if issuer:
        made.IssuerOfPatientID = issuer
    made.PatientName = plain(facts.patient_name, 194) or person_name(*entry.name)
    made.PatientBirthDate = _day(who.birth_date)
    made.PatientSex = facts.sex if facts.sex in ("F", "M", "O") else ""
    made.AccessionNumber = order.accession
    made.StudyDate = _day(order.day if order.study else entry.report.counted_from)
    time = facts.time.replace(":", "")
    made.StudyTime = time if re.fullmatch(r"(\d\d){1,2}|\d{6}(\.\d{1,6})?", time) else ""
    made.StudyID = plain(facts.study_id, 16)
    made.ReferringPhysicianName = plain(facts.referring_physician, 194)
    if description := facts.description if order.study else SCREENING.meaning:
        made.StudyDescription = plain(description, 64)


def plain(text: str, longest: int) -> str:
    return "".join(each if each.isprintable() and each != "\\" else " " for each in text)[:longest]


def _day(day: date | None) -> str:
    return f"{day:%Y%m%d}" if day else ""
