"""From the outliner's maps to lesions, each with its kind and its outline."""

from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from drcore.clinical.finding import OUTLINE_SCALE, Lesion, LesionKind
from drcore.imaging.field import Field, Floats
from drcore.model.scores import sigmoid

_MOST_OF_A_KIND = 25  # more would hide the retina, and tell a grader nothing new
_EDGE = 0.3  # the probability at which a lesion ends
_CORNERS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


def lesions_in(
    maps: Mapping[LesionKind, Floats], thresholds: Mapping[LesionKind, float], field: Field
) -> tuple[Lesion, ...]:
    return tuple(
        _lesion(kind, patch, len(cells), field)
        for kind, cells in maps.items()
        for patch in _patches(cells, thresholds.get(kind, 0.5))[:_MOST_OF_A_KIND]
    )


def _patches(logits: Floats, threshold: float) -> list[Floats]:
    """The border cells of each patch whose peak reaches the threshold, surest first."""
    lit = (logits >= np.log(_EDGE / (1 - _EDGE))).view(np.uint8)
    borders = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    peaks = sigmoid(np.array(list(_peaks(logits, borders))))
    return [borders[at][:, 0] for at in np.argsort(-peaks) if peaks[at] >= threshold]


def _peaks(logits: Floats, borders: Sequence[Floats]) -> Iterator[float]:
    for left, top, width, height in map(cv2.boundingRect, borders):
        yield logits[top : top + height, left : left + width].max()


def _lesion(kind: LesionKind, cells: Floats, side: int, field: Field) -> Lesion:
    corners = (cells[:, None] + _CORNERS).reshape(-1, 2).astype(np.int32)
    outline = cv2.convexHull(corners)[:, 0] / side
    return Lesion(
        kind=kind,
        box=(*field.in_original(*outline.min(0)), *field.in_original(*outline.max(0))),
        outline=tuple(np.rint(outline * OUTLINE_SCALE).astype(int).ravel().tolist()),
    )
