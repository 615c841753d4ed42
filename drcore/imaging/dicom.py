"""DICOM: header facts, what the header rules out, and pixels."""

import logging
import re
from contextlib import suppress
from datetime import date
from io import BytesIO
from typing import Any

import numpy as np
from pydicom import Dataset, config, dcmread, uid
from pydicom.encaps import get_frame
from pydicom.multival import MultiValue
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, convert_color_space

from drcore.clinical.identity import Eye, Header, Identity
from drcore.imaging.field import Pixels
from drcore.imaging.picture import (
    MOST_PHOTOGRAPHS,
    Picture,
    Unreadable,
    Unsupported,
    check_filled,
    check_size,
    whole_picture,
)
from drcore.imaging.raster import MONOCHROME, decode_dicom_jpeg

# pydicom's complaints quote the values, which are patient data.
logging.getLogger("pydicom").setLevel(logging.CRITICAL)
config.settings.reading_validation_mode = config.IGNORE

_PHOTOGRAPHS = {
    uid.OphthalmicPhotography8BitImageStorage,
    uid.OphthalmicPhotography16BitImageStorage,
    uid.VLPhotographicImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,  # often holds a single frame
}
_OTHER_LIGHT = {
    "REDFREE": "a red-free photograph",
    "FA": "fluorescein angiography",
    "ICG": "indocyanine green angiography",
    "RED": "a red-light photograph",
    "BLUE": "a blue-light photograph",
}
_EYES = {"R": [Eye.RIGHT], "OD": [Eye.RIGHT], "L": [Eye.LEFT], "OS": [Eye.LEFT], "B": list(Eye)}
_WIDE_FIELD_DEGREES = 90


def read_dataset(data: bytes, *, pixels: bool) -> Dataset:
    dataset = dcmread(BytesIO(data), force=True, stop_before_pixels=not pixels)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


def header_of(dataset: Dataset) -> Header:
    days = ("AcquisitionDateTime", "AcquisitionDate", "StudyDate", "SeriesDate", "ContentDate")
    makers = ("Manufacturer", "ManufacturerModelName")
    name = _text(dataset, "PatientName").strip("=").split("=")[0]
    family, *others = (part.strip() for part in name.split("^"))
    sides = (_text(dataset, keyword).upper() for keyword in ("ImageLaterality", "Laterality"))
    return Header(
        kind="DICOM",
        identity=Identity(
            patient_id=_text(dataset, "PatientID"),
            issuer=_text(dataset, "IssuerOfPatientID"),
            patient_name=", ".join(filter(None, [family, " ".join(filter(None, others))])),
            birth_date=_day(dataset, "PatientBirthDate"),
            taken_on=next(filter(None, (_day(dataset, keyword) for keyword in days)), None),
        ),
        eyes=tuple(eye for side in sides for eye in _EYES.get(side, [])),
        study=_text(dataset, "StudyInstanceUID"),
        series=_text(dataset, "SeriesInstanceUID"),
        instance=_text(dataset, "SOPInstanceUID"),
        accession=_text(dataset, "AccessionNumber"),
        study_date=_day(dataset, "StudyDate"),
        institution=_text(dataset, "InstitutionName"),
        station=_text(dataset, "StationName"),
        camera=" ".join(_text(dataset, keyword) for keyword in makers).strip(),
    )


def check_scope(dataset: Dataset) -> None:
    """The header can rule a file out. Only its pixels can rule it in."""
    stored = dataset.get("SOPClassUID") or getattr(dataset, "file_meta", {}).get(
        "MediaStorageSOPClassUID"
    )
    stored = uid.UID(str(getattr(stored, "value", stored) or ""))
    if stored == uid.MediaStorageDirectoryStorage:
        raise Unsupported("a DICOMDIR, which only lists other files")
    # A class that the standard does not know may be a vendor's, or damaged.
    if stored.type == "SOP Class" and stored not in _PHOTOGRAPHS:
        name = stored.name.removesuffix(" Storage").replace("Tomography", "Tomography (OCT)", 1)
        raise Unsupported(f"DICOM {name}, not a colour fundus photograph")
    for value in _text(dataset, "ImageType").upper().split("\\")[2:]:
        if value in _OTHER_LIGHT:
            raise Unsupported(_OTHER_LIGHT[value])
    if float(dataset.get("HorizontalFieldOfView") or 0) >= _WIDE_FIELD_DEGREES:
        raise Unsupported("a wide-field photograph")
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > MOST_PHOTOGRAPHS:
        raise Unsupported(f"a video: {frames} frames is over the limit of {MOST_PHOTOGRAPHS}")
    if _text(dataset, "PhotometricInterpretation").startswith("MONOCHROME"):
        raise Unsupported(MONOCHROME)


def decode_dicom(data: bytes, index: int, side: int) -> Picture:
    dataset = read_dataset(data, pixels=True)
    if not dataset.get("PixelData"):
        raise Unreadable("the DICOM file has no whole pixel data: it is cut short or zero-filled")
    check_size(int(dataset.Columns), int(dataset.Rows))
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit) and dataset.BitsStored == 8:
        count = int(dataset.get("NumberOfFrames") or 1)
        frame = get_frame(dataset.PixelData, index, number_of_frames=count)
        return decode_dicom_jpeg(frame, side, said_rgb=dataset.PhotometricInterpretation == "RGB")
    return whole_picture(_rgb(dataset, syntax, index), side)


def _rgb(dataset: Dataset, syntax: uid.UID, index: int) -> Pixels:
    try:
        decoder = get_decoder(syntax)
    except NotImplementedError:
        decoder = None
    if decoder is None or not decoder.is_available:
        raise Unreadable(f"there is no decoder for its compression, {syntax.name[:80]}")
    # GDCM aborts the process on some damage, so Pillow takes what it can read exactly.
    exact = syntax in uid.JPEG2000TransferSyntaxes[:2] and dataset.BitsStored <= 8
    options: dict[str, Any] = {"view_only": True, "decoding_plugin": "pillow" if exact else ""}
    samples, found = decoder.as_array(dataset, index=index, raw=True, **options)
    if not syntax.is_compressed:
        check_filled(samples[..., -1] if dataset.get("PlanarConfiguration") else samples)
    colours, bits = str(found["photometric_interpretation"]), int(found["bits_stored"])
    if colours == "PALETTE COLOR":
        samples = apply_color_lut(samples, dataset)[..., :3]
        # Many writers put 8-bit entries in a 16-bit table.
        bits = 16 if samples.max() > 255 else 8
    pixels: Pixels = (samples >> max(0, bits - 8)).astype(np.uint8) if bits > 8 else samples
    if pixels.ndim != 3 or pixels.shape[2] != 3:
        raise Unsupported(MONOCHROME)
    pixels = pixels.astype(np.uint8, copy=False)
    if colours.startswith("YBR_FULL"):
        return convert_color_space(pixels, "YBR_FULL", "RGB")
    return pixels


def _text(dataset: Dataset, keyword: str) -> str:
    value = dataset.get(keyword)
    parts = value if isinstance(value, MultiValue) else [] if value is None else [value]
    text = "\\".join(map(str, parts)).encode(errors="replace").decode()
    return text.replace("\0", "").strip()[:256]


def _day(dataset: Dataset, keyword: str) -> date | None:
    # ACR-NEMA wrote dots between the parts.
    if match := re.match(r"(\d{4})[./-]?(\d\d)[./-]?(\d\d)", _text(dataset, keyword)):
        with suppress(ValueError):
            day = date(*map(int, match.groups()))
            # Anonymisers and unset clocks write 1 January 1900 or earlier.
            return day if day > date(1900, 1, 1) else None
    return None
