from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from drcore.evaluation.labels import Example
from drcore.training import augment
from drcore.training.lessons import Lessons
from drcore.training.losses import lesson_loss

EXAMPLE = Example(path=Path("a.jpg"), grade=2, patient="a")


@pytest.fixture
def lessons(tmp_path):
    """A teacher that saw no disease, and whose cells hold their own place in 448 pixels."""
    table = np.zeros(1, [("logits", "f4", 4), ("cells", "f2", (2, 28, 28))])
    table["logits"], table["cells"] = -20, np.mgrid[:28, :28] * 16 + 7.5
    np.save(tmp_path / "lessons.npy", table)
    return Lessons(tmp_path / "lessons.npy", [EXAMPLE])


@pytest.mark.parametrize("seed", range(5))
def test_the_teachers_cells_move_with_the_photograph(lessons, seed):
    rng = np.random.default_rng(seed)
    places = np.dstack(np.mgrid[:448, :448]).astype(np.float32)
    field = cv2.circle(np.zeros((448, 448), np.uint8), (224, 224), 210, 255, cv2.FILLED)
    movement = augment.draw_movement(rng, 448)
    places, field = augment.move(rng, movement, places, field)
    cells = lessons.cells(EXAMPLE, movement, field)
    known = ~np.isnan(cells[0])
    assert (known[14, 14], known[0, 0]) == (True, False)
    expected = cv2.resize(places, (28, 28), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(cells[:, known].T, expected[known], atol=0.3)


def test_a_label_that_the_teacher_doubts_is_softened(lessons):
    assert lessons.targets(EXAMPLE, [1, 1, 0, 0]) == pytest.approx([0.5, 0.5, 0, 0], abs=1e-6)


def test_a_pupil_need_not_order_its_features_as_the_teacher_does():
    torch.manual_seed(0)
    taught = torch.randn(4, 5, 14, 14)
    alike = 3 * taught.flip(1) + 1
    taught[0] = torch.nan
    assert lesson_loss(alike, taught) < 0.001
    assert lesson_loss(torch.randn_like(alike), taught) > 0.95
    assert lesson_loss(alike[:1], taught[:1]) == 0
