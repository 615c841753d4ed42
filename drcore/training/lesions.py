"""Marked lesions, and their transplant into healthy photographs from other cameras.

The referable eyes that a model misses have only a few lesions, and public sets have few of those.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from drcore.errors import JobError
from drcore.imaging.decode import read_pixels
from drcore.imaging.field import Crop, Floats, Pixels, crop_to_field

MICROANEURYSM = 1
ANY_LESION = 15  # mask bits: microaneurysm, haemorrhage, hard exudate, soft exudate


@dataclass(frozen=True, kw_only=True)
class Donor:
    crop: Crop
    lesions: Pixels  # each pixel holds its lesion's number, or 0
    beyond_mild: Pixels  # for each number, whether it is more than a microaneurysm
    shade: Floats  # the photograph over the same without its lesions


def read_mask(photograph: Path) -> Pixels:
    path = photograph.with_suffix(".mask.png")
    mask = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if mask is None:
        raise JobError(f"The lesion mask {path} is missing or damaged.")
    return mask.astype(np.uint8) & ANY_LESION


def read_donor(photograph: Path, size: int) -> Donor:
    crop = crop_to_field(read_pixels(photograph), size)
    mask = crop.box.cut(read_mask(photograph))
    marked, severe = (
        cv2.resize((mask & bits).astype(bool).astype(np.float32), (size, size)) > 0.1
        for bits in (ANY_LESION, ANY_LESION - MICROANEURYSM)
    )
    around = cv2.dilate(marked.astype(np.uint8), np.ones((3, 3), np.uint8))
    count, lesions = cv2.connectedComponents(around)
    healed = cv2.inpaint(crop.pixels, around, 3, cv2.INPAINT_TELEA)
    return Donor(
        crop=crop,
        lesions=lesions,
        beyond_mild=np.bincount(lesions[severe], minlength=count) >= 6,
        shade=(crop.pixels.astype(np.float32) + 25) / (healed.astype(np.float32) + 25),
    )


def transplant(rng: Generator, donor: Donor, pixels: Pixels) -> tuple[Pixels, Pixels, int]:
    """The pixels with some of the donor's lesions, their mask, and how many are beyond mild."""
    available = len(donor.beyond_mild) - 1
    count = min(available, int(np.exp(rng.uniform(np.log(3), np.log(40)))))
    chosen = np.zeros(available + 1, bool)
    chosen[1 + rng.choice(available, count, replace=False)] = True
    mask = chosen[donor.lesions]
    pixels = pixels.copy()
    shade = donor.shade[mask] ** rng.uniform(0.8, 1.3)
    pixels[mask] = np.clip((pixels[mask] + 25.0) * shade - 24.5, 0, 255)
    return pixels, mask.astype(np.uint8) * 255, int(donor.beyond_mild[chosen].sum())
