"""A bundle's network in torch, for CUDA."""

from collections.abc import Sequence

import numpy as np
import safetensors.torch
import torch

from drcore.imaging.field import Floats
from drcore.model.bundle import Bundle, Part
from drcore.model.network import Network


def load_network(bundle: Bundle, part: Part) -> Network:
    network = Network(bundle.card.networks[part])
    network.load_state_dict(safetensors.torch.load(bundle.weights(part, "safetensors")))
    return network.eval()


class TorchRuntime:
    def __init__(self, bundle: Bundle, part: Part, device: str) -> None:
        self.batch = 32
        self.device = torch.device(device)
        self.network = load_network(bundle, part)
        self.network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def __call__(self, pictures: Sequence[Floats]) -> tuple[Floats, Floats]:
        stacked = torch.from_numpy(np.stack(pictures))
        while True:
            try:
                parts = [self._run(part) for part in torch.split(stacked, self.batch)]
            except torch.OutOfMemoryError:
                if self.batch == 1:
                    raise
                self.batch //= 2
            else:
                logits, heatmaps = (torch.cat(each).numpy() for each in zip(*parts, strict=True))
                return logits, heatmaps

    def _run(self, pictures: torch.Tensor) -> list[torch.Tensor]:
        half = torch.autocast(self.device.type, torch.float16, enabled=self.device.type == "cuda")
        with torch.inference_mode(), half:
            return [output.cpu() for output in self.network(pictures.to(self.device))]
