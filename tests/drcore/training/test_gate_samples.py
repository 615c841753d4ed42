"""The gate's labels are worked out from geometry, so they must follow the picture."""

import cv2
import numpy as np
import pytest

from drcore.evaluation.labels import Example
from drcore.model.anatomy import summit
from drcore.training import augment
from drcore.training.crops import Crops
from drcore.training.gate_samples import GateSamples
from drcore.training.recipe import load_recipe
from tests.pictures import encoded, framed

STAGE = load_recipe("default").gate


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """Samples of a drawn right eye, whose disc is the only thing with much green in it."""
    pixels = cv2.circle(np.zeros((400, 400, 3), np.uint8), (200, 200), 199, (200, 40, 20), -1)
    cv2.circle(pixels, (330, 180), 14, (200, 255, 20), -1)
    path = tmp_path_factory.mktemp("gate") / "eye.png"
    path.write_bytes(encoded(framed(pixels, 0, 100, 0), "PNG"))
    points = {"disc": (430 / 600, 0.45), "fovea": (0.5, 0.5)}
    examples = [
        Example(path=path, grade=0, patient="a", gradable=True, **points),
        Example(path=path, grade=None, patient="b", fundus=False),
    ]
    samples = GateSamples(examples, STAGE, 0, Crops())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(augment, "rephotograph", lambda _, pixels: pixels)
        drawn = [samples[number] for number in range(500)]
    return [
        (each, dict(zip(STAGE.architecture.logits, each.targets, strict=True))) for each in drawn
    ]


def test_every_output_is_shown_both_answers(shown):
    for name in STAGE.architecture.logits:
        assert {targets[name] for _, targets in shown} >= {0, 1}, name


def test_the_disc_and_the_side_move_with_the_picture(shown):
    on_disc = []
    for sample, targets in shown:
        if sample.maps.max((1, 2)).min() > 0.5 and targets["right_eye"] != 0.5:
            disc, fovea = (np.array(summit(np.log(cells + 1e-9))) for cells in sample.maps)
            assert (disc[0] > fovea[0]) == targets["right_eye"]
            x, y = (disc * len(sample.picture)).astype(int)
            on_disc.append(sample.picture[y, x, 1] > 0.5)
    assert np.mean(on_disc) > 0.95  # a lid may hide it
