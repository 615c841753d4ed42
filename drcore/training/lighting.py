"""The faults of light that a small pupil, a cataract or an eyelid gives a real photograph.

Without them, a network takes a poor photograph itself for a sign of disease.
"""

import cv2
import numpy as np
from numpy.random import Generator

from drcore.imaging.field import Floats, Pixels

_GRID = 112
_DOWN, _ACROSS = np.mgrid[-1 : 1 : _GRID * 1j, -1 : 1 : _GRID * 1j].astype(np.float32)


def mislight(rng: Generator, pixels: Pixels) -> Pixels:
    """Shadow and stray light, neither so wide that the grade is lost."""
    passed, stray = np.ones_like(_DOWN), np.zeros((_GRID, _GRID, 3), np.float32)
    if rng.random() < 0.5:
        shadow = _disc(rng.uniform(-0.7, 0.7, 2), rng.uniform(0.2, 0.5), rng.uniform(0.15, 0.4))
        passed *= 1 - rng.uniform(0.3, 0.8) * shadow
    if rng.random() < 0.3:
        passed *= 1 - rng.uniform(0.2, 0.6) * np.minimum(1, _DOWN**2 + _ACROSS**2)
    veils = [
        (0.4, _crescent, (1, 0.9, 0.6)),
        (0.3, _haze, (0.9, 0.7, 0.6)),
        (0.3, _reflex, (0.85, 0.85, 1)),
        (0.25, _lashes, (1, 0.9, 0.8)),
    ]
    for chance, veil, colour in veils:
        if rng.random() < chance:
            cover = veil(rng)
            tint = 255 * np.array(colour) * rng.uniform(0.8, 1.05, 3)
            stray += cover[..., None] * (tint - stray)
            passed *= 1 - cover
    size = pixels.shape[1::-1]
    gain = cv2.cvtColor(cv2.resize(passed, size), cv2.COLOR_GRAY2RGB)
    lit = cv2.multiply(pixels, gain, dtype=cv2.CV_32F)
    return cv2.add(lit, cv2.resize(stray, size), dtype=cv2.CV_8U)


def _crescent(rng: Generator) -> Floats:
    """From the edge of the pupil."""
    clear = _disc(
        _towards(rng, rng.uniform(0.1, 0.5)), rng.uniform(1, 1.25), rng.uniform(0.04, 0.3)
    )
    return np.asarray(rng.uniform(0.4, 0.95) * (1 - clear))


def _haze(rng: Generator) -> Floats:
    return rng.uniform(0.1, 0.4) * _disc(rng.uniform(-0.8, 0.8, 2), 1.2, 1.5)


def _reflex(rng: Generator) -> Floats:
    """From the camera's own lens, near the centre."""
    centres = rng.normal(0, 0.07, (rng.integers(1, 4), 2))
    spots = [_disc(centre, rng.uniform(0.03, 0.1), rng.uniform(0.05, 0.15)) for centre in centres]
    return np.asarray(rng.uniform(0.15, 0.5) * np.max(spots, axis=0))


def _lashes(rng: Generator) -> Floats:
    """Bright discs out of focus, gathered at one edge."""
    centres = _towards(rng, 0.9) + rng.normal(0, 0.17, (rng.integers(2, 9), 2))
    radius = np.exp(rng.uniform(np.log(0.02), np.log(0.14)))
    discs = [rng.uniform(0.1, 0.5) * _disc(centre, radius, radius / 2) for centre in centres]
    return np.asarray(np.minimum(0.9, np.sum(discs, axis=0)))


def _towards(rng: Generator, distance: float) -> Floats:
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([distance * np.cos(angle), distance * np.sin(angle)])


def _disc(centre: Floats, radius: float, softness: float) -> Floats:
    inward = (radius - np.hypot(_DOWN - centre[0], _ACROSS - centre[1])) / softness
    return np.asarray(0.5 + 0.5 * np.tanh(2 * inward), np.float32)
