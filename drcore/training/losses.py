"""What training minimises."""

from torch import Tensor
from torch.nn import functional

from drcore.training.recipe import Course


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
