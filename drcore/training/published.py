"""The two papers' training sets: shuffled epochs, SMOTE, and their augmentations."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from sklearn.neighbors import NearestNeighbors
from torchvision.transforms import InterpolationMode
from torchvision.transforms import functional as transforms

from drcore.clinical.grades import Grade
from drcore.evaluation.labels import Example
from drcore.imaging.field import Pixels
from drcore.imaging.normalise import as_imagenet, equalise
from drcore.training.crops import Crops
from drcore.training.recipe import Stage
from drcore.training.samples import Sample, Samples, targets_of

_NEIGHBOURS = 5


class Member(NamedTuple):
    """A picture of the set: a photograph, or a blend of two, and perhaps its altered copy."""

    one: int
    other: int
    share: float = 0
    altered: bool = False


class Published(Samples):
    def __init__(self, examples: Sequence[Example], stage: Stage, seed: int, crops: Crops) -> None:
        self.examples, self.stage, self.seed, self.crops = examples, stage, seed, crops
        self.pictures = [self._prepared(example) for example in examples]
        self.grades = np.array([example.grade for example in examples])
        self.members = [Member(number, number) for number in range(len(examples))]
        if stage.smote:
            self.members += smote(self.pictures, self.grades, stage.smote, seed)
        if stage.augmentation == "altered_copies":
            self.members += [member._replace(altered=True) for member in self.members]
        self.epoch = len(self.members)
        counts = np.bincount(self.grades[[member.one for member in self.members]])
        self.weights = self.epoch / (len(Grade) * np.maximum(counts, 1))

    def __getitem__(self, index: int) -> Sample:
        epoch, place = divmod(index, self.epoch)
        number = _shuffled(self.epoch, self.seed, epoch)[place]
        picture = Image.fromarray(self.picture(number))
        if self.stage.augmentation == "flip_and_turn":
            picture = _flip_and_turn(np.random.default_rng([self.seed, index, 1]), picture)
        example = self.examples[self.members[number].one]
        targets = np.array(targets_of(example, self.stage.architecture), np.float32)
        if self.stage.class_weights:
            targets *= self.weights[example.grade]
        return Sample(as_imagenet(np.asarray(picture)), targets, np.zeros(picture.size, np.uint8))

    def picture(self, number: int) -> Pixels:
        one, other, share, altered = self.members[number]
        blend = cv2.addWeighted(self.pictures[one], 1 - share, self.pictures[other], share, 0)
        if not altered:
            return blend
        # The copy is made once, so every epoch shows the same one.
        rng = np.random.default_rng([self.seed, number, 2])
        return np.asarray(_alter(rng, Image.fromarray(blend)))

    def _prepared(self, example: Example) -> Pixels:
        architecture = self.stage.architecture
        crop = self.crops.read(
            example.path, architecture.size, whole_frame=architecture.whole_frame
        )
        pixels = crop.pixels
        return equalise(pixels) if architecture.normalisation == "clahe" else pixels


def smote(
    pictures: Sequence[Pixels], grades: NDArray[np.int_], ratios: Sequence[int], seed: int
) -> list[Member]:
    """Blends of a photograph with a near one of its grade. The fullest grade gains none.

    A blend is kept as two numbers and a share, because its pixels would fill the memory.
    """
    rng = np.random.default_rng(seed)
    counts = np.bincount(grades, minlength=len(ratios))
    wanted = np.rint((counts / ratios).max() * np.array(ratios)).astype(int) - counts
    blends = []
    for grade in np.flatnonzero((wanted > 0) & (counts > 1)):
        rows = np.flatnonzero(grades == grade)
        points = np.stack([pictures[row].ravel() for row in rows.tolist()], dtype=np.float32)
        search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(rows) - 1)).fit(points)
        near = search.kneighbors(return_distance=False)
        for one in rng.integers(len(rows), size=wanted[grade]):
            blends.append(Member(rows[one], rows[rng.choice(near[one])], rng.random()))
    return blends


@lru_cache(2)
def _shuffled(count: int, seed: int, epoch: int) -> NDArray[np.int_]:
    return np.random.default_rng([seed, epoch]).permutation(count)


def _flip_and_turn(rng: Generator, picture: Image.Image) -> Image.Image:
    if rng.random() < 0.5:
        picture = transforms.hflip(picture)
    turned: Image.Image = transforms.rotate(picture, rng.uniform(-10, 10))
    return turned


def _alter(rng: Generator, picture: Image.Image) -> Image.Image:
    """The second paper names these five changes, and not their ranges."""
    shift = (rng.uniform(-0.1, 0.1, 2) * picture.width).tolist()
    angle, zoom = rng.uniform(-20, 20), rng.uniform(0.9, 1.1)
    picture = transforms.affine(picture, angle, shift, zoom, [0.0], InterpolationMode.BILINEAR)
    picture = transforms.adjust_brightness(picture, rng.uniform(0.8, 1.2))
    altered: Image.Image = transforms.adjust_contrast(picture, rng.uniform(0.8, 1.2))
    return altered
