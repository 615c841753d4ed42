"""What the grader is shown. A sample depends only on its number, so a run resumes exactly."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from drcore.evaluation.labels import Example
from drcore.imaging.field import Crop, Floats, Pixels, resize
from drcore.imaging.normalise import normalise
from drcore.model.architecture import Architecture
from drcore.training import augment
from drcore.training.crops import Crops
from drcore.training.distillation import TeacherOutputs
from drcore.training.lesions import (
    ANY_LESION,
    BITS,
    RED,
    paint_blots,
    read_donors,
    read_mask,
    transplant,
)
from drcore.training.recipe import Stage

UNKNOWN = np.nan  # a target that the loss leaves out
_PAINTED = 0.4  # of the healthy photographs that are given lesions
# These never bleed, and are what a grader most often takes for exudates.
_DRUSEN = ("drusen", "dry age-related macular degeneration")


class Sample(NamedTuple):
    picture: Floats
    targets: Floats
    maps: Floats  # marked lesions or landmarks; all zero where none are
    teacher_cells: Floats = np.empty(0, np.float32)  # a teacher's cells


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
        return [float(not example.fundus), ungradable, *[UNKNOWN] * len(architecture.extras)]
    if architecture.output == "lesions":
        drawn = np.bitwise_or.reduce(read_mask(example.path), axis=None)
        bits = [BITS[kind] for kind in architecture.maps]
        return [float(drawn & bit > 0) if example.marked & bit else UNKNOWN for bit in bits]
    if architecture.output == "softmax":
        return [float(example.grade == grade) for grade in range(5)]
    return grade_targets(example) + _extra_targets(example, architecture)


def grade_targets(example: Example) -> list[float]:
    if _has_only_drusen(example):
        return [0.0] * 4
    # Calling any other disease grade 0 teaches a network to explain retinopathy away.
    if example.grade is None or (example.other_disease and not example.grade):
        return [1.0 if example.retinopathy else UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN]
    return [float(example.grade >= grade) for grade in range(1, 5)]


def _has_only_drusen(example: Example) -> bool:
    return example.grade == 0 and example.disease in _DRUSEN


def _extra_targets(example: Example, architecture: Architecture) -> list[float]:
    oedema = example.oedema
    # A hard exudate makes an eye at least moderate, so milder eyes have none.
    mild = example.grade in (0, 1) and not example.other_disease
    if oedema is None and (mild or _has_only_drusen(example)):
        oedema = False
    known = {"oedema": oedema, "other_disease": example.other_disease}
    return [
        UNKNOWN if (said := known[name]) is None else float(said) for name in architecture.extras
    ]


def unlabelled(examples: Sequence[Example], architecture: Architecture) -> list[int]:
    return [
        architecture.logits.index(name)
        for name in architecture.extras
        if not any(getattr(example, name) for example in examples)
    ]


def _sample(
    architecture: Architecture,
    pixels: Pixels,
    inside: Pixels,
    targets: list[float],
    lesions: Pixels,
) -> Sample:
    picture = normalise(pixels, inside, architecture.normalisation)
    return Sample(picture, np.array(targets, np.float32), lesions)


class Plain(Dataset[Sample]):
    """Each example once, as screening would see it."""

    def __init__(
        self, examples: Sequence[Example], architecture: Architecture, crops: Crops
    ) -> None:
        self.examples, self.architecture, self.crops = examples, architecture, crops

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> Sample:
        example = self.examples[index]
        size, whole_frame = self.architecture.size, self.architecture.whole_frame
        crop = self.crops.read(example.path, size, whole_frame=whole_frame)
        targets = targets_of(example, self.architecture)
        lesions = np.zeros_like(crop.inside)
        return _sample(self.architecture, crop.pixels, crop.inside, targets, lesions)


class Sampler:
    """Draws examples so that small sources and rare labels come up more than their share."""

    def __init__(self, examples: Sequence[Example], stage: Stage) -> None:
        def group(example: Example) -> Hashable:
            if stage.architecture.output == "gate":
                return example.source, example.gradable
            others = example.oedema, example.other_disease, _has_only_drusen(example)
            return example.source, example.grade, others

        sizes = Counter(map(group, examples))
        self.examples = examples
        self.edges = np.cumsum(
            [
                sizes[group(each)] ** (stage.balance - 1) * stage.source_weights.get(each.source, 1)
                for each in examples
            ]
        )

    def draw(self, rng: Generator) -> Example:
        return self.examples[int(np.searchsorted(self.edges, rng.uniform(0, self.edges[-1])))]


class Samples(Dataset[Sample]):
    """An endless series of training samples."""

    epoch: int
    """How many of them count as one pass over the photographs."""
    unlabelled: Sequence[int] = ()
    """The logits that no photograph is a case of."""


class GraderSamples(Samples):
    """Balanced draws, each as another camera would have seen it."""

    def __init__(
        self,
        examples: Sequence[Example],
        marked: Sequence[Example],
        stage: Stage,
        seed: int,
        crops: Crops,
        teacher_outputs: TeacherOutputs | None = None,
    ) -> None:
        self.stage, self.seed, self.teacher_outputs = stage, seed, teacher_outputs
        self.crops = crops
        self.unlabelled = unlabelled(examples, stage.architecture)
        self.epoch = len(examples)
        self.everything = self.early = Sampler(examples, stage)
        if stage.hold_out:
            seen = [example for example in examples if example.source != stage.hold_out.source]
            self.early = Sampler(seen or examples, stage)
        self.donors = read_donors(marked, stage.architecture.size, crops)

    def __getitem__(self, index: int) -> Sample:
        paired = self.stage.pairs_from is not None and index >= self.stage.pairs_from
        rng = np.random.default_rng([self.seed, index - index % 2 if paired else index])
        early = self.stage.hold_out and index < self.stage.hold_out.samples
        sampler = self.early if early else self.everything
        if self.donors and rng.random() < self.stage.lesion_share:
            subject = self._with_lesions(rng, sampler)
        else:
            subject = self._photograph(sampler.draw(rng))
        if (size := self.stage.smaller_size) and index // self.stage.batch % 2:
            subject = _shrunk(subject, size)
        return self._view(np.random.default_rng([self.seed, index, 1]), subject)

    def _photograph(self, example: Example) -> _Subject:
        crop = self.crops.read(example.path, self.stage.architecture.size)
        targets = targets_of(example, self.stage.architecture)
        if self.teacher_outputs:
            targets = self.teacher_outputs.targets(example, targets)
        return _Subject(crop.pixels, crop.inside, targets, example=example)

    def _with_lesions(self, rng: Generator, sampler: Sampler) -> _Subject:
        donor = self.donors[rng.integers(len(self.donors))]
        host = self._healthy_host(rng, sampler) if rng.random() < 0.8 else None
        if host is None:
            pixels, inside = donor.crop.pixels, donor.crop.inside
            lesions = (donor.lesions > 0).astype(np.uint8) * 255
            beyond_mild = int(donor.beyond_mild.sum())
        elif rng.random() < _PAINTED:
            (pixels, lesions), inside, beyond_mild = paint_blots(rng, host.pixels), host.inside, 10
        else:
            # The referable eyes that a model misses have a few faint red spots, and nothing else.
            kinds = RED if rng.random() < 0.6 else ANY_LESION
            counts = (2, 14) if kinds == RED else (3, 40)
            pixels, lesions, beyond_mild = transplant(rng, donor, host.pixels, counts, kinds)
            inside = host.inside
            if not lesions.any():  # the donor has none of those kinds
                return self._photograph(sampler.draw(rng))
        # One haemorrhage is referable, though graders disagree. No count can say "severe".
        referable = (UNKNOWN, 0.7, 0.9, 1.0)[min(beyond_mild, 3)]
        severe = 0.0 if beyond_mild < 10 else UNKNOWN
        targets = [1.0, referable, severe, UNKNOWN if host is None else 0.0]
        extras = {"oedema": UNKNOWN, "other_disease": 0.0}
        targets += [extras[name] for name in self.stage.architecture.extras]
        return _Subject(pixels, inside, targets, lesions)

    def _healthy_host(self, rng: Generator, sampler: Sampler) -> Crop | None:
        size = self.stage.architecture.size
        for example in (sampler.draw(rng) for _ in range(20)):
            if example.can_host(size * 3 // 4):
                return self.crops.read(example.path, size)
        return None

    def _view(self, rng: Generator, subject: _Subject) -> Sample:
        pixels, inside, targets, lesions, example = subject
        if lesions is None:
            lesions = np.zeros_like(inside)
        movement = augment.draw_movement(rng, len(pixels))
        pixels, inside, lesions = augment.move(rng, movement, pixels, inside, lesions)
        if rng.random() < 0.15:
            pixels = augment.add_drusen(rng, pixels)
            names = self.stage.architecture.logits
            targets = [
                UNKNOWN if name == "other_disease" else at
                for name, at in zip(names, targets, strict=True)
            ]
        pixels = augment.rephotograph(rng, pixels)
        sample = _sample(self.stage.architecture, pixels, inside, targets, lesions)
        if self.teacher_outputs:
            return sample._replace(
                teacher_cells=self.teacher_outputs.cells(example, movement, inside)
            )
        return sample


def _shrunk(subject: _Subject, size: int) -> _Subject:
    inside, lesions = (
        None if mask is None else cv2.resize(mask, (size, size), interpolation=cv2.INTER_NEAREST)
        for mask in (subject.inside, subject.lesions)
    )
    assert inside is not None
    return subject._replace(
        pixels=resize(subject.pixels, size, size), inside=inside, lesions=lesions
    )
