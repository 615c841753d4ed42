"""Marked lesions, and their transplant into healthy photographs from other cameras.

The referable eyes that a model misses have only a few lesions, and public sets have few of those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from drcore.errors import JobError
from drcore.evaluation.labels import Example
from drcore.imaging.field import Crop, Floats, Pixels, resize
from drcore.training.crops import Crops

BITS = {"microaneurysm": 1, "haemorrhage": 2, "hard_exudate": 4, "soft_exudate": 8}  # of a mask
ANY_LESION = sum(BITS.values())
RED = BITS["microaneurysm"] | BITS["haemorrhage"]


@dataclass(frozen=True, kw_only=True)
class Donor:
    crop: Crop
    marks: Pixels  # each pixel holds the bits of its kinds
    lesions: Pixels  # each pixel holds its lesion's number, or 0
    kinds: Pixels  # for each number, the bits of its kinds
    beyond_mild: Pixels  # for each number, whether it is more than a microaneurysm
    shade: Floats  # the photograph over the same without its lesions


def read_mask(photograph: Path) -> Pixels:
    path = photograph.with_suffix(".mask.png")
    mask = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if mask is None:
        raise JobError(f"The lesion mask {path} is missing or damaged.")
    return mask.astype(np.uint8) & ANY_LESION


def read_marks(photograph: Path, crop: Crop) -> Pixels:
    """The mask, cut and shrunk as the crop was, without losing its smallest lesions."""
    mask, marks = crop.box.cut(read_mask(photograph)), np.zeros_like(crop.inside)
    for bit in BITS.values():
        drawn = (mask & bit).astype(bool).view(np.uint8) * np.uint8(255)
        marks[resize(drawn, len(marks), len(marks)) > 50] |= bit
    return marks


def read_donors(marked: Sequence[Example], size: int, crops: Crops) -> list[Donor]:
    """Of those in which every kind of lesion is marked."""
    return [_read_donor(each.path, size, crops) for each in marked if each.marked == ANY_LESION]


def _read_donor(photograph: Path, size: int, crops: Crops) -> Donor:
    crop = crops.read(photograph, size)
    marks = read_marks(photograph, crop)
    marked, severe = marks > 0, marks > BITS["microaneurysm"]
    around = cv2.dilate(marked.astype(np.uint8), np.ones((3, 3), np.uint8))
    count, lesions = cv2.connectedComponents(around)
    healed = cv2.inpaint(crop.pixels, around, 3, cv2.INPAINT_TELEA)
    kinds = np.zeros(count, np.uint8)
    np.bitwise_or.at(kinds, lesions[marked].astype(int), marks[marked])
    return Donor(
        crop=crop,
        marks=marks,
        lesions=lesions,
        kinds=kinds,
        beyond_mild=np.bincount(lesions[severe], minlength=count) >= 6,
        shade=(crop.pixels.astype(np.float32) + 25) / (healed.astype(np.float32) + 25),
    )


def transplant(
    rng: Generator, donor: Donor, pixels: Pixels, counts: tuple[int, int], kinds: int = ANY_LESION
) -> tuple[Pixels, Pixels, int]:
    """The pixels with some of the donor's lesions, their mask, and how many are beyond mild."""
    available = np.flatnonzero((donor.kinds & kinds > 0) & (donor.kinds & ~np.uint8(kinds) == 0))
    count = min(len(available), int(np.exp(rng.uniform(*np.log(counts)))))
    chosen = np.zeros(len(donor.kinds), bool)
    chosen[rng.choice(available, count, replace=False)] = True
    mask = chosen[donor.lesions]
    pixels = pixels.copy()
    shade = donor.shade[mask] ** rng.uniform(0.7, 1.3)
    pixels[mask] = np.clip((pixels[mask] + 25.0) * shade - 24.5, 0, 255)
    return pixels, mask.astype(np.uint8) * 255, int(donor.beyond_mild[chosen].sum())


def paint_blots(rng: Generator, pixels: Pixels) -> tuple[Pixels, Pixels]:
    """Many round haemorrhages, and their mask. Without these, anything round passes for dust."""
    size = len(pixels)
    mask, largest = np.zeros((size, size), np.uint8), rng.uniform(0.004, 0.012)
    for _ in range(int(np.exp(rng.uniform(np.log(10), np.log(180))))):
        centre, radius = size * rng.uniform(0.12, 0.88, 2), size * rng.uniform(0.002, largest)
        for _ in range(rng.integers(1, 5)):
            at = rng.normal(centre, radius / 2).astype(int).tolist()
            cv2.circle(mask, at, round(radius), 255, cv2.FILLED)
    soft = cv2.GaussianBlur(mask, (0, 0), size * rng.uniform(0.001, 0.003))
    absorbed = rng.uniform(0.22, 0.5) * rng.uniform((0.15, 1, 0.5), (0.55, 1, 1))
    shade = cv2.multiply(pixels, cv2.transform(soft, absorbed[:, None]), scale=1 / 255)
    return cv2.subtract(pixels, shade), mask
