"""Paths inside an archive."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

DICOM_SCHEME = "dicom://"
PACS_SCHEMES = (DICOM_SCHEME, "http://", "https://")


class Entry(NamedTuple):
    path: str
    size: int
    mtime_ns: int


def mtime_of(facts: os.stat_result) -> int:
    """Only ever compared, so a wild time such as Windows' 1601 is folded into a column's range."""
    return facts.st_mtime_ns % 2**63


def printable(path: str) -> str:
    """Bytes that are not UTF-8 become escapes: no database or page takes them as they are."""
    return os.fsencode(path).decode(errors="backslashreplace")


def is_mounted(root: Path) -> bool:
    """An unmounted share looks like an empty folder."""
    with suppress(OSError), os.scandir(root) as entries:
        return next(entries, None) is not None
    return False


def is_pacs(location: str) -> bool:
    return location.lower().startswith(PACS_SCHEMES)
