"""Few photographs come with their disc and fovea, so a first gate finds them in the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from drcore.evaluation.labels import Example
from drcore.imaging.normalise import normalise
from drcore.model.anatomy import summit
from drcore.model.network import Network
from drcore.training.crops import Crops
from drcore.training.inference import half_precision

_AGREEMENT = 0.035  # of the field's width: half a disc radius
_USUAL_DISTANCE = (0.24, 0.52)  # from fovea to disc, in the same
_BATCH = 16


def with_landmarks(
    locator: Network, examples: Sequence[Example], crops: Crops, advance: Callable[[int, int], None]
) -> Iterator[Example]:
    """A guess is kept only if a mirrored view repeats it.

    The eye's label is no check on it, because some cameras invert the picture.
    """
    architecture, device = locator.architecture, next(locator.parameters()).device
    for start in range(0, len(examples), _BATCH):
        batch = examples[start : start + _BATCH]
        fields = [crops.read(each.path, architecture.size) for each in batch]
        pictures = [normalise(at.pixels, at.inside, architecture.normalisation) for at in fields]
        upright = torch.tensor(np.stack(pictures), device=device)
        with torch.inference_mode(), half_precision(device):
            maps, mirrored = locator(upright)[1], locator(upright.flip(2))[1].flip(3)
        views = torch.stack([maps, mirrored], 1).float().cpu().numpy()
        for example, crop, view in zip(batch, fields, views, strict=True):
            one, other = (np.array([summit(cells) for cells in each]) for each in view)
            disc, fovea = (one + other) / 2
            sure = np.linalg.norm(one - other, axis=1).max() < _AGREEMENT
            usual = _USUAL_DISTANCE[0] < np.linalg.norm(disc - fovea) < _USUAL_DISTANCE[1]
            wanted = example.fundus and example.gradable is not False and not example.fovea
            found = replace(example, disc=crop.box.around(*disc), fovea=crop.box.around(*fovea))
            yield found if wanted and sure and usual else example
        advance(start + len(batch), len(examples))
