"""A file, read once, as header facts and a picture. Any failure is an `UnusableFile`."""

import os
import stat
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from drcore.clinical.identity import Header
from drcore.errors import JobError
from drcore.imaging.evidence import OWN_MARK
from drcore.imaging.field import Pixels
from drcore.imaging.kinds import HEAD, kind_of
from drcore.imaging.picture import (
    MOST_BYTES,
    Inaccessible,
    Picture,
    Unreadable,
    Unsupported,
    UnusableFile,
)
from drcore.imaging.raster import MONOCHROME, Raster, camera_of, open_raster

_WIDE_FIELD_MAKERS = ("optos", "clarus")

# These quote header values, which are patient data.
warnings.filterwarnings("ignore", module=r"pydicom\.|PIL\.")


class Source:
    """A file that may hold a photograph. Opening it reads the header and decodes nothing."""

    def __init__(self, path: Path, *, header_only: bool = False) -> None:
        self.header = Header()
        self.frames: Sequence[int | None] = [None]
        """Each photograph's page or frame, counted from 1. A lone photograph has no number."""
        with self._refusing():
            kind, self._data, size = _read(path, header_only)
            self.header = Header(kind=kind)
            self._read_header()
            if any(maker in self.header.camera.lower() for maker in _WIDE_FIELD_MAKERS):
                raise Unsupported("a wide-field photograph")
            if size > MOST_BYTES:
                raise Unreadable(f"the file is over the limit of {MOST_BYTES // 10**6} MB")

    def decode(self, side: int, frame: int | None = None) -> Picture:
        """At least `side` pixels each way, if the original has them."""
        with self._refusing():
            if self.header.kind == "DICOM":
                from drcore.imaging.dicom import decode_dicom

                return decode_dicom(self._data, (frame or 1) - 1, side)
            return Raster(self._data, self.header.kind).decode((frame or 1) - 1, side)

    def _read_header(self) -> None:
        if self.header.kind == "DICOM":
            from drcore.imaging import dicom  # slow to import, and many archives hold none

            dataset = dicom.read_dataset(self._data, pixels=False)
            self.header = dicom.header_of(dataset)
            dicom.check_scope(dataset)
            if (count := int(dataset.get("NumberOfFrames") or 1)) > 1:
                self.frames = range(1, count + 1)
        else:
            image = open_raster(self._data, self.header.kind)
            self.header = Header(kind=self.header.kind, camera=camera_of(image)[:256])
            if image.info.get("comment") == OWN_MARK:
                raise Unsupported("a heatmap that drscreen drew")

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


def _read(path: Path, header_only: bool) -> tuple[str, bytes, int]:
    """The kind, the bytes and the size. Past the limit, only the header is read."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise Unsupported("a pipe, a device or a link to a folder, not an ordinary file")
        with path.open("rb", buffering=0) as file:
            kind = kind_of(file.read(HEAD), path)
            size = os.fstat(file.fileno()).st_size
            # A TIFF's header may be at its end.
            brief = size > MOST_BYTES or (header_only and kind != "TIFF")
            file.seek(0)
            return kind, file.read(2**20 if brief else -1), size
    except OSError as error:
        raise Inaccessible(f"it could not be opened: {error.strerror}") from error
