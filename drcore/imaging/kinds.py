"""Tells files apart by their first bytes."""

import re
from pathlib import Path

from drcore.imaging.picture import Unreadable, Unsupported

HEAD = 1024
_READ = {
    rb"(?s).{128}DICM": "DICOM",  # first, because the preamble may hold a TIFF header
    rb"\xff\xd8\xff": "JPEG",
    rb"\x89PNG": "PNG",
    rb"II[*+]\0|MM\0[*+]": "TIFF",
    # With no preamble, a data set starts at a low element of group 2 or 8.
    rb"(?s)[\x02\x08]\0[\0-\x20]\0([A-Z]{2}|..\0\0)|\0\x08\0[\0-\x20][A-Z]{2}": "DICOM",
}
_NAMED = {
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04": "a ZIP archive or an office document",
    rb"\x1f\x8b": "a gzip archive",
    rb"GIF8": "a GIF picture",
    rb"(?s)BM....\0\0\0\0": "a BMP picture",
    rb"(?s)RIFF....WEBP": "a WebP picture",
    rb"\0\0\0\x0cjP": "a bare JPEG 2000 picture",
    rb"(?s)....ftyp|RIFF....AVI": "a video or a HEIF picture",
    rb"\xd0\xcf\x11\xe0": "a Windows thumbnail cache or an office document",
    rb"\0\x05\x16\x07|\0\0\0\x01Bud1": "a macOS metadata file",
    rb"\xff\xfe|\xfe\xff|[^\0-\x08\x0e-\x1a]+\Z": "a text file",
}
_PHOTOGRAPH_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".dcm", ".dicom"}


def kind_of(head: bytes, path: Path) -> str:
    if not head:
        raise Unreadable("the file is empty")
    for signature, kind in _READ.items():
        if re.match(signature, head):
            return kind
    for signature, name in _NAMED.items():
        if re.match(signature, head):
            raise Unsupported(name)
    if not any(head):
        raise Unreadable("the file is filled with zeros, as an unfinished copy is")
    # A photograph with a damaged start must not pass as a stray file.
    if path.suffix.lower() in _PHOTOGRAPH_SUFFIXES:
        raise Unreadable("it is named as a photograph, but does not start as one")
    raise Unsupported("not a JPEG, PNG, TIFF or DICOM file")
