"""What each network is shown. A sample depends only on its number, so a run resumes exactly."""

from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from drcore.evaluation.labels import Example
from drcore.imaging.decode import read_pixels
from drcore.imaging.field import Crop, Floats, Pixels, crop_to_field
from drcore.imaging.normalise import normalise
from drcore.model.architecture import Architecture
from drcore.training import augment
from drcore.training.lesions import read_donor, transplant
from drcore.training.lessons import Lessons
from drcore.training.recipe import Course

UNKNOWN = np.nan  # a target that the loss leaves out


class Sample(NamedTuple):
    picture: Floats
    targets: Floats
    lesions: Pixels  # all zero where none are marked
    taught: Floats = np.empty(0, np.float32)  # a teacher's cells


class _Subject(NamedTuple):
    """What a sample shows, before it is moved and rephotographed."""

    pixels: Pixels
    inside: Pixels
    targets: list[float]
    lesions: Pixels | None = None
    example: Example | None = None  # where the pixels are wholly its own


def targets_of(example: Example, architecture: Architecture) -> list[float]:
    if architecture.output == "gate":
        ungradable = UNKNOWN if example.gradable is None else float(not example.gradable)
        return [float(example.grade is None), ungradable]
    assert example.grade is not None
    if architecture.output == "softmax":
        return [float(example.grade == grade) for grade in range(5)]
    return [float(example.grade >= grade) for grade in range(1, 5)]


def _sample(
    architecture: Architecture,
    pixels: Pixels,
    inside: Pixels,
    targets: list[float],
    lesions: Pixels,
) -> Sample:
    picture = normalise(pixels, inside, architecture.normalisation)
    return Sample(picture, np.array(targets, np.float32), lesions)


def crop_of(example: Example, architecture: Architecture) -> Crop:
    return crop_to_field(
        read_pixels(example.path), architecture.size, whole_frame=architecture.whole_frame
    )


class Plain(Dataset[Sample]):
    """Each example once, as screening would see it."""

    def __init__(self, examples: Sequence[Example], architecture: Architecture) -> None:
        self.examples, self.architecture = examples, architecture

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> Sample:
        example = self.examples[index]
        crop = crop_of(example, self.architecture)
        targets = targets_of(example, self.architecture)
        lesions = np.zeros_like(crop.inside)
        return _sample(self.architecture, crop.pixels, crop.inside, targets, lesions)


class Urn:
    """Draws examples so that small sources and rare labels come up more than their share."""

    def __init__(self, examples: Sequence[Example], course: Course) -> None:
        def group(example: Example) -> Hashable:
            gate = course.architecture.output == "gate"
            return example.source, example.gradable if gate else example.grade

        sizes = Counter(map(group, examples))
        self.examples = examples
        self.edges = np.cumsum([sizes[group(each)] ** (course.balance - 1) for each in examples])

    def draw(self, rng: Generator) -> Example:
        return self.examples[int(np.searchsorted(self.edges, rng.uniform(0, self.edges[-1])))]


class Augmented(Dataset[Sample]):
    """Balanced draws, each as another camera would have seen it."""

    def __init__(
        self,
        examples: Sequence[Example],
        marked: Sequence[Path],
        course: Course,
        seed: int,
        lessons: Lessons | None = None,
    ) -> None:
        self.course, self.seed, self.lessons = course, seed, lessons
        self.epoch = len(examples)
        self.everything = self.early = Urn(examples, course)
        if course.hold_out:
            seen = [example for example in examples if example.source != course.hold_out.source]
            self.early = Urn(seen or examples, course)
        self.donors = [read_donor(path, course.architecture.size) for path in marked]

    def __getitem__(self, index: int) -> Sample:
        paired = self.course.pairs_from is not None and index >= self.course.pairs_from
        rng = np.random.default_rng([self.seed, index - index % 2 if paired else index])
        early = self.course.hold_out and index < self.course.hold_out.samples
        urn = self.early if early else self.everything
        if self.course.architecture.output == "gate":
            subject = self._for_gate(rng, urn.draw(rng))
        elif self.donors and rng.random() < self.course.lesion_share:
            subject = self._with_lesions(rng, urn)
        else:
            subject = self._photograph(urn.draw(rng))
        return self._view(np.random.default_rng([self.seed, index, 1]), subject)

    def _photograph(self, example: Example) -> _Subject:
        crop = crop_of(example, self.course.architecture)
        targets = targets_of(example, self.course.architecture)
        if self.lessons:
            targets = self.lessons.targets(example, targets)
        return _Subject(crop.pixels, crop.inside, targets, example=example)

    def _with_lesions(self, rng: Generator, urn: Urn) -> _Subject:
        donor = self.donors[rng.integers(len(self.donors))]
        host = self._healthy_host(rng, urn) if rng.random() < 0.8 else None
        if host is None:
            pixels, inside = donor.crop.pixels, donor.crop.inside
            lesions = (donor.lesions > 0).astype(np.uint8) * 255
            beyond_mild = int(donor.beyond_mild.sum())
        else:
            pixels, lesions, beyond_mild = transplant(rng, donor, host.pixels)
            inside = host.inside
        # Graders disagree over one or two spots, and a count of lesions cannot say "severe".
        referable = 1.0 if beyond_mild >= 3 else UNKNOWN
        severe = 0.0 if beyond_mild < 10 else UNKNOWN
        targets = [1.0, referable, severe, UNKNOWN if host is None else 0.0]
        return _Subject(pixels, inside, targets, lesions)

    def _healthy_host(self, rng: Generator, urn: Urn) -> Crop | None:
        size = self.course.architecture.size
        for example in (urn.draw(rng) for _ in range(20)):
            if example.grade == 0 and example.gradable is not False:
                pixels = read_pixels(example.path)
                # Sharp lesions on an enlarged photograph would stand out for the wrong reason.
                if len(pixels) >= 0.85 * size:
                    return crop_to_field(pixels, size)
        return None

    def _for_gate(self, rng: Generator, example: Example) -> _Subject:
        architecture = self.course.architecture
        targets = targets_of(example, architecture)
        if example.grade is None:
            crop = crop_to_field(_other_picture(rng, example), architecture.size)
            return _Subject(crop.pixels, crop.inside, targets)
        pixels = read_pixels(example.path)
        crop = crop_to_field(pixels, architecture.size)
        if rng.random() < 0.15:
            # Cropped again, as screening would: a shadow changes where the field seems to end.
            spoilt = cv2.copyTo(augment.spoil(rng, crop.pixels), crop.inside)
            crop, targets = crop_to_field(spoilt, architecture.size), [0.0, 1.0]
        return _Subject(crop.pixels, crop.inside, targets)

    def _view(self, rng: Generator, subject: _Subject) -> Sample:
        pixels, inside, targets, lesions, example = subject
        if lesions is None:
            lesions = np.zeros_like(inside)
        movement = augment.draw_movement(rng, len(pixels))
        # The gate must also see outlines as they come, since an upright square is common.
        if self.course.architecture.output != "gate" or rng.random() < 0.6:
            pixels, inside, lesions = augment.move(rng, movement, pixels, inside, lesions)
        pixels = augment.rephotograph(rng, pixels)
        sample = _sample(self.course.architecture, pixels, inside, targets, lesions)
        if self.lessons:
            return sample._replace(taught=self.lessons.cells(example, movement, inside))
        return sample


def _other_picture(rng: Generator, example: Example) -> Pixels:
    """Part of a picture that is no fundus, or a drawn document; often in a camera's round frame."""
    pixels = _document(rng) if rng.random() < 0.08 else read_pixels(example.path)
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


def _document(rng: Generator) -> Pixels:
    paper, ink = (255, 0) if rng.random() < 0.7 else (20, 230)
    page = np.full((512, 512, 3), paper * rng.uniform(0.8, 1), np.uint8)
    for y in range(20, 512, int(rng.integers(14, 50))):
        line = "".join(rng.choice(list("etaoin SHRDLU 0123"), rng.integers(5, 60)))
        cv2.putText(
            page, line, (10, y), cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.4, 0.9), (ink,) * 3
        )
    for _ in range(rng.integers(4)):
        corner, opposite = rng.integers(512, size=(2, 2)).tolist()
        cv2.rectangle(page, corner, opposite, rng.integers(256, size=3).tolist(), cv2.FILLED)
    return page
