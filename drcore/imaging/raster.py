"""JPEG, PNG and TIFF, through Pillow."""

from io import BytesIO

import numpy as np
from blake3 import blake3
from PIL import ExifTags, Image, ImageFile, ImageOps

from drcore.imaging.field import Pixels
from drcore.imaging.picture import (
    Picture,
    Unreadable,
    Unsupported,
    check_filled,
    check_size,
    whole_picture,
)

MONOCHROME = "a monochrome picture, such as red-free, infrared, angiography or OCT"
_START_OF_SCAN = 0xDA
_METADATA = {*range(0xE0, 0xF0), 0xFE}  # APPn and COM segments

Image.MAX_IMAGE_PIXELS = None  # `check_size` holds the limit, and says what it is


class Raster:
    def __init__(self, data: bytes, kind: str) -> None:
        self._data, self._kind = data, kind

    def decode(self, index: int, side: int) -> Picture:
        image = open_raster(self._data, self._kind)
        image.seek(index)
        return decode_raster(image, self._data, side)


def open_raster(data: bytes, kind: str) -> ImageFile.ImageFile:
    return Image.open(BytesIO(data), formats=[kind])


def camera_of(image: Image.Image) -> str:
    # The base method reads only what came before the pixels; PNG's own would decode them.
    exif = Image.Image.getexif(image)
    names = (str(exif.get(tag, "")) for tag in (ExifTags.Base.Make, ExifTags.Base.Model))
    return " ".join(" ".join(names).replace("\0", " ").split())


def decode_raster(image: Image.Image, data: bytes, side: int) -> Picture:
    _check(image)
    if image.format in ("JPEG", "MPO"):
        return _jpeg(image, data, side, "RGB")
    if image.format == "PNG" and data.rfind(b"IEND") < 0:
        raise Unreadable("the PNG has no end marker: it is cut short or zero-filled")
    if image.format == "TIFF" and image.info.get("compression") == "raw":
        check_filled(np.asarray(image))
    return whole_picture(_upright_rgb(image), side)


def decode_dicom_jpeg(data: bytes, side: int, *, said_rgb: bool) -> Picture:
    """Headers and streams both misstate their colours, so with no marker the pixels decide."""
    image = open_raster(data, "JPEG")
    _check(image)
    image.info.pop("exif", None)  # DICOM pixels are already as they should be shown
    if not said_rgb or "jfif" in image.info or "adobe" in image.info:
        return _jpeg(image, data, side, "RGB")
    named_rgb = [layer[0] for layer in getattr(image, "layer", [])] == list(b"RGB")
    if named_rgb:
        return _jpeg(image, data, side, "RGB")
    stored = _jpeg(image, data, side, "YCbCr")  # the channels as they are
    # Chroma stays near the middle of its range, but green and blue reach the surround's black.
    if np.percentile(stored.pixels[::8, ::8, 1:].max(axis=2), 1) < 64:
        return stored
    return _jpeg(open_raster(data, "JPEG"), data, side, "RGB")


def _check(image: Image.Image) -> None:
    check_size(*image.size)
    if Image.getmodebase(image.mode) == "L":
        raise Unsupported(MONOCHROME)


def _jpeg(image: Image.Image, data: bytes, side: int, mode: str) -> Picture:
    digest = _jpeg_digest(data)
    width, height = image.size
    if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
        width, height = height, width
    image.draft(mode, (side, side))
    pixels = np.asarray(image) if image.mode == "YCbCr" else _upright_rgb(image)
    return Picture(pixels=pixels, width=width, height=height, digest=digest)


def _jpeg_digest(data: bytes) -> str:
    """Hashes the compressed picture alone, so that edited metadata makes no new photograph."""
    digest, at = blake3(), 2
    while (at := data.index(b"\xff", at)) and data[at + 1] != _START_OF_SCAN:
        if data[at + 1] in (0x00, 0xFF):  # padding
            at += 1
            continue
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        if data[at + 1] not in _METADATA:
            digest.update(data[at:end])
        at = end
    end = data.rfind(b"\xff\xd9", at)
    if end < 0:
        raise Unreadable("the JPEG has no end marker: it is cut short or zero-filled")
    digest.update(memoryview(data)[at:end])
    return digest.hexdigest()


def _upright_rgb(image: Image.Image) -> Pixels:
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        clear = image.convert("RGBA")
        image = Image.new("RGB", image.size)
        image.paste(clear, mask=clear)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
