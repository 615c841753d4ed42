"""What training minimises."""

import torch
from torch import Tensor
from torch.nn import functional

from drcore.training.recipe import Course

_RIDGE = 1e-3


def label_loss(course: Course, logits: Tensor, targets: Tensor) -> Tensor:
    if course.architecture.output == "softmax":
        # A target's height is its class weight. This is how torch averages weighted classes.
        return functional.cross_entropy(logits, targets, reduction="sum") / targets.sum()
    known = (~targets.isnan()).float()
    return functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), known)


def disagreement(logits: Tensor) -> Tensor:
    """The symmetric Kullback-Leibler divergence between the two views of each picture."""
    one, other = logits[::2], logits[1::2]
    return ((one.sigmoid() - other.sigmoid()) * (one - other)).mean()


def lesion_loss(heatmaps: Tensor, lesions: Tensor) -> Tensor:
    """Draws each Grad-CAM map towards the marked lesions, whatever the map's scale."""
    marked = functional.adaptive_avg_pool2d(lesions.float(), heatmaps.shape[1]).flatten(1).sqrt()
    wanted = marked / marked.sum(1, keepdim=True).clamp(min=1e-6)
    cells = heatmaps.flatten(1)
    return functional.cross_entropy(
        functional.layer_norm(cells, cells.shape[1:], eps=1e-12), wanted
    )


def lesson_loss(features: Tensor, taught: Tensor) -> Tensor:
    """The share of a teacher's cells that no linear map of the pupil's own can explain.

    The teacher's first channel is its heatmap, which counts as much as all of its features.
    """
    known = ~taught[:, 0].isnan()
    if not known.any():
        return features.new_zeros(())
    features = functional.interpolate(features, taught.shape[2:], mode="nearest-exact")
    ours, theirs = (cells.permute(0, 2, 3, 1)[known].float() for cells in (features, taught))
    ours, theirs = ours - ours.mean(0), theirs - theirs.mean(0)
    # At the best map the loss is flat in it, so the gradient need not pass through the solver.
    with torch.no_grad():
        ridge = _RIDGE * len(ours) * torch.eye(ours.shape[1], device=ours.device)
        best = torch.linalg.solve(ours.T @ ours + ridge, ours.T @ theirs)
    left, whole = (ours @ best - theirs).square().sum(0), theirs.square().sum(0) + 1e-12
    return torch.stack([left[0] / whole[0], left[1:].sum() / whole[1:].sum()]).mean()
