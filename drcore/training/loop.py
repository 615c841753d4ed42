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

from drcore.errors import JobError
from drcore.evaluation.labels import Example
from drcore.imaging.field import Floats
from drcore.model.architecture import Architecture
from drcore.model.bundle import Part
from drcore.model.memory import reuse_freed_memory
from drcore.model.network import Network
from drcore.store.disk import atomic_file
from drcore.training.cpu_speed import avoid_slow_gradients
from drcore.training.crops import Crops
from drcore.training.inference import half_precision, loaders, predict
from drcore.training.losses import disagreement, distillation_loss, label_loss, map_loss
from drcore.training.recipe import Stage, starting_bundle
from drcore.training.samples import Sample, Samples
from drcore.training.start import starting_network

_SAVE_EVERY = 100  # steps
_DISTILLATION_WEIGHT = 2.0


class Training:
    """One network's stage, resumed from its checkpoint when there is one."""

    def __init__(
        self, stage: Stage, part: Part, checkpoint: Path, seed: int, earlier: Network | None = None
    ) -> None:
        """`earlier` is the network from the stage before, if this one carries on from it."""
        self.stage, self.checkpoint, self.seed = stage, checkpoint, seed
        self.crops = Crops(checkpoint.parent / "crops")
        self._held_out = checkpoint.with_suffix(".held-out.pt")
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        reuse_freed_memory(2**31 - 1)
        cv2.setNumThreads(0)  # its thread pool does not survive the loaders' fork
        torch.manual_seed(seed)
        self.network = starting_network(stage, part, earlier, resuming=checkpoint.exists())
        self.network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.network).eval()
        self.kept = self.average if stage.best_after is None else copy.deepcopy(self.average)
        self._from_bundle = starting_bundle(stage.start) is not None
        self._start = copy.deepcopy(self.average)
        for name in stage.frozen:
            self.network.backbone.get_submodule(name).requires_grad_(False).eval()
        if stage.freeze_slow_kernels and stage.start != "scratch" and self.device.type == "cpu":
            avoid_slow_gradients(self.network)
        self.optimiser = _optimiser(self.network, stage)
        self.step = 0
        self.history: list[dict[str, Any]] = []
        if checkpoint.exists():
            self._restore()

    def run(
        self,
        samples: Samples,
        val: Sequence[Example],
        advance: Callable[[int, int], None],
        checked: Callable[[list[dict[str, Any]]], None] = lambda history: None,
    ) -> Network:
        """`advance` is told the samples seen and how many there are, and `checked` the history."""
        batch, check_every = self.stage.batch, self.stage.check_every or samples.epoch
        length = self.stage.samples or (self.stage.epochs or 0) * samples.epoch
        steps = math.ceil(length / batch)
        if self.step > steps:
            raise JobError(f"{self.checkpoint} has trained for longer. Choose another --out.")
        numbers = range(self.step * batch, steps * batch)
        losses = []
        for sample in DataLoader(samples, batch, sampler=numbers, num_workers=loaders()):
            losses.append(self._learn(sample, self.step / steps, samples.unlabelled))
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

    def _learn(self, sample: Sample, progress: float, unlabelled: Sequence[int]) -> float:
        pictures, targets, wanted_maps, teacher_cells = (
            torch.as_tensor(part).to(self.device) for part in sample
        )
        left = (1 - progress) / self.stage.decay_share if self.stage.decay_share else 1
        rate = min(1, (self.step + 1) / self.stage.warm_up, left)
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * rate
        torch.manual_seed(self.seed + self.step)  # dropout repeats after a resume
        start = self.stage.pairs_from
        paired = start is not None and self.step * self.stage.batch >= start
        # Half as many pictures are too few for the head's batch statistics.
        self.network.head.train(not paired)
        if unlabelled and self._from_bundle:
            # With no labels to hold them, these outputs would drift as the features move.
            with torch.no_grad(), half_precision(self.device):
                targets[:, unlabelled] = self._start(pictures)[0][:, unlabelled].sigmoid()
        with half_precision(self.device):
            features = self.network.features(pictures)
            logits, maps = self.network.answer(features)
        on_labels = label_loss(self.stage, logits, targets)
        self.optimiser.zero_grad()
        loss = on_labels + map_loss(self.stage.architecture, maps, wanted_maps)
        if teacher_cells.numel():
            loss = loss + _DISTILLATION_WEIGHT * distillation_loss(features, teacher_cells)
        torch.autograd.backward(loss + disagreement(logits) if paired else loss)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.stage.clip)
        self.optimiser.step()
        share = max(1 / self.stage.average_over, min(1, 5 / (self.step + 1)))
        latest = self.network.state_dict()
        for name, kept in self.average.state_dict().items():
            if kept.is_floating_point():
                kept.lerp_(latest[name], share)
        return on_labels.item()

    def _check(self, val: Sequence[Example], loss: float) -> None:
        logits, targets = predict(self.average, val, self.crops)
        seen = self.step * self.stage.batch
        val_loss = label_loss(self.stage, torch.tensor(logits), torch.tensor(targets)).item()
        check = {"samples": seen, "loss": loss, "val_loss": val_loss}
        check |= _measure(self.stage.architecture, logits, targets, val)
        rivals = [each["val_accuracy"] for each in self.history[self.stage.best_after :]]
        if self.kept is not self.average and check["val_accuracy"] > max(rivals, default=-1):
            self.kept.load_state_dict(self.average.state_dict())
        self.history.append(check)
        if self.stage.hold_out and seen <= self.stage.hold_out.samples:
            with atomic_file(self._held_out) as file:
                torch.save(self.average.state_dict(), file)

    def _save(self) -> None:
        state = {
            "network": self.network.state_dict(),
            "average": self.average.state_dict(),
            "kept": self.kept.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "step": self.step,
            "history": self.history,
        }
        with atomic_file(self.checkpoint) as file:
            torch.save(state, file)

    def _restore(self) -> None:
        state = torch.load(self.checkpoint, self.device, weights_only=True)
        self.network.load_state_dict(state["network"])
        self.average.load_state_dict(state["average"])
        self.kept.load_state_dict(state["kept"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.step, self.history = state["step"], state["history"]


def _optimiser(network: Network, stage: Stage) -> torch.optim.AdamW:
    groups = defaultdict(list)
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            share = stage.backbone_rate if name.startswith("backbone.") else 1
            decay = stage.weight_decay if weight.ndim > 1 else 0
            groups[share * stage.learning_rate, decay].append(weight)
    return torch.optim.AdamW(
        [
            {"params": weights, "peak": peak, "weight_decay": decay}
            for (peak, decay), weights in groups.items()
        ],
        fused=True,
    )


def _measure(
    architecture: Architecture, logits: Floats, targets: Floats, val: Sequence[Example]
) -> dict[str, Any]:
    """Accuracy, and each source's AUC for referable disease or for the gate's ungradable."""
    if architecture.output == "softmax":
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
