"""What a slow teacher saw in each training photograph, for the fast grader to learn from.

Asking the teacher about every augmented view would take several times as long as the training. It
is asked once, and its map is moved along with the photograph.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.special import expit
from torch.nn import functional

from drcore.evaluation.labels import Example
from drcore.imaging.field import Floats, Pixels

_TRUST = 0.5  # the teacher's share of each target; the label has the rest


class TeacherOutputs:
    def __init__(self, path: Path, examples: Sequence[Example]) -> None:
        self.path = path
        self._rows = {example.path: row for row, example in enumerate(examples)}
        self._table = np.load(path, mmap_mode="r")

    def targets(self, example: Example, labelled: list[float]) -> list[float]:
        """Softens the labels that the picture does not bear out."""
        believed = expit(self._table["logits"][self._rows[example.path]])
        grades = _TRUST * believed[:4] + (1 - _TRUST) * np.array(labelled[:4])
        return [*grades, *labelled[4:]]

    def cells(self, example: Example | None, movement: Floats, inside: Pixels) -> Floats:
        """The teacher's map of a moved photograph. NaN outside the field, or with no example."""
        cells = self._table["cells"]
        if example is None:
            return np.full(cells.shape[1:], np.nan, np.float32)
        upright = torch.tensor(cells[self._rows[example.path]]).float()
        side, size = upright.shape[-1], len(inside)
        centres = (np.dstack(np.meshgrid(range(side), range(side))) + 0.5) * size / side - 0.5
        origins = cv2.transform(centres, cv2.invertAffineTransform(movement))
        grid = torch.tensor((origins + 0.5) * 2 / size - 1).float()
        moved = functional.grid_sample(
            upright[None], grid[None], padding_mode="border", align_corners=False
        )[0].numpy()
        moved[:, cv2.resize(inside, (side, side), interpolation=cv2.INTER_AREA) < 255] = np.nan
        return moved
