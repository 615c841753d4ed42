"""The Encapsulated PDF: the report's own page, printed."""

from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from io import BytesIO
from threading import Lock

from pydicom import Dataset

from drcore.reports.codes import IMAGING_REPORT
from drcore.reports.dicom.parts import Part, code_item, reference, replaced, stamped
from drcore.reports.entry import Entry
from drcore.reports.render import embedded, render
from drcore.store.evidence import Pictures

_ENGINE = Lock()  # each destination has a thread, and the engine does not promise to bear that


@cache
def why_no_pdf() -> str:
    """Empty if one can be made."""
    if not find_spec("plutoprint"):
        return 'the extra is not installed (pip install ".[pdf]")'
    # With no font, as in a bare container, the engine leaves every word out and says nothing.
    return "" if b"/Font" in _printed("<p>A</p>") else "no font is installed"


def encapsulated_pdf(entry: Entry, pictures: Mapping[int, Pictures]) -> Dataset:
    pdf = _printed(_page(entry, pictures))
    made = Dataset()
    made.ConversionType, made.BurnedInAnnotation, made.AcquisitionDateTime = "WSD", "YES", ""
    made.DocumentTitle = f"Diabetic retinopathy screening report, version {entry.version}"
    made.ConceptNameCodeSequence = [code_item(IMAGING_REPORT)]
    made.VerificationFlag = "VERIFIED" if entry.report.signed else "UNVERIFIED"
    made.MIMETypeOfEncapsulatedDocument = "application/pdf"
    made.EncapsulatedDocumentLength = len(pdf)
    made.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    if earlier := replaced(entry, Part.PDF):
        made.PredecessorDocumentsSequence = list(map(_predecessor, earlier))
    return stamped(made, entry, Part.PDF)


def _predecessor(earlier: Dataset) -> Dataset:
    study, series = Dataset(), Dataset()
    series.SeriesInstanceUID = earlier.SeriesInstanceUID
    series.ReferencedSOPSequence = [reference(earlier)]
    study.StudyInstanceUID, study.ReferencedSeriesSequence = earlier.StudyInstanceUID, [series]
    return study


def _page(entry: Entry, pictures: Mapping[int, Pictures]) -> str:
    sources = {}
    for key, each in pictures.items():
        plain, heatmap, *outlined = embedded(each.preview, each.heatmap, each.lesions)
        sources[key] = outlined[0] if outlined else plain, heatmap  # as when a browser prints it
    facts = {"report": entry.report, "version": entry.version, "successor": None}
    return render("entry.html", entry=entry, sources=sources, letterhead=entry.letterhead, **facts)


def _printed(page: str) -> bytes:
    import plutoprint

    with _ENGINE:
        book = plutoprint.Book(plutoprint.PAGE_SIZE_A4)
        book.load_html(page)
        book.write_to_pdf_stream(out := BytesIO())
    return out.getvalue()
