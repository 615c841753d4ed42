"""Makes a photograph look as another camera would have taken it."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from drcore.imaging.field import Floats, Pixels


def draw_movement(rng: Generator, size: int) -> Floats:
    """An affine matrix that turns, mirrors and stretches."""
    angle = rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = np.exp(rng.uniform(-0.09, 0.09))
    linear = turn @ np.diag([rng.choice([-1, 1]) * stretch, 1 / stretch]) * rng.uniform(0.95, 1.1)
    centre = np.full(2, (size - 1) / 2)
    return np.column_stack([linear, centre - linear @ centre + rng.normal(0, size / 100, 2)])


def move(
    rng: Generator, matrix: Floats, pixels: Pixels, inside: Pixels, *masks: Pixels
) -> list[Pixels]:
    """Moves a crop with its field and any masks, and may clip it."""
    size = len(pixels)
    pixels = cv2.warpAffine(pixels, matrix, (size, size), flags=cv2.INTER_CUBIC)
    inside, *moved = (
        cv2.warpAffine(mask, matrix, (size, size), flags=cv2.INTER_NEAREST)
        for mask in (inside, *masks)
    )
    # The outline names the camera, and in public sets the camera goes with the grade.
    if rng.random() < 0.25:
        bar = int(size * rng.uniform(0.02, 0.09))
        inside[:bar] = inside[size - bar :] = 0
    if rng.random() < 0.25:
        circle = np.zeros_like(inside)
        cv2.circle(circle, (size // 2, size // 2), size // 2, 255, cv2.FILLED)
        inside = cv2.bitwise_and(inside, circle)
    return [pixels, inside, *(cv2.bitwise_and(mask, inside) for mask in moved)]


def rephotograph(rng: Generator, pixels: Pixels) -> Pixels:
    """Other colour, optics, compression and sensor, none so poor that the grade is lost."""
    size = len(pixels)
    if rng.random() < 0.25:
        pixels = _dirty_lens(rng, pixels)
    if rng.random() < 0.4:
        pixels = _dusty_sensor(rng, pixels)
    if rng.random() < 0.5:
        saturation = rng.uniform(0.6, 1.25)
        mixing = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.02, (3, 3))
        pixels = cv2.transform(pixels, mixing)
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.uniform(-0.35, 0.35))
    gain = rng.uniform(0.7, 1.15) * rng.uniform(0.85, 1.15, 3)
    pixels = cv2.LUT(pixels, np.clip(255 * levels * gain + 0.5, 0, 255).astype(np.uint8)[None])
    optics = rng.random()
    if optics < 0.2:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.1) * size / 448)
    elif optics < 0.65:
        amount = rng.uniform(0.2, 1.3)
        soft = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.7, 1.6))
        pixels = cv2.addWeighted(pixels, 1 + amount, soft, -amount, 0)
    # Public sets are smoothed by JPEG. Without noise, a network fails on camera originals.
    if rng.random() < 0.65:
        pixels = add_noise(rng, pixels, rng.uniform(0.3, 3.0))
    if rng.random() < 0.3:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))]
        encoded = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), quality)[1]
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return pixels


def _dirty_lens(rng: Generator, pixels: Pixels) -> Pixels:
    """Dust and reflections are round, soft and colourless, which no lesion is all at once."""
    pixels, size = pixels.copy(), len(pixels)
    for _ in range(rng.integers(1, 7)):
        glare = rng.random() < 0.5
        radius = size * (rng.uniform(0.012, 0.05) if glare else rng.uniform(0.007, 0.025))
        reach = int(2 * radius) + 1
        top, left = rng.integers(size - 2 * reach, size=2)
        patch = pixels[top : top + 2 * reach, left : left + 2 * reach]
        distance = np.hypot(*np.mgrid[-reach:reach, -reach:reach]) / radius
        cover = np.exp(-(distance ** rng.uniform(2, 6)))[..., None]
        patch[:] = patch + cover * rng.uniform(0.04, 0.16) * (
            (255 if glare else 0) - patch.astype(float)
        )
    return pixels


def _dusty_sensor(rng: Generator, pixels: Pixels) -> Pixels:
    """Specks as small and sharp as a haemorrhage. They dim every colour alike; blood spares red."""
    pixels, size = pixels.copy(), len(pixels)
    for _ in range(rng.integers(1, 8)):
        radius = max(0.8, size * np.exp(rng.uniform(np.log(0.002), np.log(0.011))))
        reach = int(3 * radius) + 1
        top, left = rng.integers(size // 10, size - size // 10 - 2 * reach, size=2)
        patch = pixels[top : top + 2 * reach, left : left + 2 * reach]
        grid = np.mgrid[-reach:reach, -reach:reach].transpose(1, 2, 0) + rng.random(2)
        distance = np.linalg.norm(grid @ (np.eye(2) + rng.normal(0, 0.15, (2, 2))), axis=2) / radius
        cover = np.exp(-(distance ** rng.uniform(2, 6)))[..., None]
        if rng.random() < 0.12:  # a glint, which is whiter than an exudate
            patch[:] = patch + cover * rng.uniform(0.05, 0.3) * (255.0 - patch)
        else:
            patch[:] = patch * (1 - cover * rng.uniform(0.04, 0.3) * rng.uniform(0.92, 1.08, 3))
    return pixels


def add_drusen(rng: Generator, pixels: Pixels) -> Pixels:
    """Pale spots of age, alone or in a cluster. They are rounder and softer than exudates."""
    size = len(pixels)
    spots = np.zeros((size, size), np.uint8)
    centre, spread = rng.uniform(0.15, 0.85, 2), np.exp(rng.uniform(-4.2, -1.7))
    for _ in range(int(np.exp(rng.uniform(0, 3.4)))):
        at = (size * rng.normal(centre, spread)).astype(int).tolist()
        radius = max(1, round(size * rng.uniform(0.003, 0.009)))
        cv2.circle(spots, at, radius, int(rng.integers(110, 256)), cv2.FILLED)
    soft = cv2.GaussianBlur(spots, (0, 0), size * rng.uniform(0.002, 0.004))
    gain = rng.uniform(0.16, 0.5) * rng.uniform((0.35, 1, 0.2), (0.7, 1, 0.9))
    return cv2.add(pixels, cv2.multiply(pixels, cv2.transform(soft, gain[:, None]), scale=1 / 255))


def add_noise(rng: Generator, pixels: Pixels, grey_levels: float) -> Pixels:
    """Gaussian noise, in each channel alone or in brightness."""
    # Drawing fresh numbers took longer than everything else done to a sample.
    bank = _noise_bank(pixels.size)
    start = rng.integers(pixels.size)
    noise = bank[start : start + pixels.size].reshape(pixels.shape)
    if rng.random() < 0.5:
        noise = cv2.cvtColor(cv2.extractChannel(noise, 0), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(pixels, 1, noise, grey_levels, 0, dtype=cv2.CV_8U)


@cache
def _noise_bank(length: int) -> Floats:
    return np.random.default_rng(0).standard_normal(2 * length, np.float32)
