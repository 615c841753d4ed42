"""The pictures that people see: a preview of the field, and the heatmap or outlines over it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from drcore.clinical.finding import OUTLINE_SCALE, Lesion, LesionKind
from drcore.imaging.field import Crop, Field, Floats, Pixels

OWN_MARK = b"drscreen heatmap"
_PEAK_GRID = 112
PREVIEW_SIDE = 416
_FAINTEST = 0.2  # of full heat; below it the photograph shows through untouched
_MARGIN = 0.005 * np.array([(math.cos(turn), math.sin(turn)) for turn in np.arange(8) * np.pi / 4])
OUTLINE_COLOURS = {
    LesionKind.MICROANEURYSM: (90, 255, 90),
    LesionKind.HAEMORRHAGE: (0, 230, 255),
    LesionKind.HARD_EXUDATE: (20, 50, 255),
    LesionKind.SOFT_EXUDATE: (255, 255, 255),
}


def preview(crop: Crop, field: Field) -> bytes:
    """The field in its true shape. Its surround is blanked, with any text burnt into it."""
    shape = np.array(field.size)
    size = np.maximum(1, np.rint(shape / shape.max() * PREVIEW_SIDE)).astype(int).tolist()
    return jpeg(cv2.resize(cv2.copyTo(crop.pixels, crop.inside), size))


def jpeg(pixels: Pixels, quality: int = 85) -> bytes:
    blue_first = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", blue_first, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def heat_grid(heatmap: Floats, strength: float) -> bytes:
    """Grad-CAM, a byte a cell, as strong as retinopathy is likely: health looks quiet."""
    heat = np.maximum(heatmap, 0)
    heat = (heat - heat.min()) / max(float(np.ptp(heat)), 1e-12)
    return bytes(np.rint(255 * heat * strength**2).astype(np.uint8))


def jet_grid(heatmap: Floats) -> bytes:
    """At full strength, with one byte past the square to ask for the first paper's colours."""
    return heat_grid(heatmap, 1) + b"\xff"


def peak(heatmap: Floats, crop: Crop, field: Field) -> tuple[int, int]:
    """Where the map is strongest inside the field, in the upright original's pixels."""
    grid = (_PEAK_GRID, _PEAK_GRID)
    fine = cv2.resize(heatmap, grid, interpolation=cv2.INTER_CUBIC)
    inside = cv2.resize(crop.inside, grid, interpolation=cv2.INTER_NEAREST)
    x, y = (np.array(cv2.minMaxLoc(fine, inside)[3]) + 0.5) / _PEAK_GRID
    return field.in_original(x, y)


def overlay(picture: bytes, grid: bytes) -> bytes:
    if max(grid) <= 255 * _FAINTEST:
        return picture
    pixels = np.asarray(cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR_RGB))
    side = math.isqrt(len(grid))
    cells = np.frombuffer(grid, np.uint8, side**2).reshape(side, side)
    if len(grid) > side**2:
        jet = cv2.applyColorMap(cv2.resize(cells, pixels.shape[1::-1]), cv2.COLORMAP_JET)
        return jpeg(cv2.addWeighted(pixels, 0.6, cv2.cvtColor(jet, cv2.COLOR_BGR2RGB), 0.4, 0))
    colours, opacity = colours_and_opacity(cells, pixels.shape[1::-1])
    return jpeg(cv2.blendLinear(colours, pixels, opacity, 1 - opacity))


def colours_and_opacity(cells: Pixels, size: Sequence[int]) -> tuple[Pixels, Floats]:
    heat = cv2.resize(cells, size, interpolation=cv2.INTER_CUBIC)
    return cv2.applyColorMap(heat, _COLOURS), cv2.LUT(heat, _OPACITY)


def ring(lesion: Lesion, size: Sequence[int]) -> Pixels:
    """In a field of this size, and far enough out to leave the lesion itself in view."""
    corners = np.reshape(lesion.outline, (-1, 1, 2)) * np.array(size) / OUTLINE_SCALE
    around = np.rint(corners + _MARGIN * max(size)).reshape(-1, 2).astype(np.int32)
    return np.asarray(cv2.convexHull(around))


def outlined(picture: bytes, lesions: Sequence[Lesion]) -> bytes:
    pixels = np.asarray(cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR_RGB))
    pixels = cv2.resize(pixels, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)
    for lesion in lesions:
        around = ring(lesion, pixels.shape[1::-1])
        cv2.polylines(pixels, [around], True, OUTLINE_COLOURS[lesion.kind], 1, cv2.LINE_AA)
    return jpeg(pixels, 80)


def exhibits(picture: bytes, grid: bytes, lesions: Sequence[Lesion] = ()) -> list[bytes]:
    """The photograph, its heatmap, and its outlines if it has any."""
    return [picture, overlay(picture, grid), *([outlined(picture, lesions)] if lesions else [])]


def marked(picture: bytes) -> bytes:
    """Adds a JPEG comment, so that a heatmap saved into an archive is never screened."""
    return picture[:2] + b"\xff\xfe" + (len(OWN_MARK) + 2).to_bytes(2) + OWN_MARK + picture[2:]


_LEVELS = np.linspace(0, 1, 256)
_OPACITY = np.interp(_LEVELS, [_FAINTEST, 0.5, 1], [0, 0.5, 0.7]).astype(np.float32)
# Blue through cyan to white: no retina has these colours, and they stay in order when printed grey.
_COLOURS = np.stack(
    [
        np.interp(_LEVELS, [_FAINTEST, 0.65, 1], ramp)
        for ramp in ((0, 0, 235), (60, 220, 255), (255,) * 3)
    ],
    axis=1,
).astype(np.uint8)[:, None]
