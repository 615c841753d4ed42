"""Turns a crop into a network's input. Training and screening both call this."""

import cv2
import numpy as np

from drcore.imaging.field import Floats, Pixels
from drcore.imaging.methods import Normalisation

_COARSE = 56  # the local mean is smooth, so it is found on a grid of this side
_RIM = 0.012  # of the width; the field's edge would otherwise be the strongest feature
_CLIP = 8.0  # mean absolute deviations
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255


def normalise(pixels: Pixels, inside: Pixels, method: Normalisation) -> Floats:
    """Height x width x RGB."""
    match method:
        case Normalisation.LOCAL_CONTRAST:
            return _local_contrast(pixels, inside)
        case Normalisation.COLOUR:
            return (cv2.copyTo(pixels, inside).astype(np.float32) - 114) / 58
        case Normalisation.PLAIN:
            return as_imagenet(pixels)
        case Normalisation.CLAHE:
            return as_imagenet(equalise(pixels))


def as_imagenet(pixels: Pixels) -> Floats:
    return (pixels - _IMAGENET_MEAN) / _IMAGENET_DEVIATION


def equalise(pixels: Pixels) -> Pixels:
    """CLAHE on lightness alone, so that hues stay."""
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB)
    lab[..., 0] = cv2.createCLAHE(clipLimit=2, tileGridSize=(8, 8)).apply(lab[..., 0].copy())
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)


def _local_contrast(pixels: Pixels, inside: Pixels) -> Floats:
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
