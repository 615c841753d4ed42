"""An entry as DICOM objects for the patient's own study. highdicom makes this slow to import."""

import logging
import warnings
from collections.abc import Mapping
from io import BytesIO

from pydicom import Dataset

from drcore.reports.dicom.capture import secondary_capture
from drcore.reports.dicom.document import encapsulated_pdf, why_no_pdf
from drcore.reports.dicom.parts import Part
from drcore.reports.dicom.structured import rejection_note, structured_report
from drcore.reports.entry import Entry
from drcore.store.evidence import Pictures

# These quote values, which are patient data.
for _library in ("pydicom", "highdicom"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module=rf"{_library}\.")


def objects(entry: Entry, pictures: Mapping[int, Pictures]) -> dict[Part, Dataset]:
    if entry.withdrawn:
        return {Part.REJECTION: rejection_note(entry)}
    made = {Part.REPORT: structured_report(entry), Part.CAPTURE: secondary_capture(entry, pictures)}
    return made | ({} if why_no_pdf() else {Part.PDF: encapsulated_pdf(entry, pictures)})


def as_file(dataset: Dataset) -> bytes:
    dataset.save_as(out := BytesIO(), enforce_file_format=True)
    return out.getvalue()
