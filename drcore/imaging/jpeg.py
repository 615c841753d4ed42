"""What a JPEG, JPEG-LS or JPEG 2000 stream says about itself, ahead of its pixels."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from blake3 import blake3

from drcore.imaging.picture import Unreadable

J2K_START = b"\xff\x4f\xff\x51"
_START_OF_SCAN, _START_OF_TILE = 0xDA, 0x90
_METADATA = {*range(0xE0, 0xF0), 0xFE}  # APPn and COM segments
_JFIF = 0xE0
_LOSSY_FRAMES = {0xC0, 0xC1, 0xC2, 0xC9, 0xCA}
_LOSSLESS_FRAME, _LS_FRAME = 0xC3, 0xF7
_IMAGE_SIZE, _CODING_STYLE = 0x51, 0x52


@dataclass(frozen=True, kw_only=True)
class Jpeg:
    width: int
    height: int
    bits: int
    lossy: bool
    """Coded by the cosine transform, and so able to be decoded at a fraction of its size."""
    jpeg_ls: bool
    jfif: bool
    """Marked as YCbCr."""
    named_rgb: bool


@dataclass(frozen=True, kw_only=True)
class Jpeg2000:
    width: int
    height: int
    channels: int
    transformed: bool
    """It has a colour transform of its own, which the decoder undoes (DICOM PS3.5 8.2.4)."""


def describe_jpeg(data: bytes) -> Jpeg:
    segments = {marker: data[at + 4 : end] for marker, at, end in _segments(data)}
    marker = min(segments.keys() & {*_LOSSY_FRAMES, _LOSSLESS_FRAME, _LS_FRAME})
    bits, height, width = struct.unpack_from(">BHH", segments[marker])
    return Jpeg(
        width=width,
        height=height,
        bits=bits,
        lossy=marker in _LOSSY_FRAMES,
        jpeg_ls=marker == _LS_FRAME,
        jfif=segments.get(_JFIF, b"").startswith((b"JFIF", b"JFXX")),
        named_rgb=segments[marker][6::3].upper() == b"RGB",
    )


def describe_jpeg_2000(data: bytes) -> Jpeg2000:
    data = data[data.index(J2K_START) :]  # past the boxes of a JP2 file
    segments = {marker: data[at + 4 : end] for marker, at, end in _segments(data, _START_OF_TILE)}
    right, bottom, left, top, channels = struct.unpack_from(">2x4I16xH", segments[_IMAGE_SIZE])
    return Jpeg2000(
        width=right - left,
        height=bottom - top,
        channels=channels,
        transformed=bool(segments[_CODING_STYLE][4]),
    )


def jpeg_digest(data: bytes) -> str:
    """Hashes the compressed picture alone, so that edited metadata makes no new photograph."""
    digest = blake3()
    for marker, at, end in _segments(data):
        if marker == _START_OF_SCAN:
            digest.update(memoryview(data)[at : end_of(data, at)])
        elif marker not in _METADATA:
            digest.update(data[at:end])
    return digest.hexdigest()


def end_of(data: bytes, start: int = 0) -> int:
    """Decoders fill in what is missing without a word, so only the end marker shows a whole one."""
    end = data.rfind(b"\xff\xd9", start)
    if end < 0:
        raise Unreadable("the JPEG has no end marker: it is cut short or zero-filled")
    return end


def _segments(data: bytes, last: int = _START_OF_SCAN) -> Iterator[tuple[int, int, int]]:
    """Each marker, with where its segment starts and ends."""
    at, marker = 2, 0
    while marker != last:
        at = data.index(b"\xff", at)
        marker = data[at + 1]
        if marker in (0x00, 0xFF):  # padding
            at += 1
            continue
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        yield marker, at, end
        at = end
