"""Tells files apart by their first bytes."""

import re
from pathlib import Path

from drcore.imaging.picture import Unreadable, Unsupported, UnsupportedColour

HEAD = 1024
# Pillow is only ever offered these, by its own names: some of its other readers start a program.
_READ = {
    rb"(?s).{128}DICM": "DICOM",  # first, because the preamble may hold a TIFF header
    rb"\xff\xd8\xff(?!\xf7)": "JPEG",
    rb"\x89PNG": "PNG",
    rb"(?s)II[*+]\0(?!....CR\x02)|MM\0[*+]": "TIFF",
    rb"(?s)BM.{12}[\x0c-\x7c]\0\0\0": "BMP",
    rb"(?s)RIFF....WEBP": "WEBP",
    rb"(?s)....ftyp(avi[fs]|m[is]f1(....){1,6}avi[fs])": "AVIF",
    rb"\0\0\0\x0cjP|\xff\x4f\xff\x51": "JPEG2000",
    rb"GIF8[79]a": "GIF",
    rb"P[1-6]\s+(#.*\s+)*\d+\s+\d+\s": "PPM",
    rb"qoif": "QOI",
    rb"\x0a[\0-\x05]\x01[\x01-\x08]": "PCX",
    # With no preamble, a data set starts at a low element of group 2 or 8.
    rb"(?s)[\x02\x08]\0[\0-\x20]\0([A-Z]{2}|..\0\0)|\0\x08\0[\0-\x20][A-Z]{2}": "DICOM",
    rb"(?s).\0[\x02\x0a]\0{9}....[\x18\x20]": "TGA",
}
RAW = "a camera's raw file"
_COLOUR = {
    rb"(?s)II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|FOVb|II....HEAPCCDR|....ftypcrx": RAW,
    rb"(?s)....ftyp(he[iv][cxms]|m[is]f1)": "a HEIC picture",
    rb"(?s)....(ftyp(?!M4[ABP])|moov|mdat)|RIFF....AVI|FLV\x01": "a video",
    rb"\x1a\x45\xdf\xa3|\0\0\x01[\xb3\xba]|\x30\x26\xb2\x75": "a video",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "a JPEG XL picture",
    rb"II\xbc": "a JPEG XR picture",
    rb"\xff\xd8\xff\xf7": "a bare JPEG-LS picture",
    rb"8BPS": "a Photoshop document",
}
_OTHER = {
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04": "a ZIP archive or an office document",
    rb"\x1f\x8b": "a gzip archive",
    rb"\xd0\xcf\x11\xe0": "a Windows thumbnail cache or an office document",
    rb"\0\x05\x16\x07|\0\0\0\x01Bud1": "a macOS metadata file",
    rb"\xff\xfe|\xfe\xff|[^\0-\x08\x0e-\x1a]+\Z": "a text file",
}
_RAW_SUFFIXES = {".3fr", ".arw", ".dcr", ".dng", ".iiq", ".nef", ".nrw", ".pef", ".sr2", ".srw"}
_PHOTOGRAPH_SUFFIXES = {
    *(".jpg", ".jpeg", ".mpo", ".png", ".tif", ".tiff", ".dcm", ".dicom"),
    *(".bmp", ".webp", ".avif", ".jp2", ".j2k", ".ppm", ".heic", ".heif", ".cr2", ".cr3"),
    *_RAW_SUFFIXES,
}


def kind_of(head: bytes, path: Path) -> str:
    if not head:
        raise Unreadable("the file is empty")
    kind, suffix = _match(_READ, head), path.suffix.lower()
    if kind == "TIFF" and suffix in _RAW_SUFFIXES:  # these start as any TIFF does
        raise UnsupportedColour(RAW)
    if kind:
        return kind
    if name := _match(_COLOUR, head):
        raise UnsupportedColour(name)
    if name := _match(_OTHER, head):
        raise Unsupported(name)
    if not any(head):
        raise Unreadable("the file is filled with zeros, as an unfinished copy is")
    # A photograph with a damaged start must not pass as a stray file.
    if suffix in _PHOTOGRAPH_SUFFIXES:
        raise Unreadable("it is named as a photograph, but does not start as one")
    raise Unsupported("not a JPEG, DICOM or other picture file that drscreen reads")


def _match(signatures: dict[bytes, str], head: bytes) -> str | None:
    return next((name for start, name in signatures.items() if re.match(start, head)), None)
