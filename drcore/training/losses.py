"""What training minimises."""

import torch
from torch import Tensor
from torch.nn import functional

from drcore.model.architecture import Architecture
from drcore.training.recipe import Stage

_RIDGE = 1e-3
_HEATMAP, _LANDMARKS, _BY_CELL = 0.1, 0.25, 20  # weights beside the loss on labels


def label_loss(stage: Stage, logits: Tensor, targets: Tensor) -> Tensor:
    if stage.architecture.output == "softmax":
        # A target's height is its class weight. This is how torch averages weighted classes.
        return functional.cross_entropy(logits, targets, reduction="sum") / targets.sum()
    known = (~targets.isnan()).float()
    loss = functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), known)
    # One cell's answer is a noisy guide for a whole map.
    return loss * 0.1 if stage.architecture.output == "lesions" else loss


def disagreement(logits: Tensor) -> Tensor:
    """The symmetric Kullback-Leibler divergence between the two views of each picture."""
    one, other = logits[::2], logits[1::2]
    return ((one.sigmoid() - other.sigmoid()) * (one - other)).mean()


def heatmap_loss(heatmaps: Tensor, lesions: Tensor) -> Tensor:
    """Draws each Grad-CAM map towards the marked lesions, whatever the map's scale."""
    marked = functional.adaptive_avg_pool2d(lesions.float(), heatmaps.shape[1]).flatten(1).sqrt()
    wanted = marked / marked.sum(1, keepdim=True).clamp(min=1e-6)
    cells = heatmaps.flatten(1)
    return functional.cross_entropy(
        functional.layer_norm(cells, cells.shape[1:], eps=1e-12), wanted
    )


def landmark_loss(maps: Tensor, wanted: Tensor) -> Tensor:
    """Each map is a distribution over its cells. One with nothing wanted costs nothing."""
    wanted = wanted.flatten(2)
    wanted = wanted / wanted.sum(2, keepdim=True).clamp(min=1e-3)
    return -(wanted * maps.flatten(2).log_softmax(2)).sum(2).mean()


def outline_loss(maps: Tensor, wanted: Tensor) -> Tensor:
    """Cross-entropy, and Dice over the batch so that each kind counts however small it is."""
    known, wanted = (~wanted.isnan()).float(), wanted.nan_to_num()
    found = maps.sigmoid() * known
    overlap, total = (2 * found * wanted).sum((0, 2, 3)), (found + wanted).sum((0, 2, 3))
    by_cell = functional.binary_cross_entropy_with_logits(maps, wanted, known)
    return _BY_CELL * by_cell + (1 - (overlap + 1) / (total + 1)).mean()


def map_loss(architecture: Architecture, maps: Tensor, wanted: Tensor) -> Tensor:
    if architecture.output == "lesions":
        return outline_loss(maps, wanted)
    if architecture.output == "gate":
        return _LANDMARKS * landmark_loss(maps, wanted) if architecture.maps else maps.new_zeros(())
    return _HEATMAP * heatmap_loss(maps, wanted)


def distillation_loss(features: Tensor, teacher_cells: Tensor) -> Tensor:
    """The share of a teacher's cells that no linear map of the student's own can explain.

    The teacher's first channel is its heatmap, which counts as much as all of its features.
    """
    known = ~teacher_cells[:, 0].isnan()
    if not known.any():
        return features.new_zeros(())
    features = functional.interpolate(features, teacher_cells.shape[2:], mode="nearest-exact")
    ours, theirs = (cells.permute(0, 2, 3, 1)[known].float() for cells in (features, teacher_cells))
    ours, theirs = ours - ours.mean(0), theirs - theirs.mean(0)
    # At the best map the loss is flat in it, so the gradient need not pass through the solver.
    with torch.no_grad():
        ridge = _RIDGE * len(ours) * torch.eye(ours.shape[1], device=ours.device)
        best = torch.linalg.solve(ours.T @ ours + ridge, ours.T @ theirs)
    left, whole = (ours @ best - theirs).square().sum(0), theirs.square().sum(0) + 1e-12
    return torch.stack([left[0] / whole[0], left[1:].sum() / whole[1:].sum()]).mean()
