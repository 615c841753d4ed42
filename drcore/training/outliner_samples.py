"""What the outliner is shown: patches of marked photographs, and of healthy ones."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from drcore.evaluation.labels import Example
from drcore.imaging.field import Pixels
from drcore.imaging.normalise import normalise
from drcore.training import augment
from drcore.training.crops import Crops
from drcore.training.lesions import ANY_LESION, BITS, read_donors, read_marks, transplant
from drcore.training.recipe import Stage
from drcore.training.samples import UNKNOWN, Sample, Sampler, Samples

_CELL = 4  # pixels on a side of one cell of the outliner's maps


class OutlinerSamples(Samples):
    def __init__(
        self,
        examples: Sequence[Example],
        marked: Sequence[Example],
        stage: Stage,
        seed: int,
        crops: Crops,
    ) -> None:
        self.stage, self.seed, self.crops, self.epoch = stage, seed, crops, len(marked)
        size = stage.architecture.size
        self.marked = Sampler(marked, stage)
        self.marks = {
            each.path: read_marks(each.path, crops.read(each.path, size)) for each in marked
        }
        self.donors = read_donors(marked, size, crops)
        healthy = [each for each in examples if each.can_host(size // 2)]
        self.healthy = Sampler(healthy, stage) if healthy else None

    def __getitem__(self, index: int) -> Sample:
        rng, architecture = np.random.default_rng([self.seed, index]), self.stage.architecture
        pixels, inside, marks, known = self._subject(rng)
        movement = augment.draw_movement(rng, len(pixels))
        pixels, inside, marks = augment.move(rng, movement, pixels, inside, marks)
        if rng.random() < 0.3:  # as from a file with fewer pixels
            small = cv2.resize(pixels, None, fx=2 / 3, fy=2 / 3)
            pixels = cv2.resize(small, pixels.shape[:2])
        picture = normalise(augment.rephotograph(rng, pixels), inside, architecture.normalisation)
        patches = [_draw_patch(rng, marks) for _ in range(4)]
        picture, marks = (
            np.vstack([np.hstack([each[at] for at in patches[row : row + 2]]) for row in (0, 2)])
            for each in (picture, marks)
        )
        side = len(marks) // _CELL
        maps = np.full((len(architecture.maps), side, side), UNKNOWN, np.float32)
        for cells, kind in zip(maps, architecture.maps, strict=True):
            if known & BITS[kind]:
                drawn = cv2.compare(marks & BITS[kind], 0, cv2.CMP_GT)  # type: ignore[call-overload]
                cells[:] = cv2.resize(drawn, (side, side), interpolation=cv2.INTER_AREA) > 40
        return Sample(picture, maps.max((1, 2)), maps)

    def _subject(self, rng: Generator) -> tuple[Pixels, Pixels, Pixels, int]:
        """Pixels, field, marks, and the bits of the kinds that are marked."""
        size = self.stage.architecture.size
        if self.healthy and rng.random() < 0.4:
            # Few cameras have marked photographs, so lesions are also moved into the others'.
            host = self.crops.read(self.healthy.draw(rng).path, size)
            pixels, marks = host.pixels, np.zeros_like(host.inside)
            if self.donors and rng.random() < 0.7:
                donor = self.donors[rng.integers(len(self.donors))]
                pixels, moved, _ = transplant(rng, donor, pixels, (20, 200))
                marks = donor.marks & moved
            return pixels, host.inside, marks, ANY_LESION
        example = self.marked.draw(rng)
        crop = self.crops.read(example.path, size)
        return crop.pixels, crop.inside, self.marks[example.path], example.marked


def _draw_patch(rng: Generator, marks: Pixels) -> tuple[slice, slice]:
    """A third of the field each way, mostly around a lesion of a kind drawn at random."""
    size, side = len(marks), len(marks) // 96 * 32
    corner = rng.integers(size - side, size=2)
    found = np.argwhere(marks[::2, ::2] & rng.choice(list(BITS.values())))
    if len(found) and rng.random() < 0.7:
        corner = 2 * found[rng.integers(len(found))] - rng.integers(side // 8, side - side // 8, 2)
    top, left = np.clip(corner, 0, size - side)
    return slice(top, top + side), slice(left, left + side)
