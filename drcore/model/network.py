"""The one definition of every network, with Grad-CAM as part of the forward pass."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from drcore.model.architecture import Architecture


class Network(nn.Module):
    """Takes batch x height x width x RGB. Returns logits and the Grad-CAM map before its ReLU."""

    def __init__(self, architecture: Architecture, *, imagenet: bool = False) -> None:
        super().__init__()
        self.architecture = architecture
        backbone: Any = timm.create_model(
            architecture.backbone,
            pretrained=imagenet,
            features_only=True,
            out_indices=(-2, -1) if architecture.fine_channels else (-1,),
        )
        self.backbone: nn.Module = backbone
        channels = backbone.feature_info.channels()
        self.neck = Neck(channels, architecture.fine_channels)
        self.head = Head(architecture.fine_channels or channels[-1], architecture)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        features = self.neck(self.backbone(pictures.permute(0, 3, 1, 2)))
        # Half precision is too coarse for the pooled features' small differences.
        with torch.autocast(pictures.device.type, enabled=False):
            outputs: tuple[Tensor, Tensor] = self.head(features.float())
        return outputs


class Neck(nn.Module):
    """Gives the feature map that Grad-CAM explains: the last stage, or the last two merged."""

    def __init__(self, stages: list[int], channels: int) -> None:
        super().__init__()
        merged = stages if channels else []
        self.projections = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, channels, 1, bias=False), nn.BatchNorm2d(channels))
            for width in merged
        )

    def forward(self, stages: list[Tensor]) -> Tensor:
        if not self.projections:
            return stages[-1]
        fine, coarse = (project(x) for project, x in zip(self.projections, stages, strict=True))
        return functional.relu(fine + functional.interpolate(coarse, scale_factor=2.0))


class Head(nn.Module):
    def __init__(self, channels: int, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width = channels * (2 if architecture.top_cells else 1)
        # Means and peaks differ in scale by an order of magnitude.
        layers: list[nn.Module] = [nn.BatchNorm1d(width)] if architecture.top_cells else []
        for hidden in architecture.hidden:
            activation = nn.ReLU() if architecture.activation == "relu" else nn.Hardswish()
            layers += [nn.Linear(width, hidden), activation]
            width = hidden
        layers += [nn.Dropout(architecture.dropout), nn.Linear(width, architecture.logits)]
        self.layers = nn.ModuleList(layers)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        cells = features.flatten(2)
        pooled = [cells.mean(2)]
        if self.architecture.top_cells:
            pooled.append(cells.topk(self.architecture.top_cells, dim=2).values.mean(2))
        steps = [torch.cat(pooled, dim=1)]
        for layer in self.layers:
            steps.append(layer(steps[-1]))
        logits = steps.pop()

        gradient = self._explained(logits)
        for layer, taken in zip(reversed(self.layers), reversed(steps), strict=True):
            gradient = _back_through(layer, taken, gradient)
        # Either pooling spreads a channel's gradient over its cells with shares that sum to one.
        weights = torch.unflatten(gradient, 1, (len(pooled), -1)).sum(1) / cells.shape[2]
        heatmap = (weights.unsqueeze(1) @ cells).reshape(-1, *features.shape[2:])
        return logits, heatmap

    def _explained(self, logits: Tensor) -> Tensor:
        """The weight of each logit in the score that the map explains."""
        index = torch.arange(logits.shape[1], device=logits.device)
        if self.architecture.output == "softmax":
            return (index == logits.argmax(1, keepdim=True)).to(logits.dtype)
        # Any retinopathy and referable retinopathy: the two decisions that evidence is wanted for.
        return (index < 2).to(logits.dtype).expand_as(logits)


def _back_through(layer: nn.Module, taken: Tensor, gradient: Tensor) -> Tensor:
    """The chain rule by hand, because an exported graph has no autograd."""
    match layer:
        case nn.Linear():
            return gradient @ layer.weight
        case nn.BatchNorm1d(running_var=Tensor() as variance):
            return gradient * layer.weight * torch.rsqrt(variance.clone() + layer.eps)
        case nn.ReLU():
            return gradient * (taken > 0)
        case nn.Hardswish():
            return gradient * torch.where(taken >= 3, 1.0, (taken > -3) * (taken / 3 + 0.5))
        case nn.Dropout():
            return gradient
    raise TypeError(f"Grad-CAM has no rule for {type(layer).__name__}")
