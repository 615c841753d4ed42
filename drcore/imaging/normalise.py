"""Turns a crop into a network's input. Training and screening both call this."""

import cv2
import numpy as np

from drcore.imaging.field import Floats, Pixels
from drcore.imaging.methods import Normalisation

_COARSE = 56  # the local mean is smooth, so it is found on a grid of this side
_RIM = 0.012  # of the width; the field's edge would otherwise be the strongest feature
_CLIP = 8.0  # mean absolute deviations


def normalise(pixels: Pixels, inside: Pixels, method: Normalisation) -> Floats:
    """Height x width x RGB, and zero outside the field."""
    if method is Normalisation.COLOUR:
        return (cv2.copyTo(pixels, inside).astype(np.float32) - 114) / 58
    rim = 2 * round(_RIM * len(inside)) + 1
    inside = cv2.erode(inside, np.ones((rim, rim), np.uint8), borderValue=0)
    pixels = cv2.copyTo(pixels, inside)
    local_mean = _smooth(pixels) / np.maximum(_smooth(inside) / 255, 1e-3)[..., None]
    detail = np.zeros(pixels.shape, np.float32)
    background = cv2.resize(local_mean, inside.shape[::-1], interpolation=cv2.INTER_LINEAR)
    cv2.subtract(pixels, background, detail, inside, cv2.CV_32F)
    # Every third row and column is plenty for an average.
    deviation = np.array(cv2.mean(np.abs(detail[::3, ::3]), inside[::3, ::3].copy())[:3])
    # The floor keeps an empty channel, often blue, from becoming amplified noise.
    gain = 1 / (2 * (deviation + 0.25 * deviation.mean() + 0.3))
    rows = detail.reshape(len(detail), -1)
    rows *= np.tile(gain.astype(np.float32), pixels.shape[1])
    return np.clip(detail, -_CLIP / 2, _CLIP / 2, out=detail)


def _smooth(pixels: Pixels) -> Floats:
    coarse = pixels
    while len(coarse) >= 2 * _COARSE:
        coarse = cv2.resize(coarse, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    sigma = len(coarse) / 30
    return cv2.GaussianBlur(
        coarse.astype(np.float32), (0, 0), sigma, borderType=cv2.BORDER_CONSTANT
    )
