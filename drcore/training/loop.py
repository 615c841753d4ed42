"""The one training loop."""

import copy
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader

from drcore.evaluation.labels import Example
from drcore.imaging.field import Floats
from drcore.model.memory import reuse_freed_memory
from drcore.model.network import Network
from drcore.training.cpu_speed import avoid_slow_gradients
from drcore.training.recipe import Course
from drcore.training.samples import Augmented, Plain, Sample

_WARM_UP = 100  # steps
_SAVE_EVERY = 100  # steps
_LESION_WEIGHT = 0.1


class Training:
    """One network's course, resumed from its checkpoint when there is one."""

    def __init__(self, course: Course, checkpoint: Path, seed: int) -> None:
        self.course, self.checkpoint, self.seed = course, checkpoint, seed
        self._held_out = checkpoint.with_suffix(".held-out.pt")
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        reuse_freed_memory(2**31 - 1)
        cv2.setNumThreads(0)  # its thread pool does not survive the loaders' fork
        torch.manual_seed(seed)
        imagenet = course.imagenet and not checkpoint.exists()
        self.network = Network(course.architecture, imagenet=imagenet)
        self.network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.network).eval()
        for name in course.frozen:
            self.network.backbone.get_submodule(name).requires_grad_(False).eval()
        if course.imagenet and self.device.type == "cpu":
            avoid_slow_gradients(self.network)
        learnt = [weight for weight in self.network.parameters() if weight.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in learnt if weight.ndim > 1]},
            {"params": [weight for weight in learnt if weight.ndim <= 1], "weight_decay": 0},
        ]
        self.optimiser = torch.optim.AdamW(
            groups,
            weight_decay=course.weight_decay,
            fused=True,
        )
        self.step = 0
        self.history: list[dict[str, Any]] = []
        if checkpoint.exists():
            self._restore()

    def run(
        self, samples: Augmented, val: Sequence[Example], advance: Callable[[int], None]
    ) -> Network:
        batch = self.course.batch
        steps = math.ceil(self.course.samples / batch)
        numbers = range(self.step * batch, steps * batch)
        losses = []
        for sample in DataLoader(samples, batch, sampler=numbers, num_workers=_loaders()):
            losses.append(self._learn(sample, self.step / steps))
            self.step += 1
            checking = self.step * batch % self.course.check_every < batch or self.step == steps
            if checking:
                self._check(val, float(np.mean(losses)))
                losses.clear()
            if checking or self.step % _SAVE_EVERY == 0:
                self._save()
            advance(self.step * batch)
        return self.average

    def before_hold_out_ended(self) -> Network | None:
        """The average as it last stood with the held-out source unseen."""
        if not self._held_out.exists():
            return None
        early = copy.deepcopy(self.average)
        early.load_state_dict(torch.load(self._held_out, self.device, weights_only=True))
        return early

    def _learn(self, sample: Sample, progress: float) -> float:
        pictures, targets, lesions = (torch.as_tensor(part).to(self.device) for part in sample)
        rate = min(1, (self.step + 1) / _WARM_UP, (1 - progress) / self.course.decay_share)
        for group in self.optimiser.param_groups:
            group["lr"] = self.course.learning_rate * rate
        torch.manual_seed(self.seed + self.step)  # dropout repeats after a resume
        start = self.course.pairs_from
        paired = start is not None and self.step * self.course.batch >= start
        # Half as many pictures are too few for the head's batch statistics.
        self.network.head.train(not paired)
        with _half_precision(self.device):
            logits, heatmaps = self.network(pictures)
        label_loss = self._label_loss(logits, targets)
        self.optimiser.zero_grad()
        loss = label_loss + _LESION_WEIGHT * _lesion_loss(heatmaps, lesions)
        torch.autograd.backward(loss + _disagreement(logits) if paired else loss)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        self.optimiser.step()
        share = max(1 / self.course.average_over, min(1, 5 / (self.step + 1)))
        latest = self.network.state_dict()
        for name, kept in self.average.state_dict().items():
            if kept.is_floating_point():
                kept.lerp_(latest[name], share)
        return label_loss.item()

    def _label_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        if self.course.architecture.output == "softmax":
            return functional.cross_entropy(logits, targets)
        known = (~targets.isnan()).float()
        return functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), known)

    def _check(self, val: Sequence[Example], loss: float) -> None:
        """Records each source's AUC for the second logit: referable, or the gate's ungradable."""
        logits, targets = predict(self.average, val)
        sources = np.array([example.source for example in val])
        auc = {}
        for source in ["all", *sorted(set(sources))]:
            rows = ~np.isnan(targets[:, 1]) & ((sources == source) | (source == "all"))
            if len(set(targets[rows, 1])) == 2:
                auc[str(source)] = round(float(roc_auc_score(targets[rows, 1], logits[rows, 1])), 4)
        seen = self.step * self.course.batch
        self.history.append({"samples": seen, "loss": round(loss, 4), "val_auc": auc})
        if self.course.hold_out and seen <= self.course.hold_out.samples:
            torch.save(self.average.state_dict(), self._held_out)

    def _save(self) -> None:
        state = {
            "network": self.network.state_dict(),
            "average": self.average.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "step": self.step,
            "history": self.history,
        }
        unfinished = self.checkpoint.with_suffix(".partial")
        torch.save(state, unfinished)
        unfinished.replace(self.checkpoint)

    def _restore(self) -> None:
        state = torch.load(self.checkpoint, self.device, weights_only=True)
        self.network.load_state_dict(state["network"])
        self.average.load_state_dict(state["average"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.step, self.history = state["step"], state["history"]


def predict(network: Network, examples: Sequence[Example]) -> tuple[Floats, Floats]:
    """The logits for each example, and their targets."""
    device = next(network.parameters()).device
    logits, targets = [], []
    for sample in DataLoader(Plain(examples, network.architecture), 8, num_workers=_loaders()):
        with torch.inference_mode(), _half_precision(device):
            logits.append(network(sample.picture.to(device))[0].cpu().numpy())
        targets.append(sample.targets.numpy())
    return np.concatenate(logits), np.concatenate(targets)


def _half_precision(device: torch.device) -> torch.autocast:
    # Emulated bfloat16 is slower than full precision.
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def _loaders() -> int:
    return max(1, min(12, torch.get_num_threads() - 1))


def _disagreement(logits: Tensor) -> Tensor:
    """The symmetric Kullback-Leibler divergence between the two views of each picture."""
    one, other = logits[::2], logits[1::2]
    return ((one.sigmoid() - other.sigmoid()) * (one - other)).mean()


def _lesion_loss(heatmaps: Tensor, lesions: Tensor) -> Tensor:
    """Draws each Grad-CAM map towards the marked lesions, whatever the map's scale."""
    marked = functional.adaptive_avg_pool2d(lesions.float(), heatmaps.shape[1]).flatten(1).sqrt()
    wanted = marked / marked.sum(1, keepdim=True).clamp(min=1e-6)
    cells = heatmaps.flatten(1)
    return functional.cross_entropy(
        functional.layer_norm(cells, cells.shape[1:], eps=1e-12), wanted
    )
