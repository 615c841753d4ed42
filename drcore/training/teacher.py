"""Asks a trained teacher about each training photograph, and stores its answers."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from drcore.evaluation.labels import Example
from drcore.model.network import Network
from drcore.store.disk import atomic_file
from drcore.training.crops import Crops
from drcore.training.inference import look_at


def write_teacher_outputs(
    path: Path,
    teacher: Network,
    examples: Sequence[Example],
    crops: Crops,
    advance: Callable[[int, int], None],
) -> None:
    """A record for each example: its logits, and cells that hold the heatmap and the features."""
    done = 0
    with atomic_file(path) as file:
        for seen in look_at(teacher, examples, crops):
            # Grad-CAM divides by the number of cells, which is too small for half precision.
            heatmaps = seen.heatmaps[:, None] * seen.heatmaps[0].numel()
            cells = torch.cat([heatmaps, seen.features], 1).cpu().numpy()
            logits = seen.logits.cpu().numpy()
            record = [("logits", "f4", logits.shape[1:]), ("cells", "f2", cells.shape[1:])]
            if not done:
                header = {"descr": record, "fortran_order": False, "shape": (len(examples),)}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(np.array(list(zip(logits, cells, strict=True)), record).tobytes())
            advance(done := done + len(logits), len(examples))
