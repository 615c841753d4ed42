"""DICOM: the data set, its header facts, and what they rule out."""

import logging
import re
import zlib
from contextlib import suppress
from datetime import date
from io import BytesIO

from pydicom import Dataset, config, dcmread, filereader, uid
from pydicom.multival import MultiValue

from drcore.clinical.identity import Eye, Header, Identity, StudyFacts
from drcore.imaging.own import MANUFACTURER, is_own_uid
from drcore.imaging.picture import (
    MONOCHROME,
    MOST_BYTES,
    MOST_PHOTOGRAPHS,
    WIDE_FIELD,
    Unreadable,
    Unsupported,
    UnsupportedColour,
    check_count,
)

# pydicom's complaints quote the values, which are patient data.
logging.getLogger("pydicom").setLevel(logging.CRITICAL)
config.settings.reading_validation_mode = config.IGNORE

_PHOTOGRAPHS = {
    uid.OphthalmicPhotography8BitImageStorage,
    uid.OphthalmicPhotography16BitImageStorage,
    uid.VLPhotographicImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
}
_WIDE_FIELD = {
    uid.WideFieldOphthalmicPhotographyStereographicProjectionImageStorage,
    uid.WideFieldOphthalmicPhotography3DCoordinatesImageStorage,
}
_OTHER_PHOTOGRAPHS = {uid.VideoPhotographicImageStorage, *_WIDE_FIELD}
STILL_PHOTOGRAPHS = sorted(_PHOTOGRAPHS | _WIDE_FIELD)
"""The classes worth fetching. A wide-field one is not graded, but blocks an all-clear."""
_OTHER_LIGHT = {
    "REDFREE": "a red-free photograph",
    "FA": "fluorescein angiography",
    "ICG": "indocyanine green angiography",
    "RED": "a red-light photograph",
    "BLUE": "a blue-light photograph",
}
_EYES = {"R": [Eye.RIGHT], "OD": [Eye.RIGHT], "L": [Eye.LEFT], "OS": [Eye.LEFT], "B": list(Eye)}
_WIDE_FIELD_DEGREES = 90
_LONGEST_HEADER = 2**22
_DEFLATED_STEP = 2**13  # inflates to 8 MB at most


def read_dataset(data: bytes, *, pixels: bool) -> Dataset:
    file = BytesIO(data)
    filereader.read_preamble(file, force=True)
    meta = filereader.read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        # pydicom would inflate it all, however large, and fails on the first part of a file.
        inflated = _inflated(memoryview(data)[file.tell() :], whole=pixels)
        dataset = dcmread(BytesIO(inflated), force=True, stop_before_pixels=not pixels)
        dataset.file_meta.update(meta)
        return dataset
    dataset = dcmread(BytesIO(data), force=True, stop_before_pixels=not pixels)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


def _inflated(deflated: memoryview, *, whole: bool) -> bytes:
    if not whole:
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(deflated, _LONGEST_HEADER)
    # Measured first, a little at a time, so that a file over the limit takes no memory.
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    for at in range(0, len(deflated), _DEFLATED_STEP):
        size += len(inflater.decompress(deflated[at : at + _DEFLATED_STEP]))
        if size > MOST_BYTES:
            raise Unreadable(f"inflated, the file is over the limit of {MOST_BYTES // 10**6} MB")
    return zlib.decompress(deflated, -zlib.MAX_WBITS, size)


def uid_in(data: bytes, keyword: str) -> str:
    """Empty if the header is too damaged to say."""
    try:
        return text_of(read_dataset(data, pixels=False), keyword)
    except Exception:  # pydicom raises many kinds
        return ""


def header_of(dataset: Dataset) -> Header:
    days = ("AcquisitionDateTime", "AcquisitionDate", "StudyDate", "SeriesDate", "ContentDate")
    makers = ("Manufacturer", "ManufacturerModelName")
    name = text_of(dataset, "PatientName").strip("=").split("=")[0]
    family, *others = (part.strip() for part in name.split("^"))
    sides = (text_of(dataset, keyword).upper() for keyword in ("ImageLaterality", "Laterality"))
    return Header(
        kind="DICOM",
        identity=Identity(
            patient_id=text_of(dataset, "PatientID"),
            issuer=text_of(dataset, "IssuerOfPatientID"),
            patient_name=", ".join(filter(None, [family, " ".join(filter(None, others))])),
            birth_date=_day(dataset, "PatientBirthDate"),
            taken_on=next(filter(None, (_day(dataset, keyword) for keyword in days)), None),
        ),
        eyes=tuple(eye for side in sides for eye in _EYES.get(side, [])),
        study=text_of(dataset, "StudyInstanceUID"),
        series=text_of(dataset, "SeriesInstanceUID"),
        instance=text_of(dataset, "SOPInstanceUID"),
        sop_class=text_of(dataset, "SOPClassUID"),
        accession=text_of(dataset, "AccessionNumber"),
        study_date=_day(dataset, "StudyDate"),
        study_facts=StudyFacts(
            patient_name=text_of(dataset, "PatientName"),
            sex=text_of(dataset, "PatientSex"),
            time=text_of(dataset, "StudyTime"),
            study_id=text_of(dataset, "StudyID"),
            referring_physician=text_of(dataset, "ReferringPhysicianName"),
            description=text_of(dataset, "StudyDescription"),
        ),
        institution=text_of(dataset, "InstitutionName"),
        station=text_of(dataset, "StationName"),
        camera=" ".join(text_of(dataset, keyword) for keyword in makers).strip(),
    )


def check_scope(dataset: Dataset) -> None:
    """The header can rule a file out. Only its pixels can rule it in."""
    # An export may give it new UIDs, and a router may drop its manufacturer.
    if is_own_uid(text_of(dataset, "SOPInstanceUID")) or (
        text_of(dataset, "Manufacturer") == MANUFACTURER
    ):
        raise Unsupported("a result that drscreen wrote")
    stored = dataset.get("SOPClassUID") or getattr(dataset, "file_meta", {}).get(
        "MediaStorageSOPClassUID"
    )
    stored = uid.UID(str(getattr(stored, "value", stored) or ""))
    if stored == uid.MediaStorageDirectoryStorage:
        raise Unsupported("a DICOMDIR, which only lists other files")
    colours = text_of(dataset, "PhotometricInterpretation")
    kinds = text_of(dataset, "ImageType").upper().split("\\")[2:]
    light = next((_OTHER_LIGHT[kind] for kind in kinds if kind in _OTHER_LIGHT), None)
    # A class that the standard does not know may be a vendor's, or damaged.
    if stored.type == "SOP Class" and stored not in _PHOTOGRAPHS:
        name = stored.name.removesuffix(" Storage").replace("Tomography", "Tomography (OCT)", 1)
        if stored in _OTHER_PHOTOGRAPHS and not (light or colours.startswith("MONOCHROME")):
            raise UnsupportedColour(f"DICOM {name}, which the model does not know")
        raise Unsupported(f"DICOM {name}, not a colour fundus photograph")
    if light:
        raise Unsupported(light)
    if colours.startswith("MONOCHROME"):
        raise Unsupported(MONOCHROME)
    frames = int(dataset.get("NumberOfFrames") or 1)
    if frames > MOST_PHOTOGRAPHS and text_of(dataset, "Modality") == "OPT":
        raise Unsupported("OCT scans in false colour")
    check_count(frames)
    if float(dataset.get("HorizontalFieldOfView") or 0) >= _WIDE_FIELD_DEGREES:
        raise UnsupportedColour(WIDE_FIELD)


def text_of(dataset: Dataset, keyword: str) -> str:
    value = dataset.get(keyword)
    parts = value if isinstance(value, MultiValue) else [] if value is None else [value]
    text = "\\".join(map(str, parts)).encode(errors="replace").decode()
    return text.replace("\0", "").strip()[:256]


def _day(dataset: Dataset, keyword: str) -> date | None:
    # ACR-NEMA wrote dots between the parts.
    if match := re.match(r"(\d{4})[./-]?(\d\d)[./-]?(\d\d)", text_of(dataset, keyword)):
        with suppress(ValueError):
            day = date(*map(int, match.groups()))
            # Anonymisers and unset clocks write 1 January 1900 or earlier.
            return day if day > date(1900, 1, 1) else None
    return None
