"""Everything that is not screened is named for what it is."""

import os
import re
import struct
import tracemalloc
import zlib
from functools import cache
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom.data
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from pydicom import uid

from drcore.clinical.finding import CRASHED
from drcore.clinical.grades import Outcome
from drcore.imaging import decode
from drcore.imaging.evidence import marked
from drcore.imaging.picture import Unreadable, Unsupported, UnsupportedColour
from drcore.model.bundle import open_bundle
from tests.drcore.imaging.forms import FORMS
from tests.pictures import dicom, encoded, eye, jpeg, saved, uncompressed
from worker.pool import screen_files


def green():
    return eye()[..., 1]


UNSUPPORTED = {
    "OCT": lambda: dicom(SOPClassUID=uid.OphthalmicTomographyImageStorage),
    "fluorescein": lambda: dicom(ImageType=["ORIGINAL", "PRIMARY", "", "FA"]),
    "red-free photograph": lambda: dicom(ImageType=["ORIGINAL", "PRIMARY", "", "REDFREE"]),
    "angiography": lambda: dicom(Manufacturer="OPTOS", ImageType=["ORIGINAL", "PRIMARY", "FA"]),
    "false colour": lambda: dicom(NumberOfFrames=128, Modality="OPT"),
    "infrared": lambda: dicom(NumberOfFrames=128, PhotometricInterpretation="MONOCHROME2"),
    "or OCT": lambda: encoded(
        green()[:64, :64], "TIFF", save_all=True, append_images=[Image.new("L", (64, 64))] * 40
    ),
    "Encapsulated PDF": lambda: dicom(SOPClassUID=uid.EncapsulatedPDFStorage),
    "DICOMDIR": lambda: (
        Path(pydicom.data.__file__).parent / "test_files/dicomdirtests/DICOMDIR"
    ).read_bytes(),
    "monochrome": lambda: saved(
        uncompressed(green(), SamplesPerPixel=1, PhotometricInterpretation="MONOCHROME2")
    ),
    "a monochrome": lambda: encoded(green().astype(np.uint16) * 257, "PNG"),
    "monochrome picture": lambda: encoded(np.dstack([green()] * 3)),
    "such as red-free": lambda: encoded(eye() * np.uint8([0, 1, 0]), "PNG"),
    "PDF": lambda: b"%PDF-1.7\n",
    "text": lambda: "Patient list\r\nMüller\r\n".encode(),
    "ZIP": lambda: b"PK\x03\x04" + bytes(40),
    "not a JPEG": lambda: b"\x07\x01\x02" * 100,
    "other picture file": lambda: b"\xc5\xd0\xd3\xc6\x1e\0\0\0%!PS-Adobe-3.0 EPSF-3.0",
    "too small": lambda: encoded(eye()[:20, :20]),
    "drscreen drew": lambda: marked(jpeg()),
}

COLOUR = {
    "Wide Field": lambda: dicom(
        SOPClassUID=uid.WideFieldOphthalmicPhotographyStereographicProjectionImageStorage
    ),
    "wide-field": lambda: dicom(Manufacturer="OPTOS"),
    "a wide-field": lambda: dicom(HorizontalFieldOfView=133),
    "a video: ": lambda: dicom(NumberOfFrames=17),
    "Video Photographic": lambda: dicom(SOPClassUID=uid.VideoPhotographicImageStorage),
    "a video": lambda: b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom",
    "video": lambda: b"RIFF\0\0\1\0AVI LIST",
    "HEIC": lambda: b"\0\0\0\x18ftypheic\0\0\0\0mif1heic",
    "a HEIC": lambda: b"\0\0\0\x18ftypmif1\0\0\0\0mif1heic",
    "raw": lambda: b"II*\0\x10\0\0\0CR\x02\0" + bytes(64),
    "raw file": lambda: encoded(eye(size=160), "TIFF", tiffinfo={254: 1, 330: 8}),
    "JPEG XL": lambda: imagecodecs.jpegxl_encode(eye(size=64)),
}

WHOLE = [
    *("baseline", "progressive", "png 16 bit", "tiff", "bmp", "ppm", "tga", "pcx", "qoi", "gif"),
    *("webp", "webp lossless", "avif", "jp2", "dicom jpeg", "explicit", "planar", "rle"),
    *("deflated", "dcmtk lossless", "gdcm jpeg-ls", "gdcm jpeg 2000", "htj2k"),
]


@cache
def whole(form):
    return FORMS[form](eye(size=256))


@pytest.mark.parametrize("reason", UNSUPPORTED)
def test_what_is_out_of_scope_is_named(reason, screen):
    finding = screen(UNSUPPORTED[reason]())
    assert finding.outcome == "unsupported"
    assert reason in finding.reason


@pytest.mark.parametrize("reason", [*UNSUPPORTED, *COLOUR])
def test_only_what_may_be_a_colour_photograph_is_refused_as_one(reason, tmp_path):
    (tmp_path / "file").write_bytes((UNSUPPORTED | COLOUR)[reason]())
    with pytest.raises(Unsupported, match=reason) as refusal:
        decode.check_colour(decode.Source(tmp_path / "file").decode(64).pixels)
    assert isinstance(refusal.value, UnsupportedColour) == (reason in COLOUR)


def test_a_raw_file_is_known_by_its_name_where_it_starts_as_a_tiff(screen):
    assert "raw file" in screen(whole("tiff"), "DSC_0001.NEF").reason


def test_a_large_deflated_file_gives_its_header_alone(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (900, 900, 3), np.uint8)
    (tmp_path / "file").write_bytes(FORMS["dcmtk deflated"](noise))
    assert decode.Source(tmp_path / "file", header_only=True).header.identity.patient_id == "P1"


def test_a_file_that_inflates_past_the_limit_takes_no_memory_and_names_its_patient(tmp_path):
    data = FORMS["deflated"](eye(size=64))
    start = 144 + int.from_bytes(data[140:144], "little")
    deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    parts = [zlib.decompress(data[start:], -zlib.MAX_WBITS), bytes(10**7)]
    head, zeros = (deflater.compress(part) + deflater.flush(zlib.Z_FULL_FLUSH) for part in parts)
    (tmp_path / "file").write_bytes(data[:start] + head + zeros * 300)
    tracemalloc.start()
    with pytest.raises(Unreadable, match=r"inflated.*400 MB") as refusal:
        decode.Source(tmp_path / "file")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert refusal.value.header.identity.patient_id == "P1"


@pytest.mark.parametrize("form", ["dcmtk lossless", "gdcm jpeg-ls", "gdcm jpeg 2000"])
def test_a_stream_far_larger_than_its_header_says_is_refused_undecoded(form, screen):
    data = whole(form)
    for code in (">HH", ">II"):
        size = re.escape(struct.pack(code, 256, 256))
        start = rb"(?s)(?<=\xff[\xc3\xf7]...)" if code == ">HH" else rb"(?s)(?<=\xff\x51....)"
        data = re.sub(start + size, struct.pack(code, 60_000, 60_000), data, count=1)
    assert "80 megapixels" in screen(data).reason


@pytest.mark.parametrize("kept", [0, 0.001, 0.3, 0.5, 0.9])
@pytest.mark.parametrize("filled", [False, True])
@pytest.mark.parametrize("form", WHOLE)
def test_an_unfinished_copy_is_unreadable(form, filled, kept, screen):
    data = whole(form)
    part = data[: int(len(data) * kept)]
    finding = screen(part.ljust(len(data), b"\0") if filled else part, "picture.dcm")
    assert finding.outcome == "unreadable"
    assert finding.reason


@pytest.mark.parametrize("bars", [(60, 60), (0, 60)])
def test_black_bars_are_not_an_unfinished_copy(bars, screen):
    clean = np.where(eye().max(axis=2, keepdims=True) > 20, eye(), 0).astype(np.uint8)
    pixels = np.pad(clean[60:-60], (bars, (100, 100), (0, 0)))
    assert screen(saved(uncompressed(pixels))).outcome == "graded"


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_frame_is_a_failed_photograph_and_never_a_clear_one(level, screen):
    finding = screen(encoded(np.full((600, 800, 3), level, np.uint8)))
    assert finding.outcome in ("ungradable", "not_fundus")


def test_a_damaged_file_keeps_its_header(screen):
    finding = screen(dicom(patient="A\\7", side="R")[:-9000])
    assert (finding.outcome, finding.header.identity.patient_id) == ("unreadable", "A\\7")


@pytest.mark.parametrize(
    ("code", "name"), [("ISO_IR 100", "Müller"), ("ISO_IR 144", "Иванов"), ("GB18030", "王")]
)
def test_names_keep_their_character_set(code, name, screen):
    finding = screen(dicom(SpecificCharacterSet=code, PatientName=f"{name}^A"))
    assert finding.header.identity.patient_name == f"{name}, A"


def test_too_many_pixels_are_refused_from_the_header(screen):
    data = bytearray(encoded(eye(size=64), "PNG"))
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    assert "80 megapixels" in screen(bytes(data)).reason
    assert "80 megapixels" in screen(dicom(Rows=60_000, Columns=60_000)).reason


def test_a_file_over_the_limit_still_names_its_patient(screener, tmp_path):
    (path := tmp_path / "huge").write_bytes(dicom())
    os.truncate(path, decode.MOST_BYTES + 1)
    finding = next(screener.screen([path]))
    assert (finding.outcome, finding.header.identity.patient_id) == ("unreadable", "P1")
    assert "400 MB" in finding.reason


def test_a_pipe_is_never_opened(screener, tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    assert "pipe" in next(screener.screen([tmp_path / "pipe.jpg"])).reason


def test_a_camera_is_read_from_exif(screen):
    exif = Image.Exif()
    exif[0x010F], exif[0x0110] = "Canon", "CR-2"
    assert screen(encoded(eye(), exif=exif)).header.camera == "Canon CR-2"


def test_each_of_pydicoms_own_files_gets_an_outcome_without_a_crash(site):
    paths = [each for each in Path(pydicom.data.__file__).parent.rglob("*") if each.is_file()]
    findings = dict(zip(paths, screen_files(paths, open_bundle(), site.settings), strict=True))
    assert len(findings) > 100
    assert [path.name for path, finding in findings.items() if finding == CRASHED] == []
    assert [path.name for path, each in findings.items() if each.outcome == "graded"] == []


@pytest.mark.parametrize("form", WHOLE)
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 900) | st.integers(0, 200_000), st.binary(max_size=4)), max_size=5
    ),
    kept=st.just(1.0) | st.floats(0, 1),
)
def test_cut_and_altered_files_always_end_in_an_outcome(form, edits, kept, screen):
    data = bytearray(whole(form))
    for at, replacement in edits:
        data[at % len(data) : at % len(data) + 2] = replacement
    finding = screen(bytes(data[: int(len(data) * kept)]))
    assert finding.reason or finding.outcome is Outcome.GRADED
    assert (finding.result is None) == (finding.outcome in ("unreadable", "unsupported"))
