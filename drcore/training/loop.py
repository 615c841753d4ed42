"""The one training loop."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from scipy.special import softmax
from sklearn.metrics import roc_auc_score
from torch.utils.data import DataLoader

from drcore.clinical.grades import Grade
from drcore.errors import JobError
from drcore.evaluation.labels import Example
from drcore.imaging.field import Floats
from drcore.model.bundle import Part
from drcore.model.memory import reuse_freed_memory
from drcore.model.network import Network
from drcore.training.cpu_speed import avoid_slow_gradients
from drcore.training.inference import half_precision, loaders, predict
from drcore.training.losses import disagreement, label_loss, lesion_loss, lesson_loss
from drcore.training.published import Published
from drcore.training.recipe import Course
from drcore.training.samples import Augmented, Sample
from drcore.training.start import starting_network

_SAVE_EVERY = 100  # steps
_LESION_WEIGHT = 0.1
_LESSON_WEIGHT = 2.0


class Training:
    """One network's course, resumed from its checkpoint when there is one."""

    def __init__(self, course: Course, part: Part, checkpoint: Path, seed: int) -> None:
        self.course, self.checkpoint, self.seed = course, checkpoint, seed
        self._held_out = checkpoint.with_suffix(".held-out.pt")
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        reuse_freed_memory(2**31 - 1)
        cv2.setNumThreads(0)  # its thread pool does not survive the loaders' fork
        torch.manual_seed(seed)
        self.network = starting_network(course, part, resuming=checkpoint.exists())
        self.network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.network).eval()
        self.kept = self.average if course.best_after is None else copy.deepcopy(self.average)
        for name in course.frozen:
            self.network.backbone.get_submodule(name).requires_grad_(False).eval()
        if course.freeze_slow_kernels and course.start != "scratch" and self.device.type == "cpu":
            avoid_slow_gradients(self.network)
        self.optimiser = _optimiser(self.network, course)
        self.step = 0
        self.history: list[dict[str, Any]] = []
        if checkpoint.exists():
            self._restore()

    def run(
        self,
        samples: Augmented | Published,
        val: Sequence[Example],
        advance: Callable[[int, int], None],
        checked: Callable[[list[dict[str, Any]]], None] = lambda history: None,
    ) -> Network:
        """`advance` is told the samples seen and how many there are, and `checked` the history."""
        batch, check_every = self.course.batch, self.course.check_every or samples.epoch
        length = self.course.samples or (self.course.epochs or 0) * samples.epoch
        steps = math.ceil(length / batch)
        if self.step > steps:
            raise JobError(f"{self.checkpoint} has trained for longer. Choose another --out.")
        numbers = range(self.step * batch, steps * batch)
        losses = []
        for sample in DataLoader(samples, batch, sampler=numbers, num_workers=loaders()):
            losses.append(self._learn(sample, self.step / steps))
            self.step += 1
            checking = self.step * batch % check_every < batch or self.step == steps
            if checking:
                self._check(val, float(np.mean(losses)))
                checked(self.history)
                losses.clear()
            if checking or self.step % _SAVE_EVERY == 0:
                self._save()
            advance(self.step * batch, steps * batch)
        return self.kept

    def before_hold_out_ended(self) -> Network | None:
        """The average as it last stood with the held-out source unseen."""
        if not self._held_out.exists():
            return None
        early = copy.deepcopy(self.average)
        early.load_state_dict(torch.load(self._held_out, self.device, weights_only=True))
        return early

    def _learn(self, sample: Sample, progress: float) -> float:
        pictures, targets, lesions, taught = (
            torch.as_tensor(part).to(self.device) for part in sample
        )
        left = (1 - progress) / self.course.decay_share if self.course.decay_share else 1
        rate = min(1, (self.step + 1) / self.course.warm_up, left)
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * rate
        torch.manual_seed(self.seed + self.step)  # dropout repeats after a resume
        start = self.course.pairs_from
        paired = start is not None and self.step * self.course.batch >= start
        # Half as many pictures are too few for the head's batch statistics.
        self.network.head.train(not paired)
        with half_precision(self.device):
            features = self.network.features(pictures)
        logits, heatmaps = self.network.answer(features)
        on_labels = label_loss(self.course, logits, targets)
        self.optimiser.zero_grad()
        loss = on_labels + _LESION_WEIGHT * lesion_loss(heatmaps, lesions)
        if taught.numel():
            loss = loss + _LESSON_WEIGHT * lesson_loss(features, taught)
        torch.autograd.backward(loss + disagreement(logits) if paired else loss)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.course.clip)
        self.optimiser.step()
        share = max(1 / self.course.average_over, min(1, 5 / (self.step + 1)))
        latest = self.network.state_dict()
        for name, kept in self.average.state_dict().items():
            if kept.is_floating_point():
                kept.lerp_(latest[name], share)
        return on_labels.item()

    def _check(self, val: Sequence[Example], loss: float) -> None:
        logits, targets = predict(self.average, val)
        seen = self.step * self.course.batch
        val_loss = label_loss(self.course, torch.tensor(logits), torch.tensor(targets)).item()
        check = {"samples": seen, "loss": loss, "val_loss": val_loss}
        check |= _measure(logits, targets, val)
        rivals = [each["val_accuracy"] for each in self.history[self.course.best_after :]]
        if self.kept is not self.average and check["val_accuracy"] > max(rivals, default=-1):
            self.kept.load_state_dict(self.average.state_dict())
        self.history.append(check)
        if self.course.hold_out and seen <= self.course.hold_out.samples:
            torch.save(self.average.state_dict(), self._held_out)

    def _save(self) -> None:
        state = {
            "network": self.network.state_dict(),
            "average": self.average.state_dict(),
            "kept": self.kept.state_dict(),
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
        self.kept.load_state_dict(state["kept"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.step, self.history = state["step"], state["history"]


def _optimiser(network: Network, course: Course) -> torch.optim.AdamW:
    groups = defaultdict(list)
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            share = course.backbone_rate if name.startswith("backbone.") else 1
            decay = course.weight_decay if weight.ndim > 1 else 0
            groups[share * course.learning_rate, decay].append(weight)
    return torch.optim.AdamW(
        [
            {"params": weights, "peak": peak, "weight_decay": decay}
            for (peak, decay), weights in groups.items()
        ],
        fused=True,
    )


def _measure(logits: Floats, targets: Floats, val: Sequence[Example]) -> dict[str, Any]:
    """Accuracy, and each source's AUC for referable disease or for the gate's ungradable."""
    if logits.shape[1] == len(Grade):
        right = logits.argmax(1) == targets.argmax(1)
        scores, wanted = softmax(logits, axis=1)[:, 2:].sum(1), targets[:, 2:].sum(1)
    else:
        right = (((logits > 0) == targets) | np.isnan(targets)).all(1)
        scores, wanted = logits[:, 1], targets[:, 1]
    sources = np.array([example.source for example in val])
    auc = {}
    for source in ["all", *sorted(set(sources) - {""})]:
        rows = ~np.isnan(wanted) & ((sources == source) | (source == "all"))
        if len(set(wanted[rows])) == 2:
            auc[str(source)] = float(roc_auc_score(wanted[rows], scores[rows]))
    return {"val_accuracy": float(right.mean()), "val_auc": auc}
