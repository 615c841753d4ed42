"""Runs a network that is still in training over unaugmented photographs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from drcore.evaluation.labels import Example
from drcore.imaging.field import Floats
from drcore.model.network import Network
from drcore.training.crops import Crops
from drcore.training.samples import Plain


def predict(network: Network, examples: Sequence[Example], crops: Crops) -> tuple[Floats, Floats]:
    """The logits for each example, and their targets."""
    answers = [(seen.logits, seen.targets) for seen in look_at(network, examples, crops)]
    logits, targets = (torch.cat(each).cpu().numpy() for each in zip(*answers, strict=True))
    return logits, targets


class Seen(NamedTuple):
    features: Tensor
    logits: Tensor
    heatmaps: Tensor
    targets: Tensor


def look_at(network: Network, examples: Sequence[Example], crops: Crops) -> Iterator[Seen]:
    """Batches of the examples, as screening would see them."""
    device = next(network.parameters()).device
    for sample in DataLoader(
        Plain(examples, network.architecture, crops), 4, num_workers=loaders()
    ):
        with torch.inference_mode(), half_precision(device):
            features = network.features(sample.picture.to(device))
            logits, heatmaps = network.answer(features)
        # A loader's own tensor holds a file open for as long as it is kept.
        yield Seen(features, logits, heatmaps, sample.targets.clone())


def half_precision(device: torch.device) -> torch.autocast:
    # Emulated bfloat16 is slower than full precision.
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def loaders() -> int:
    return max(1, min(12, torch.get_num_threads() - 1))
