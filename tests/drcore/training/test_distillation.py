from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from drcore.evaluation.labels import Example
from drcore.training import augment
from drcore.training.distillation import TeacherOutputs
from drcore.training.losses import distillation_loss

EXAMPLE = Example(path=Path("a.jpg"), grade=2, patient="a")


@pytest.fixture
def teacher_outputs(tmp_path):
    """A teacher that saw no disease, and whose cells hold their own place in 448 pixels."""
    table = np.zeros(1, [("logits", "f4", 4), ("cells", "f2", (2, 28, 28))])
    table["logits"], table["cells"] = -20, np.mgrid[:28, :28] * 16 + 7.5
    np.save(tmp_path / "teacher_outputs.npy", table)
    return TeacherOutputs(tmp_path / "teacher_outputs.npy", [EXAMPLE])


@pytest.mark.parametrize("seed", range(5))
def test_the_teachers_cells_move_with_the_photograph(teacher_outputs, seed):
    rng = np.random.default_rng(seed)
    places = np.dstack(np.mgrid[:448, :448]).astype(np.float32)
    field = cv2.circle(np.zeros((448, 448), np.uint8), (224, 224), 210, 255, cv2.FILLED)
    movement = augment.draw_movement(rng, 448)
    places, field = augment.move(rng, movement, places, field)
    cells = teacher_outputs.cells(EXAMPLE, movement, field)
    known = ~np.isnan(cells[0])
    assert (known[14, 14], known[0, 0]) == (True, False)
    expected = cv2.resize(places, (28, 28), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(cells[:, known].T, expected[known], atol=0.3)


def test_a_label_that_the_teacher_doubts_is_softened(teacher_outputs):
    assert teacher_outputs.targets(EXAMPLE, [1, 1, 0, 0]) == pytest.approx(
        [0.5, 0.5, 0, 0], abs=1e-6
    )


def test_a_student_need_not_order_its_features_as_the_teacher_does():
    torch.manual_seed(0)
    teacher_cells = torch.randn(4, 5, 14, 14)
    alike = 3 * teacher_cells.flip(1) + 1
    teacher_cells[0] = torch.nan
    assert distillation_loss(alike, teacher_cells) < 0.001
    assert distillation_loss(torch.randn_like(alike), teacher_cells) > 0.95
    assert distillation_loss(alike[:1], teacher_cells[:1]) == 0
