"""A file, read once, as header facts and pictures. Any failure is an `UnusableFile`."""

import os
import stat
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from drcore.clinical.identity import Header
from drcore.errors import JobError
from drcore.imaging.evidence import OWN_MARK
from drcore.imaging.field import Pixels
from drcore.imaging.kinds import HEAD, kind_of
from drcore.imaging.picture import (
    MONOCHROME,
    MOST_BYTES,
    WIDE_FIELD,
    Inaccessible,
    Picture,
    Unreadable,
    Unsupported,
    UnsupportedColour,
    UnusableFile,
)
from drcore.imaging.raster import Raster, camera_of, is_colour

_WIDE_FIELD_MAKERS = ("optos", "clarus")
_HEADER_FIRST = ("DICOM", "JPEG", "PNG", "BMP")

# These quote header values, which are patient data.
warnings.filterwarnings("ignore", module=r"pydicom\.|PIL\.")


class _Pictures(Protocol):
    def photographs(self) -> list[int]: ...

    def decode(self, index: int, side: int) -> Picture: ...


class Source:
    """A file that may hold photographs. With `header_only`, it cannot decode them."""

    def __init__(self, path: Path, *, header_only: bool = False) -> None:
        self.header = Header()
        with self._refusing():
            kind, data, size = _read(path, header_only)
            self.header = Header(kind=kind)
            if size <= MOST_BYTES or kind in _HEADER_FIRST:
                pictures = self._open_dicom(data) if kind == "DICOM" else self._open_raster(data)
            if size > MOST_BYTES:
                raise Unreadable(f"the file is over the limit of {MOST_BYTES // 10**6} MB")
            if not header_only:
                self._pictures = pictures()
                self._indexes = self._pictures.photographs()

    @property
    def frames(self) -> Sequence[int | None]:
        """Each photograph's page or frame, counted from 1. A lone photograph has no number."""
        return [index + 1 for index in self._indexes] if len(self._indexes) > 1 else [None]

    def decode(self, side: int, frame: int | None = None) -> Picture:
        """At least `side` pixels each way, if the original has them. With no frame, the first."""
        with self._refusing():
            return self._pictures.decode(frame - 1 if frame else self._indexes[0], side)

    def _open_dicom(self, data: bytes) -> Callable[[], _Pictures]:
        """Reads the header now, and leaves the pixel data until it is asked for."""
        from drcore.imaging import dicom, dicom_pixels  # slow to import; many archives hold none

        dataset = dicom.read_dataset(data, pixels=False)
        self.header = dicom.header_of(dataset)
        dicom.check_scope(dataset)
        if _is_wide_field(self.header):
            raise UnsupportedColour(WIDE_FIELD)
        return lambda: dicom_pixels.Frames(dicom.read_dataset(data, pixels=True))

    def _open_raster(self, data: bytes) -> Callable[[], _Pictures]:
        raster = Raster(data, self.header.kind)
        self.header = Header(kind=self.header.kind, camera=camera_of(raster.image)[:256])
        if raster.image.info.get("comment") == OWN_MARK:
            raise Unsupported("a heatmap that drscreen drew")
        if _is_wide_field(self.header):
            colour = is_colour(raster.image)
            raise UnsupportedColour(WIDE_FIELD) if colour else Unsupported(MONOCHROME)
        return lambda: raster

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except UnusableFile as unusable:
            unusable.header = self.header
            raise
        except Exception as error:  # decoders raise every kind, and their text may quote the header
            damage = Unreadable(
                f"the {self.header.kind} data is damaged or cut short ({type(error).__name__})"
            )
            damage.header = self.header
            raise damage from error


def check_colour(pixels: Pixels) -> None:
    """Refuses grey or green-only pictures stored as RGB. A blank frame is a failed photograph."""
    step = max(1, len(pixels) // 64)
    red, green, blue = cv2.split(pixels[::step, ::step].astype(np.int16))
    lit = (green > 30) & (green < 235)
    if lit.mean() < 0.05:
        return
    colour = np.maximum(abs(red - green), abs(blue - green))[lit]
    if (colour <= 3).mean() > 0.97 or (np.maximum(red, blue)[lit] <= 8).mean() > 0.97:
        raise Unsupported(MONOCHROME)


def read_pixels(path: Path, side: int = 1024) -> Pixels:
    """For files that a person chose, where a bad one should stop the job."""
    try:
        return Source(path).decode(side).pixels
    except UnusableFile as unusable:
        raise JobError(f"{path} cannot be used: {unusable}.") from unusable


def _is_wide_field(header: Header) -> bool:
    return any(maker in header.camera.lower() for maker in _WIDE_FIELD_MAKERS)


def _read(path: Path, header_only: bool) -> tuple[str, bytes, int]:
    """The kind, the bytes and the size. Past the limit, only the header is read."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise Unsupported("a pipe, a device or a link to a folder, not an ordinary file")
        with path.open("rb", buffering=0) as file:
            kind = kind_of(file.read(HEAD), path)
            size = os.fstat(file.fileno()).st_size
            brief = size > MOST_BYTES or (header_only and kind in _HEADER_FIRST)
            file.seek(0)
            return kind, file.read(2**20 if brief else -1), size
    except OSError as error:
        raise Inaccessible(f"it could not be opened: {error.strerror}") from error
