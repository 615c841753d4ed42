"""What samples are, judged by their values, since headers misstate both depth and colour."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from drcore.imaging.field import Pixels

Samples = NDArray[Any]  # unsigned, up to 16 bits

_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
_POINTS_A_SIDE = 48
_NEUTRAL = 128


def to_8_bits(samples: Samples, stated: int) -> Pixels:
    """Scaled by the bits that the values use, which may be fewer than they are stored in."""
    return samples if samples.itemsize == 1 else _scaled(samples, _depth(samples, stated))


def _depth(samples: Samples, stated: int) -> int:
    brightest, some = int(samples.max()), samples[::4, ::4]
    fitting = [bits for bits in _SENSOR_DEPTHS if brightest >> bits == 0]
    for bits in (bits for bits in fitting if bits < stated):
        used = np.bincount(_scaled(some, bits).ravel()) > 0
        # A dark picture that was scaled up to its depth has gaps between levels, and stays dark.
        if used.mean() > 0.6 or (bits == 8 and used.sum() > 16):
            return bits
    # Lossy compression overshoots here and there.
    return stated if np.mean(some >> stated > 0) < 0.05 else fitting[0]


def _scaled(samples: Samples, bits: int) -> Pixels:
    return np.asarray(np.minimum(samples >> max(0, bits - 8), 255), np.uint8)


def is_ycbcr(pixels: Pixels, *, stated: bool) -> bool:
    """Overrules what is stated only where no retina could be coded that way."""
    points = _points(pixels)
    luma, blue, red = points.T
    if stated:
        # Colours that were converted from RGB convert back into its range. RGB itself does not.
        back = cv2.cvtColor(points[None][..., [0, 2, 1]] / 255, cv2.COLOR_YCrCb2RGB)[0] * 255
        impossible = (abs(back - _NEUTRAL) > _NEUTRAL + 24).any(axis=1)
        return not (impossible.mean() > 0.05 and red.mean() < _NEUTRAL - 16)
    neutral = np.maximum(abs(blue - _NEUTRAL), abs(red - _NEUTRAL)) < 10
    # As RGB, the black surround would be teal; with no surround, the whole field would be bluish.
    teal = np.mean(neutral & (luma < 24)) > 0.02
    bluish = np.mean((red > _NEUTRAL - 12) & (blue < _NEUTRAL + 24)) > 0.99
    return bool(teal or (bluish and np.median(red) > _NEUTRAL >= np.median(blue)))


def is_green(pixels: Pixels) -> bool:
    """As RGB comes out when it is taken for YCbCr and converted."""
    red, green, _ = _points(pixels).mean(axis=0)
    return bool(green > red)


def _points(pixels: Pixels) -> NDArray[np.float32]:
    rows, columns = (max(1, side // _POINTS_A_SIDE) for side in pixels.shape[:2])
    return pixels[::rows, ::columns].reshape(-1, 3).astype(np.float32)
