"""The Encapsulated PDF: the report's own page, printed."""

from collections.abc import Mapping
from importlib.util import find_spec
from io import BytesIO

from pydicom import Dataset

from drcore.reports.codes import IMAGING_REPORT
from drcore.reports.dicom.parts import Part, code_item, reference, replaced, stamped
from drcore.reports.entry import Entry
from drcore.reports.render import embedded, render
from drcore.store.evidence import Pictures


def can_make_pdf() -> bool:
    """Whether the `pdf` extra is installed."""
    return find_spec("plutoprint") is not None


def encapsulated_pdf(entry: Entry, pictures: Mapping[int, Pictures]) -> Dataset:
    pdf = _printed(entry, pictures)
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


def _printed(entry: Entry, pictures: Mapping[int, Pictures]) -> bytes:
    import plutoprint

    sources = {
        key: embedded(each.preview, each.heatmap, each.lesions) for key, each in pictures.items()
    }
    facts = {"report": entry.report, "version": entry.version, "successor": None}
    book = plutoprint.Book(plutoprint.PAGE_SIZE_A4)
    book.load_html(render("entry.html", entry=entry, sources=sources, **facts))
    book.write_to_pdf_stream(out := BytesIO())
    return out.getvalue()
