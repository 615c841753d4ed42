"""A DICOM file's frames as pictures. A compressed stream is believed before the header."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, convert_color_space
from pydicom.pixels.utils import get_expected_length

from drcore.imaging.field import Pixels
from drcore.imaging.jpeg import J2K_START, Jpeg, describe_jpeg, describe_jpeg_2000, end_of
from drcore.imaging.picture import (
    MONOCHROME,
    MOST_PHOTOGRAPHS,
    Picture,
    Unreadable,
    Unsupported,
    check_count,
    check_filled,
    check_size,
    whole_picture,
)
from drcore.imaging.raster import decode_raster, open_raster
from drcore.imaging.samples import Samples, is_green, is_ycbcr, to_8_bits

_JP2_START = b"\0\0\0\x0cjP"
_LOSSLESS_JPEG = (uid.JPEGLossless, uid.JPEGLosslessSV1)


@dataclass(frozen=True, kw_only=True)
class _Frame:
    samples: Samples
    said_ycbcr: bool
    """The word of the header, and of a JPEG's own markers."""
    surely_rgb: bool = False
    said_planar: bool = False
    """The header says so of a stream, which has its own order."""


class Frames:
    """Frames are counted from 0."""

    def __init__(self, dataset: Dataset) -> None:
        if not dataset.get("PixelData"):
            raise Unreadable(
                "the DICOM file has no whole pixel data: it is cut short or zero-filled"
            )
        check_size(int(dataset.Columns), int(dataset.Rows))
        self._dataset = dataset
        self._ycbcr = str(dataset.PhotometricInterpretation).startswith("YBR_FULL")
        self._planar = bool(dataset.get("PlanarConfiguration"))
        self._syntax: uid.UID = dataset.file_meta.TransferSyntaxUID
        if not self._syntax.is_transfer_syntax:
            raise self._no_decoder()
        self._streams: list[bytes] = []
        stated = int(dataset.get("NumberOfFrames") or 1)
        if self._syntax.is_encapsulated:
            streams = generate_frames(dataset.PixelData, number_of_frames=stated)
            self._streams = list(islice(streams, MOST_PHOTOGRAPHS + 1))
            held = len(self._streams)
        else:
            held = len(dataset.PixelData) * stated // get_expected_length(dataset)
        # Some writers leave the number of frames out.
        self._count = dataset.NumberOfFrames = max(stated, held)
        check_count(self._count)

    def photographs(self) -> list[int]:
        return list(range(self._count))

    def decode(self, index: int, side: int) -> Picture:
        if not self._syntax.is_encapsulated or self._syntax == uid.RLELossless:
            return self._picture(self._plain(index), side)
        stream = self._streams[index]
        if stream.startswith((J2K_START, _JP2_START)):
            return self._picture(self._jpeg_2000(stream), side)
        if not stream.startswith(b"\xff\xd8"):
            raise self._no_decoder()
        jpeg = describe_jpeg(stream)
        check_size(jpeg.width, jpeg.height)
        if jpeg.bits != 8 or jpeg.jpeg_ls or self._syntax in _LOSSLESS_JPEG:
            return self._picture(self._jpeg(stream, jpeg), side)
        image = open_raster(stream, "JPEG")
        image.info.pop("exif", None)  # DICOM pixels are already as they should be shown
        picture = decode_raster(image, stream, side)
        if is_green(picture.pixels) or is_ycbcr(picture.pixels, stated=False):
            # Pillow is quick, but guesses the colours from markers, and the guess looks wrong.
            slow = self._picture(self._jpeg(stream, jpeg), side)
            return replace(slow, digest=picture.digest)
        return picture

    def _plain(self, index: int) -> _Frame:
        decoder = get_decoder(self._syntax)
        options: dict[str, Any] = {"view_only": True}
        samples, _ = decoder.as_array(self._dataset, index=index, raw=True, **options)
        if not self._syntax.is_encapsulated:
            check_filled(samples[..., -1] if self._planar else samples)
        return _Frame(samples=samples, said_ycbcr=self._ycbcr)

    def _jpeg(self, stream: bytes, jpeg: Jpeg) -> _Frame:
        end_of(stream)
        if jpeg.jpeg_ls:
            samples = imagecodecs.jpegls_decode(stream)
        else:
            # The same space in and out gives the channels as they are stored.
            space = "RGB" if self._dataset.SamplesPerPixel == 3 else None
            samples = imagecodecs.jpeg8_decode(stream, colorspace=space, outcolorspace=space)
        ycbcr = not jpeg.named_rgb and (jpeg.jfif or self._ycbcr)
        return _Frame(
            samples=samples, said_ycbcr=ycbcr, said_planar=self._planar and not jpeg.jpeg_ls
        )

    def _jpeg_2000(self, stream: bytes) -> _Frame:
        end_of(stream)
        described = describe_jpeg_2000(stream)
        check_size(described.width, described.height)
        if described.channels > 4:
            raise Unsupported(f"a picture with {described.channels} channels")
        return _Frame(
            samples=imagecodecs.jpeg2k_decode(stream, planar=False),
            said_ycbcr=self._ycbcr,
            surely_rgb=described.transformed,
            said_planar=self._planar,
        )

    def _picture(self, frame: _Frame, side: int) -> Picture:
        samples, said_bits = frame.samples, int(self._dataset.BitsStored)
        if self._dataset.PhotometricInterpretation == "PALETTE COLOR":
            samples = apply_color_lut(samples, self._dataset)[..., :3]
            # Many writers put 8-bit entries in a 16-bit table.
            table_bits = 16 if samples.max() > 255 else 8
            return whole_picture((samples >> (table_bits - 8)).astype(np.uint8), side)
        if samples.ndim != 3 or samples.shape[2] < 3:
            raise Unsupported(MONOCHROME)
        samples = samples[..., :3]
        pixels = to_8_bits(samples, said_bits)
        ycbcr = not frame.surely_rgb and is_ycbcr(pixels, stated=frame.said_ycbcr)
        if frame.said_planar:
            samples = samples.reshape(3, *samples.shape[:2]).transpose(1, 2, 0)
        stated = (samples >> (said_bits - 8) if said_bits > 8 else samples).astype(np.uint8)
        if ycbcr == frame.said_ycbcr and np.array_equal(pixels, stated):
            return whole_picture(_rgb(pixels, ycbcr), side)
        stated = _rgb(stated, frame.said_ycbcr and bool(stated.any()))
        return whole_picture(_rgb(pixels, ycbcr), side, stated)

    def _no_decoder(self) -> Unreadable:
        name = self._syntax.name[:80]
        return Unreadable(f"there is no decoder for its compression, {name}, or it is damaged")


def _rgb(pixels: Pixels, ycbcr: bool) -> Pixels:
    return convert_color_space(pixels, "YBR_FULL", "RGB") if ycbcr else pixels
