"""Pictures that must not clear an eye, made from a good one that is cropped to its field."""

import cv2
import numpy as np


def in_frame(pixels):
    frame = cv2.circle(np.zeros((512, 512), np.uint8), (256, 256), 255, 255, cv2.FILLED)
    return cv2.copyTo(cv2.resize(pixels, (512, 512), interpolation=cv2.INTER_CUBIC), frame)


def upper_part(pixels):
    size = len(pixels)
    return in_frame(pixels[: size // 3, size * 3 // 10 : size * 7 // 10])


def macula_alone(pixels):
    size = len(pixels)
    return in_frame(pixels[size // 3 : -size // 3, size // 3 : -size // 3])


def under_a_lid(pixels, colour):
    down = np.linspace(0, 1, len(pixels))[:, None, None]
    cover = np.clip((0.66 - down) / 0.06 + 0.5, 0, 1) * (pixels.max(2, keepdims=True) > 12)
    return (pixels + cover * (np.array(colour) - pixels)).astype(np.uint8)


def hazy(pixels):
    lit = pixels.max(2) > 12
    veiled = 0.12 * cv2.GaussianBlur(pixels, (0, 0), len(pixels) / 200) + 0.88 * pixels[lit].mean(0)
    return (veiled * lit[..., None]).astype(np.uint8)


def on_a_page(pixels, count):
    page = np.full((1400, 1000, 3), 255, np.uint8)
    for y in (*range(80, 300, 40), *range(900, 1300, 40)):
        cv2.putText(page, "Retinal screening report, both eyes", (60, y), 0, 1, (0, 0, 0), 2)
    small = cv2.resize(pixels, (420, 420), interpolation=cv2.INTER_AREA)
    for left in (60, 520)[:count]:
        page[380:800, left : left + 420] = small
    return page


UNCLEARABLE = {
    "no macula": upper_part,
    "narrow field": macula_alone,
    "dark lid": lambda p: under_a_lid(p, (6, 3, 2)),
    "lit lid": lambda p: under_a_lid(p, (225, 150, 110)),
    "dense haze": hazy,
    "side by side": lambda p: np.hstack([p, p[:, ::-1]]),
    "two by two": lambda p: np.tile(p, (2, 2, 1)),
    "report page": lambda p: on_a_page(p, 2),
    "report page of one eye": lambda p: on_a_page(p, 1),
    "YCbCr read as RGB": lambda p: cv2.cvtColor(p, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]],
    "RGB read as YCbCr": lambda p: cv2.cvtColor(p[..., [0, 2, 1]].copy(), cv2.COLOR_YCrCb2RGB),
    "red and blue swapped": lambda p: p[..., ::-1],
    "thumbnail": lambda p: cv2.resize(p, (128, 128), interpolation=cv2.INTER_AREA),
}
