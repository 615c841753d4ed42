"""Finds the camera's field of view in a picture, and crops to it."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs return loosely typed arrays, so these aliases carry the meaning.
Pixels = NDArray[Any]  # uint8, height x width (x RGB)
Floats = NDArray[Any]  # float32

_SEARCH_SIDE = 384
_SMALLEST_FIELD = 0.04  # of the picture's area
_LETTER = np.ones((7, 7), np.uint8)  # wider than the strokes of burnt-in text


@dataclass(frozen=True, kw_only=True)
class Box:
    """A rectangle in fractions of a picture, so that it holds at any decoding scale."""

    left: float = 0
    top: float = 0
    width: float = 1
    height: float = 1

    def within(self, x: float, y: float) -> tuple[float, float]:
        """From fractions of the picture to fractions of the box."""
        return float((x - self.left) / self.width), float((y - self.top) / self.height)

    def around(self, x: float, y: float) -> tuple[float, float]:
        """From fractions of the box to fractions of the picture."""
        return float(self.left + x * self.width), float(self.top + y * self.height)

    def cut(self, pixels: Pixels) -> Pixels:
        rows, columns = pixels.shape[:2]
        top, left = round(self.top * rows), round(self.left * columns)
        bottom = round((self.top + self.height) * rows)
        right = round((self.left + self.width) * columns)
        return pixels[top:bottom, left:right]


@dataclass(frozen=True, kw_only=True)
class Crop:
    """A picture's field, or its whole frame, stretched to a square."""

    pixels: Pixels
    inside: Pixels  # 255 within the field, 0 outside
    box: Box


@dataclass(frozen=True, kw_only=True)
class Field:
    """Where the retina lies in a picture."""

    box: Box
    outline: Floats  # in fractions of the box
    original: tuple[int, int]  # the upright original's width and height
    on_white: bool = False  # as on paper; a camera's surround is black

    @property
    def size(self) -> tuple[float, float]:
        """The box's width and height, in the original's pixels."""
        return self.box.width * self.original[0], self.box.height * self.original[1]

    def in_original(self, x: float, y: float) -> tuple[int, int]:
        """From fractions of the box to the original's pixels."""
        x, y = self.box.around(x, y)
        return int(x * self.original[0]), int(y * self.original[1])

    def in_whole_frame(self) -> "Field":
        box = self.box
        outline = self.outline * (box.width, box.height) + (box.left, box.top)
        return replace(self, box=Box(), outline=outline)

    def crop(self, pixels: Pixels, size: int) -> Crop:
        inside = np.zeros((size, size), np.uint8)
        cv2.fillConvexPoly(inside, np.rint(self.outline * (size - 1)).astype(np.int32), 255)
        return Crop(pixels=resize(self.box.cut(pixels), size, size), inside=inside, box=self.box)


def find_field(pixels: Pixels, original: tuple[int, int] | None = None) -> Field:
    """`original` is the picture's width and height, where `pixels` is a smaller copy."""
    box, outline = _box_and_outline(pixels)
    original = original or (pixels.shape[1], len(pixels))
    return Field(box=box, outline=outline, original=original, on_white=pixels[0, 0].min() > 235)


def crop_to_field(pixels: Pixels, size: int, *, whole_frame: bool = False) -> Crop:
    field = find_field(pixels)
    return (field.in_whole_frame() if whole_frame else field).crop(pixels, size)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resizes without aliasing. OpenCV's area filter is fast only at whole ratios, so it halves."""
    while pixels.shape[1] >= 4 * width and pixels.shape[0] >= 4 * height:
        pixels = halve(pixels)
    return halve(cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR))


def halve(pixels: Pixels) -> Pixels:
    rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
    even = pixels[: 2 * rows, : 2 * columns]
    return cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)


def _box_and_outline(pixels: Pixels) -> tuple[Box, Floats]:
    """The field's box, and its outline in fractions of it. With no field, the whole picture."""
    scale = min(1.0, _SEARCH_SIDE / max(pixels.shape[:2]))
    rows, columns = (max(1, round(side * scale)) for side in pixels.shape[:2])
    small = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_LINEAR)
    lit = _trimmed(_lit(small))
    patches, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(patch) for patch in patches]
    if max(areas, default=0) < _SMALLEST_FIELD * rows * columns:
        return Box(), np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    # A shadow can split the field in two, so every large patch counts.
    large = [patch for patch, area in zip(patches, areas, strict=True) if area > max(areas) / 5]
    hull = cv2.convexHull(np.concatenate(large))[:, 0]
    left, top, width, height = cv2.boundingRect(hull)
    box = Box(left=left / columns, top=top / rows, width=width / columns, height=height / rows)
    return box, (hull - (left, top)) / (max(1, width - 1), max(1, height - 1))


def _trimmed(lit: Pixels) -> Pixels:
    """Without lettering, or the camera's orientation notch and the black beside it."""
    lit = cv2.morphologyEx(lit, cv2.MORPH_OPEN, _LETTER)
    width = max(lit.shape) // 20 * 2 + 1
    around = cv2.blur(lit, (width, width), borderType=cv2.BORDER_CONSTANT)
    # Half of the square around a point on the field's edge is lit, and less around one on a bump.
    return cv2.bitwise_and(lit, cv2.threshold(around, 115, 255, cv2.THRESH_BINARY)[1])


def _lit(small: Pixels) -> Pixels:
    """255 where a pixel is brighter than the camera's surround and is not a white border."""
    red, green, blue = cv2.split(small)
    brightest = cv2.max(cv2.max(red, green), blue)
    border = _white_border(cv2.min(cv2.min(red, green), blue))
    counts = cv2.calcHist([brightest], [0], cv2.bitwise_not(border), [256], [0, 256]).cumsum()
    surround, bright = np.searchsorted(counts, counts[-1] * np.array([0.01, 0.9]))
    # A field that fills the frame has no surround, and its darkest part must stay in.
    surround = min(surround, 24)
    level = float(surround + np.clip((bright - surround) * 0.08, 3, 14))
    return cv2.subtract(cv2.threshold(brightest, level, 255, cv2.THRESH_BINARY)[1], border)


def _white_border(darkest: Pixels) -> Pixels:
    """White that reaches a corner. Glare is white too, but stays inside the field."""
    white = cv2.threshold(darkest, 235, 1, cv2.THRESH_BINARY)[1]
    rows, columns = white.shape
    for x, y in ((0, 0), (columns - 1, 0), (0, rows - 1), (columns - 1, rows - 1)):
        if white[y, x] == 1:
            cv2.floodFill(white, None, (x, y), 255)
    return cv2.threshold(white, 1, 255, cv2.THRESH_BINARY)[1]
