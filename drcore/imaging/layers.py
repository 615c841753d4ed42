"""The evidence as transparent pictures, which a viewer lays over the original."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from drcore.clinical.finding import Lesion
from drcore.imaging.evidence import OUTLINE_COLOURS, colours_and_opacity, ring
from drcore.imaging.field import Box, Field, Pixels

_HEAT_SIDE = 640  # a heatmap has no detail to lose
_OUTLINES_SIDE = 2048


def frame_of_preview(preview: bytes) -> Field:
    """A preview is all field."""
    rows, columns = np.asarray(
        cv2.imdecode(np.frombuffer(preview, np.uint8), cv2.IMREAD_GRAYSCALE)
    ).shape
    return Field(
        box=Box(), outline=np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), original=(columns, rows)
    )


def heat(grid: bytes, frame: Field) -> bytes:
    layer = _clear(frame, _HEAT_SIDE)
    inside, side = frame.box.cut(layer), math.isqrt(len(grid))
    cells = np.frombuffer(grid, np.uint8, side**2).reshape(side, side)
    colours, opacity = colours_and_opacity(cells, inside.shape[1::-1])
    inside[:] = np.dstack([colours, np.rint(255 * opacity)])
    return _png(layer)


def outlines(lesions: Sequence[Lesion], frame: Field) -> bytes:
    layer = _clear(frame, _OUTLINES_SIDE)
    inside = frame.box.cut(layer)
    for lesion in lesions:
        around = ring(lesion, inside.shape[1::-1])
        cv2.polylines(inside, [around], True, (*OUTLINE_COLOURS[lesion.kind], 255), 2, cv2.LINE_AA)
    return _png(layer)


def _clear(frame: Field, side: int) -> Pixels:
    columns, rows = (round(side * each / max(frame.original)) for each in frame.original)
    return np.zeros((max(1, rows), max(1, columns), 4), np.uint8)


def _png(layer: Pixels) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(layer, cv2.COLOR_RGBA2BGRA))[1].tobytes()
