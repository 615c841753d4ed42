"""Every format but DICOM, through Pillow: which pages are photographs, and their pixels."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps
from PIL.MpoImagePlugin import MpoImageFile
from PIL.TiffImagePlugin import BITSPERSAMPLE, SUBIFD, TiffImageFile

from drcore.imaging.field import Pixels
from drcore.imaging.jpeg import describe_jpeg, end_of, jpeg_digest
from drcore.imaging.kinds import RAW
from drcore.imaging.picture import (
    MONOCHROME,
    MOST_PHOTOGRAPHS,
    Picture,
    Unreadable,
    Unsupported,
    UnsupportedColour,
    check_count,
    check_filled,
    check_size,
    whole_picture,
)
from drcore.imaging.samples import to_8_bits

_MOST_PAGES = 4 * MOST_PHOTOGRAPHS  # with their previews
_THUMBNAIL_SIDE = 256
_GLANCE_SIDE = 64
_IDENTICAL, _ALIKE = 16, 3  # grey levels between two sizes of a picture: at most, and on average
_UNCOMPRESSED = ("BMP", "PPM", "TGA")
_NO_END_MARKER = ("WEBP", "AVIF", "GIF", "QOI", "PCX")

Image.MAX_IMAGE_PIXELS = None  # `check_size` holds the limit, and says what it is


@dataclass(frozen=True, kw_only=True)
class _Page:
    index: int
    size: tuple[int, int]
    colour: bool
    marked: bool
    """The file itself calls it a reduced copy."""


class Raster:
    """Pages are counted from 0."""

    def __init__(self, data: bytes, kind: str) -> None:
        self._data, self._kind = data, kind
        self.image = open_raster(data, kind)
        """For its header. Each decoding opens its own, since that changes it."""
        self._previewed: int | None = None
        self._glances: dict[_Page, Pixels] = {}

    def photographs(self) -> list[int]:
        """Every page but the previews. One that cannot be found is listed, and fails to decode."""
        pages, broken = _pages(self.image)
        if len(pages) > MOST_PHOTOGRAPHS and not any(page.colour for page in pages):
            raise Unsupported(MONOCHROME)
        largest = max(pages, key=lambda page: max(page.size))
        full = [page for page in pages if page.size == largest.size or not _is_slight(page)]
        if len(full) > MOST_PHOTOGRAPHS or len(pages) > _MOST_PAGES:
            check_size(*largest.size)
            check_count(len(pages))
        # A copy must match everywhere: to grade a preview costs little, and to drop a lesion much.
        kept = [
            page
            for page in full
            if not any(gap.max() <= _IDENTICAL for _, gap in self._larger(page, full))
        ]
        if pages[0] not in kept:
            alike = (index for index, gap in self._larger(pages[0], kept) if gap.mean() <= _ALIKE)
            self._previewed = next(alike, None)
        return [page.index for page in kept] + broken

    def decode(self, index: int, side: int) -> Picture:
        image = open_raster(self._data, self._kind)
        image.seek(index)
        picture = decode_raster(image, self._data, side)
        if index == self._previewed:
            # The first page has always named a file's photograph, and erasures hang on that name.
            return replace(picture, digest=self.decode(0, side).digest, corrected=True)
        return picture

    def _larger(self, page: _Page, others: list[_Page]) -> Iterator[tuple[int, Pixels]]:
        """Each clearly larger page's index, and how this page differs from it at a glance."""
        for other in others:
            if max(other.size) > 1.3 * max(page.size):
                with suppress(Exception):  # reported when that page's own turn comes
                    yield other.index, cv2.absdiff(self._glance(page), self._glance(other))

    def _glance(self, page: _Page) -> Pixels:
        if page not in self._glances:
            pixels = self.decode(page.index, 2 * _GLANCE_SIDE).pixels
            size = (_GLANCE_SIDE, _GLANCE_SIDE)
            self._glances[page] = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        return self._glances[page]


def open_raster(data: bytes, kind: str) -> ImageFile.ImageFile:
    image = Image.open(BytesIO(data), formats=[kind])
    # A raw file shows Pillow only its thumbnail, and keeps the sensor's data in a directory below.
    if isinstance(image, TiffImageFile) and _is_marked(image, 0) and SUBIFD in image.tag_v2:
        raise UnsupportedColour(RAW)
    return image


def camera_of(image: Image.Image) -> str:
    # The base method reads only what came before the pixels; PNG's own would decode them.
    exif = Image.Image.getexif(image)
    names = (str(exif.get(tag, "")) for tag in (ExifTags.Base.Make, ExifTags.Base.Model))
    return " ".join(" ".join(names).replace("\0", " ").split())


def is_colour(image: Image.Image) -> bool:
    return Image.getmodebase(image.mode) != "L"


def decode_raster(image: Image.Image, data: bytes, side: int) -> Picture:
    check_size(*image.size)
    if not is_colour(image):
        raise Unsupported(MONOCHROME)
    if image.format in ("JPEG", "MPO"):
        return _jpeg(image, data[image.offset :] if isinstance(image, MpoImageFile) else data, side)
    _check_whole(image, data)
    deep, index = _is_deep(image, data), image.tell()
    pixels = _upright_rgb(image)
    if deep and pixels.max() < 64:
        rescaled = _rescaled(data, index)
        if not np.array_equal(rescaled, pixels):
            return whole_picture(rescaled, side, stated=pixels)
    return whole_picture(pixels, side)


def _pages(image: Image.Image) -> tuple[list[_Page], list[int]]:
    """The pages that can be found, and the index of a broken one that ends them."""
    if image.format in ("GIF", "PNG", "WEBP", "AVIF"):
        # An animation's frames are all alike, and to seek one is to decode those before it.
        length = min(getattr(image, "n_frames", 1), _MOST_PAGES + 1)
        first = _Page(index=0, size=image.size, colour=is_colour(image), marked=False)
        return [replace(first, index=index) for index in range(length)], []
    pages: list[_Page] = []
    for index in range(_MOST_PAGES + 1):
        try:
            image.seek(index)
        except EOFError:
            break
        except Exception:  # each of Pillow's readers fails in its own way
            # Editors often drop an MPO's preview and leave it in the index.
            if isinstance(image, MpoImageFile) and _is_marked(image, index):
                continue
            return pages, [index]
        marked = _is_marked(image, index)
        pages.append(_Page(index=index, size=image.size, colour=is_colour(image), marked=marked))
    return pages, []


def _is_marked(image: Image.Image, index: int) -> bool:
    if isinstance(image, MpoImageFile) and image.mpinfo:
        return "Thumbnail" in image.mpinfo[0xB002][index]["Attribute"]["MPType"]
    if isinstance(image, TiffImageFile):
        return bool(image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1)
    return False


def _is_slight(page: _Page) -> bool:
    """Beside a larger page, this is a preview whatever it shows."""
    return page.marked or min(page.size) < _THUMBNAIL_SIDE


def _check_whole(image: Image.Image, data: bytes) -> None:
    """Most decoders take the zeros of an unfinished, preallocated copy for pixels."""
    if image.format == "PNG" and data.rfind(b"IEND") < 0:
        raise Unreadable("the PNG has no end marker: it is cut short or zero-filled")
    if image.format == "JPEG2000":
        end_of(data, len(data) // 2)
    if image.format in _NO_END_MARKER and not any(data[-256:]):
        raise Unreadable("the file ends in zeros, as an unfinished copy does")
    if image.format == "TIFF" and image.info.get("compression") == "raw":
        check_filled(np.asarray(image))
    if image.format in _UNCOMPRESSED and not any(data[-256:]):
        rows = np.asarray(image)
        check_filled(rows)
        check_filled(rows[::-1])  # BMP and TGA usually store the bottom row first


def _is_deep(image: Image.Image, data: bytes) -> bool:
    """Whether it has 16 bits a sample, of which Pillow keeps the upper 8."""
    if isinstance(image, TiffImageFile):
        return 16 in image.tag_v2.get(BITSPERSAMPLE, ())
    return image.format == "PNG" and data[24] == 16


def _rescaled(data: bytes, index: int) -> Pixels:
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    _, (samples,) = cv2.imdecodemulti(
        np.frombuffer(data, np.uint8), flags, None, (index, index + 1)
    )
    return cv2.cvtColor(to_8_bits(samples, 16), cv2.COLOR_BGR2RGB)


def _jpeg(image: Image.Image, data: bytes, side: int) -> Picture:
    digest = jpeg_digest(data)
    width, height = image.size
    if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
        width, height = height, width
    if describe_jpeg(data).lossy:
        image.draft("RGB", (side, side))
    return Picture(pixels=_upright_rgb(image), width=width, height=height, digest=digest)


def _upright_rgb(image: Image.Image) -> Pixels:
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        clear = image.convert("RGBA")
        image = Image.new("RGB", image.size)
        image.paste(clear, mask=clear)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
