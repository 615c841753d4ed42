"""What the gate is shown: photographs framed in other ways, spoilt ones, and other pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from drcore.evaluation.labels import Example
from drcore.imaging.decode import read_pixels
from drcore.imaging.field import Floats, Pixels, crop_to_field, halve
from drcore.imaging.normalise import normalise
from drcore.model.architecture import CAUSES
from drcore.training import augment, faults
from drcore.training.crops import Crops
from drcore.training.recipe import Stage
from drcore.training.samples import UNKNOWN, Sample, Sampler, Samples

SOURCE_SIDE = 512  # enough to enlarge a part of the field
_CELL = 16  # pixels on a side of one cell of the gate's maps


@dataclass(kw_only=True)
class _Scene:
    pixels: Pixels
    targets: dict[str, float]
    points: dict[str, Floats] = field(default_factory=dict)
    """The disc and the fovea, in fractions of `pixels`, where they are known."""


class GateSamples(Samples):
    def __init__(self, examples: Sequence[Example], stage: Stage, seed: int, crops: Crops) -> None:
        self.stage, self.seed, self.crops, self.epoch = stage, seed, crops, len(examples)
        self.everything = Sampler(examples, stage)
        self.retinas = Sampler([each for each in examples if each.fundus], stage)
        located = [each for each in examples if each.disc and each.fovea]
        self.located = Sampler(located, stage) if located else self.retinas

    def __getitem__(self, index: int) -> Sample:
        rng, architecture = np.random.default_rng([self.seed, index]), self.stage.architecture
        scene = self._scene(rng)
        # Cropped as screening would: a shadow or a wrong colour changes where the field ends.
        crop = crop_to_field(scene.pixels, architecture.size)
        pixels = augment.rephotograph(rng, crop.pixels)
        side = architecture.size // _CELL
        maps = np.zeros((len(architecture.maps), side, side), np.float32)
        for cells, name in zip(maps, architecture.maps, strict=True):
            if name in scene.points:
                x, y = np.array(crop.box.within(*scene.points[name])) * side - 0.5
                cells[:] = np.exp(-((np.arange(side) - x) ** 2 + (np.c_[:side] - y) ** 2))
        return Sample(
            normalise(pixels, crop.inside, architecture.normalisation),
            np.array(
                [scene.targets.get(name, UNKNOWN) for name in architecture.logits], np.float32
            ),
            maps,
        )

    def _scene(self, rng: Generator) -> _Scene:
        located = rng.random() < self.stage.located_share
        example = (self.located if located else self.everything).draw(rng)
        if not example.fundus:
            pixels = faults.other_picture(rng, read_pixels(example.path, 256))
            return _Scene(pixels=pixels, targets={"not_fundus": 1, "several": 0})
        chance = rng.random()
        if chance < 0.035:
            drawn = [self.retinas.draw(rng) for _ in range(rng.choice([2, 2, 2, 4]))]
            sheet = faults.montage(rng, [self._framed(rng, each)[0].pixels for each in drawn])
            return _Scene(pixels=sheet, targets={"several": 1, "not_fundus": 0})
        scene, inside = self._framed(rng, example)
        if chance < 0.07:
            wide = int(rng.choice([0, int(rng.integers(60))]))
            frame = cv2.copyMakeBorder(scene.pixels, 0, 0, wide, wide, cv2.BORDER_CONSTANT)
            targets = {"wrong_colours": 1.0, "not_fundus": 0, "several": 0}
            return _Scene(pixels=faults.miscolour(rng, frame), targets=targets)
        if chance < 0.25:
            _spoil(rng, scene, inside)
        elif chance < 0.4:
            _blemish(rng, scene, inside)
        scene.pixels = cv2.copyTo(scene.pixels, inside)
        return scene

    def _framed(self, rng: Generator, example: Example) -> tuple[_Scene, Pixels]:
        """The photograph as a camera with another aim and another field would have taken it."""
        crop, size = self.crops.read(example.path, SOURCE_SIDE), self.stage.architecture.size
        known = {"disc": example.disc, "fovea": example.fovea}
        points = {name: np.array(crop.box.within(*at)) for name, at in known.items() if at}
        width, centre = _draw_field(rng) if len(points) == 2 else (1.0, np.full(2, 0.5))
        linear = _draw_turn(rng) / width
        matrix = np.column_stack(
            [linear * 2 * size / SOURCE_SIDE, (0.5 - linear @ centre) * 2 * size]
        )
        pixels, inside = (
            halve(cv2.warpAffine(each, matrix, (2 * size, 2 * size)))
            for each in (crop.pixels, crop.inside)
        )
        inside = cv2.threshold(inside, 254, 255, cv2.THRESH_BINARY)[1]
        if width / 2 + np.linalg.norm(centre - 0.5) > 0.56:
            pixels, inside = _with_periphery(rng, pixels, inside, crop.pixels)
        if width != 1 or rng.random() < 0.3:
            radius = int(size * rng.choice([0.5, 0.5, rng.uniform(0.5, 0.72)]))
            frame = cv2.circle(np.zeros_like(inside), (size // 2,) * 2, radius, 255, cv2.FILLED)
            inside = cv2.bitwise_and(inside, frame)
        if rng.random() < 0.3:
            bar = int(size * rng.uniform(0.02, 0.13))
            inside[:bar] = inside[size - bar :] = 0
        targets = dict.fromkeys(("not_fundus", "several", "wrong_colours"), 0.0)
        if example.gradable is not None and 0.7 < width < 1.3:
            targets["ungradable"] = float(not example.gradable)
        points = {name: linear @ (at - centre) + 0.5 for name, at in points.items()}
        if len(points) == 2:
            targets |= _view_targets(points, inside)
        else:
            targets |= {"too_wide": 0, "too_narrow": 0}
        seen = {name: at for name, at in points.items() if _depth(at, inside) > 0}
        return _Scene(pixels=cv2.copyTo(pixels, inside), targets=targets, points=seen), inside


def _draw_field(rng: Generator) -> tuple[float, Floats]:
    """The new field's width and centre, in fractions of the photograph's own."""
    chance = rng.random()
    if chance < 0.58:
        return 1.0, np.full(2, 0.5)
    if chance < 0.84:
        width = rng.uniform(0.3, 0.95)
        reach = (0.54 - width / 2) * rng.random() ** 0.3
    elif chance < 0.95:
        width, reach = rng.uniform(0.75, 1.15), rng.uniform(0.1, 0.55)
    else:
        width, reach = rng.uniform(1.1, 3.2), rng.uniform(0, 0.2)
    angle = rng.uniform(0, 2 * np.pi)
    return width, 0.5 + reach * np.array([np.cos(angle), np.sin(angle)])


def _draw_turn(rng: Generator) -> Floats:
    """Mostly near upright, as cameras are, and mirrored either way."""
    angle = rng.choice([0, rng.normal(0, 0.15), rng.uniform(0, np.pi)], p=[0.35, 0.57, 0.08])
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.asarray(turn * rng.choice([-1, 1], 2))


def _with_periphery(
    rng: Generator, pixels: Pixels, inside: Pixels, whole: Pixels
) -> tuple[Pixels, Pixels]:
    """Fills what the camera did not see with a part of the retina that has no landmark."""
    size, side = len(pixels), SOURCE_SIDE
    top = int(side * rng.choice([0.1, 0.7]))
    part = whole[top : top + side // 5, side // 4 : side - side // 4]
    tiled = cv2.copyMakeBorder(part, 0, side, 0, side, cv2.BORDER_REFLECT)
    span = int(side * rng.uniform(0.5, 1))
    around = cv2.resize(tiled[:span, :span], (size, size))
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    own = np.clip(depth / (0.08 * size), 0, 1)
    return cv2.blendLinear(pixels, around, own, 1 - own), np.full_like(inside, 255)


def _view_targets(points: dict[str, Floats], inside: Pixels) -> dict[str, float]:
    """The distance from fovea to disc is about 15 degrees in every eye, so it is the ruler."""
    towards_disc = points["disc"] - points["fovea"]
    ruler = float(np.linalg.norm(towards_disc))
    return {
        "right_eye": _rightness(towards_disc),
        "no_macula": _either(_depth(points["fovea"], inside) / ruler, yes=0.15, no=0.35),
        "no_disc": _either(_depth(points["disc"], inside) / ruler, yes=-0.1, no=0.05),
        "too_narrow": _either(1 / ruler, yes=1.45, no=1.8),
        "too_wide": _either(1 / ruler, yes=5.4, no=4.4),
    }


def _rightness(towards_disc: Floats) -> float:
    """A right eye's disc lies to the right of its fovea. A picture on its side does not say."""
    x, y = towards_disc
    return float(x > 0) if abs(x) > abs(y) else 0.5


def _either(value: float, *, yes: float, no: float) -> float:
    """Unknown between the two, where people would not agree either."""
    share = (value - no) / (yes - no)
    return 1 if share >= 1 else 0 if share <= 0 else UNKNOWN


def _depth(point: Floats, inside: Pixels) -> float:
    """How far within the field a point lies, as a share of the side. Negative outside it."""
    lit = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    at = (point * len(inside)).tolist()
    return max((cv2.pointPolygonTest(each, at, True) for each in lit), default=-1) / len(inside)


def _spoil(rng: Generator, scene: _Scene, inside: Pixels) -> None:
    """Until nobody could see the macula's vessels: over the whole field, or only there."""
    cause = str(rng.choice(CAUSES, p=[0.17, 0.18, 0.35, 0.3]))
    if cause == "blurred":
        spoilt = faults.blur(rng, scene.pixels)
    elif cause == "dark":
        spoilt = faults.darken(rng, scene.pixels)
    elif cause == "hazy":
        spoilt = faults.haze(rng, scene.pixels, inside, rng.uniform(0.02, 0.2))
    else:
        spoilt = faults.lid(rng, scene.pixels, rng.uniform(0.52, 0.85))
    if cause != "covered" and "fovea" in scene.points and rng.random() < 0.35:
        spoilt = faults.blend_around(
            scene.pixels, spoilt, scene.points["fovea"], rng.uniform(0.2, 0.35)
        )
    scene.pixels, scene.points = spoilt, {}
    kept = {name: scene.targets[name] for name in ("not_fundus", "several", "wrong_colours")}
    scene.targets = kept | {"ungradable": 1} | {name: float(name == cause) for name in CAUSES}


def _blemish(rng: Generator, scene: _Scene, inside: Pixels) -> None:
    """The same faults, too slight to matter, so that their mere presence is not the cue."""
    if rng.random() < 0.5:
        scene.pixels = faults.haze(rng, scene.pixels, inside, rng.uniform(0.55, 0.9))
    else:
        scene.pixels = faults.lid(rng, scene.pixels, rng.uniform(0.02, 0.17))
