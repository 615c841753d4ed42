"""Ways in which a picture fails, made from good photographs for the gate to learn from."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from drcore.imaging.field import Floats, Pixels, resize


def blur(rng: Generator, pixels: Pixels) -> Pixels:
    return cv2.GaussianBlur(pixels, (0, 0), len(pixels) * rng.uniform(0.009, 0.03))


def darken(rng: Generator, pixels: Pixels) -> Pixels:
    return cv2.convertScaleAbs(pixels, alpha=min(0.2, rng.uniform(1, 11) / (pixels.mean() + 1)))


def haze(rng: Generator, pixels: Pixels, inside: Pixels, contrast: float) -> Pixels:
    """A cataract or a bleed: scattered light of the retina's own colour, or paler."""
    size = len(pixels)
    lit, area = (
        cv2.GaussianBlur(resize(each, 28, 28).astype(np.float32), (0, 0), 4)
        for each in (cv2.copyTo(pixels, inside), inside)
    )
    glow = lit / np.maximum(area / 255, 1e-3)[..., None]
    pale = rng.uniform(120, 255) * rng.uniform((0.95, 0.75, 0.55), 1)
    glow += rng.choice([0, rng.random()]) * (pale - glow)
    soft = cv2.GaussianBlur(pixels, (0, 0), 0.3 + size * rng.uniform(0, 0.006) * (contrast < 0.4))
    veil = cv2.resize(glow, (size, size))
    return cv2.addWeighted(soft, contrast, veil, 1 - contrast, 0, dtype=cv2.CV_8U)


def blend_around(pixels: Pixels, other: Pixels, centre: Floats, radius: float) -> Pixels:
    """`other` within the radius, fading out beyond it. Both are in fractions of the side."""
    across = np.linspace(0, 1, len(pixels), dtype=np.float32)
    distance = np.hypot(across - centre[0], across[:, None] - centre[1]) / radius
    cover = np.clip((1.4 - distance) / 0.4, 0, 1).astype(np.float32)
    return cv2.blendLinear(other, pixels, cover, 1 - cover)


def lid(rng: Generator, pixels: Pixels, share: float) -> Pixels:
    """An eyelid or a shadow over about this share of the field, from any side."""
    size = len(pixels)
    across = np.linspace(0, 1, size, dtype=np.float32)
    edge = (
        share + rng.uniform(-0.6, 0.6) * (across - 0.5) ** 2 + rng.normal(0, 0.1) * (across - 0.5)
    )
    cover = np.clip((edge - across[:, None]) / rng.uniform(0.01, 0.2) + 0.5, 0, 1)
    cover = np.rot90(cover, int(rng.choice([0, 0, 0, 1, 2, 2, 3]))).astype(np.float32, order="C")
    skin = rng.uniform(30, 255) * np.cumprod(rng.uniform((1, 0.5, 0.6), 1))
    colour = rng.choice([rng.uniform(0, 14, 3), rng.uniform(190, 255, 3), skin, skin])
    folds = rng.normal(1, rng.uniform(0, 0.12), (*rng.integers(2, 14, 2), 1))
    shade = cv2.resize(np.clip(folds * colour, 0, 255).astype(np.uint8), (size, size))
    return cv2.blendLinear(shade, pixels, cover, 1 - cover)


def miscolour(rng: Generator, pixels: Pixels) -> Pixels:
    """As when a header names the wrong colour space or order."""
    match rng.integers(6):
        case 0 | 1:
            return cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]].copy()
        case 2 | 3:
            return cv2.cvtColor(pixels[..., [0, 2, 1]].copy(), cv2.COLOR_YCrCb2RGB)
        case 4:
            return pixels[..., rng.choice([[2, 1, 0], [2, 1, 0], [1, 2, 0], [2, 0, 1]])].copy()
        case _:
            return 255 - pixels


def montage(rng: Generator, photographs: Sequence[Pixels]) -> Pixels:
    """Two or four photographs in one picture, which may be a report's page."""
    columns = 2 if len(photographs) > 2 or rng.random() < 0.75 else 1
    rows, side = len(photographs) // columns, 160
    on_page = rng.random() < 0.4
    gap = int(rng.choice([0, int(rng.integers(60))]))
    left, top, bottom = rng.integers(10, (50, 200, 250)) if on_page else (0, 0, 0)
    width, height = columns * (side + gap) + 2 * left, rows * (side + gap) + top + bottom
    sheet: Pixels = np.full((height, width, 3), rng.choice([0, 0, 0, 255, 128]), np.uint8)
    if on_page:
        sheet = cv2.resize(document(rng), (width, height), interpolation=cv2.INTER_AREA)
    for number, photograph in enumerate(photographs):
        x, y = left + number % columns * (side + gap), top + number // columns * (side + gap)
        sheet[y : y + side, x : x + side] = resize(photograph, side, side)
    return sheet


def other_picture(rng: Generator, pixels: Pixels) -> Pixels:
    """Part of a picture that is no fundus, or a drawn document; often in a camera's round frame."""
    if rng.random() < 0.08:
        pixels = document(rng)
    rows, columns = (np.array(pixels.shape[:2]) * rng.uniform(0.55, 1, 2)).astype(int)
    top, left = rng.integers(np.array(pixels.shape[:2]) - (rows, columns) + 1)
    pixels = cv2.resize(pixels[top : top + rows, left : left + columns], (256, 256))
    if rng.random() < 0.25:
        # A fundus camera's flash makes skin orange, so colour alone must not be the cue.
        pixels = (pixels * rng.uniform((0.9, 0.5, 0.25), (1, 0.85, 0.7))).astype(np.uint8)
    if rng.random() < 0.6:
        frame = np.zeros((256, 256), np.uint8)
        cv2.circle(frame, (128, 128), int(rng.integers(120, 150)), 255, cv2.FILLED)
        pixels = cv2.copyTo(pixels, frame)
    return pixels


def document(rng: Generator) -> Pixels:
    paper, ink = (255, 0) if rng.random() < 0.7 else (20, 230)
    page = np.full((512, 512, 3), paper * min(1, rng.uniform(0.8, 1.2)), np.uint8)
    for y in range(20, 512, int(rng.integers(14, 50))):
        line = "".join(rng.choice(list("etaoin SHRDLU 0123"), rng.integers(5, 60)))
        cv2.putText(
            page, line, (10, y), cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.4, 0.9), (ink,) * 3
        )
    for _ in range(rng.integers(4)):
        corner, opposite = rng.integers(512, size=(2, 2)).tolist()
        cv2.rectangle(page, corner, opposite, rng.integers(256, size=3).tolist(), cv2.FILLED)
    return page
