"""The one definition of every network, with Grad-CAM as part of the forward pass."""

from itertools import accumulate
from pathlib import Path
from typing import Any

import timm
import torch
from timm.models import MobileNetV3, MobileNetV3Features
from torch import Tensor, nn
from torch.nn import functional

from drcore.model.architecture import Architecture


class Network(nn.Module):
    """Takes batch x height x width x RGB. Returns logits, and maps or Grad-CAM before its ReLU."""

    def __init__(self, architecture: Architecture, *, imagenet: bool | Path = False) -> None:
        """`imagenet` takes the backbone's weights from timm's hub, or from a file."""
        super().__init__()
        self.architecture = architecture
        outlines = architecture.output == "lesions"
        merged = {"features_only": True, "out_indices": (1, 2, 3) if outlines else (-2, -1)}
        options: dict[str, Any] = merged if architecture.fine_channels else {"num_classes": 0}
        if isinstance(imagenet, Path):
            options["pretrained_cfg_overlay"] = {"file": str(imagenet)}
        backbone: Any = timm.create_model(architecture.backbone, bool(imagenet), **options)
        if isinstance(backbone, MobileNetV3):
            del backbone.conv_head  # it comes after the pooling, as part of ImageNet's classifier
        if outlines and isinstance(backbone, MobileNetV3Features):
            del backbone.blocks[backbone.feature_info.get("stage")[-1] :]  # they would run unused
        self.backbone: Any = backbone
        channels = (
            backbone.feature_info.channels()
            if architecture.fine_channels
            else [backbone.num_features]
        )
        self.neck = Neck(channels, architecture.fine_channels)
        self.ending = nn.ModuleList(_take_ending(backbone) if architecture.heatmap == "jet" else [])
        width = architecture.fine_channels or channels[-1]
        self.head = nn.Identity() if outlines else Head(width, architecture)
        self.mapper = _mapper(width, len(architecture.maps)) if architecture.maps else None

    def stages(self, pictures: Tensor) -> list[Tensor]:
        if self.architecture.fine_channels:
            return list(self.backbone(pictures))
        return [self.backbone.forward_features(pictures)]

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        return self.answer(self.features(pictures))

    def features(self, pictures: Tensor) -> Tensor:
        features: Tensor = self.neck(self.stages(pictures.permute(0, 3, 1, 2)))
        return features

    def answer(self, explained: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.mapper(explained).float() if self.mapper else None
        if maps is not None and self.architecture.output == "lesions":
            return maps.amax((2, 3)), maps
        # Half precision is too coarse for the pooled features' small differences.
        with torch.autocast(explained.device.type, enabled=False):
            steps = _through(self.ending, explained.float())
            logits, weights = self.head(steps[-1])
            if maps is not None:
                return logits, maps
            if self.ending:
                slopes = _back_through_all(self.ending, steps, torch.ones_like(steps[-1]))
                weights = weights * slopes.mean((2, 3))
            heatmap = weights.unsqueeze(1) @ steps[0].flatten(2)
        return logits, heatmap.reshape(-1, *explained.shape[2:])


def _mapper(channels: int, maps: int) -> nn.Sequential:
    last = nn.Conv2d(channels, maps, 1)
    nn.init.constant_(last.get_parameter("bias"), -5)  # nearly every cell holds nothing
    mixing = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
    return nn.Sequential(mixing, nn.BatchNorm2d(channels), nn.ReLU(), last)


def _take_ending(backbone: Any) -> list[nn.Module]:
    """Moves the last convolution's normalisation and activation out of the backbone."""
    last = backbone.blocks[-1][-1]
    norm, activation = last.bn1, last.bn1.act
    last.bn1 = norm.act = nn.Identity()
    activation.inplace = False
    return [norm, activation]


class Neck(nn.Module):
    """Gives the feature map that the outputs are read from: the last stage, or several merged."""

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
        *finer, merged = (project(x) for project, x in zip(self.projections, stages, strict=True))
        for fine in reversed(finer):
            merged = fine + functional.interpolate(merged, scale_factor=2.0)
        return functional.relu(merged)


class Head(nn.Module):
    def __init__(self, channels: int, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width = channels * (2 if architecture.top_cells else 1)
        # Means and peaks differ in scale by an order of magnitude.
        layers: list[nn.Module] = [nn.BatchNorm1d(width)] if architecture.top_cells else []
        for number, hidden in enumerate(architecture.hidden):
            if number:
                layers.append(nn.Dropout(architecture.dropout_between))
            activation = nn.ReLU() if architecture.activation == "relu" else nn.Hardswish()
            layers += [nn.Linear(width, hidden), activation]
            width = hidden
        layers += [nn.Dropout(architecture.dropout), nn.Linear(width, len(architecture.logits))]
        self.layers = nn.ModuleList(layers)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and Grad-CAM's weight for each channel."""
        cells = features.flatten(2)
        pooled = [cells.mean(2)]
        if self.architecture.top_cells:
            pooled.append(cells.topk(self.architecture.top_cells, dim=2).values.mean(2))
        steps = _through(self.layers, torch.cat(pooled, dim=1))
        gradient = _back_through_all(self.layers, steps, self._explained(steps[-1]))
        # Either pooling spreads a channel's gradient over its cells with shares that sum to one.
        return steps[-1], torch.unflatten(gradient, 1, (len(pooled), -1)).sum(1) / cells.shape[2]

    def _explained(self, logits: Tensor) -> Tensor:
        """The weight of each logit in the score that the map explains."""
        index = torch.arange(logits.shape[1], device=logits.device)
        if self.architecture.output == "softmax":
            return (index == logits.argmax(1, keepdim=True)).to(logits.dtype)
        # Any retinopathy and referable retinopathy: the two decisions that evidence is wanted for.
        return (index < 2).to(logits.dtype).expand_as(logits)


def _through(layers: nn.ModuleList, given: Tensor) -> list[Tensor]:
    """What each layer takes, and then what the last one gives."""
    return list(accumulate(layers, lambda taken, layer: layer(taken), initial=given))


def _back_through_all(layers: nn.ModuleList, steps: list[Tensor], gradient: Tensor) -> Tensor:
    for layer, taken in zip(reversed(layers), reversed(steps[:-1]), strict=True):
        gradient = _back_through(layer, taken, gradient)
    return gradient


def _back_through(layer: nn.Module, taken: Tensor, gradient: Tensor) -> Tensor:
    """The chain rule by hand, because an exported graph has no autograd."""
    match layer:
        case nn.Linear():
            return gradient @ layer.weight
        case nn.BatchNorm1d() | nn.BatchNorm2d() if layer.running_var is not None:
            slope = layer.weight * torch.rsqrt(layer.running_var.clone() + layer.eps)
            return gradient * slope.reshape(-1, *[1] * (taken.ndim - 2))
        case nn.ReLU():
            return gradient * (taken > 0)
        case nn.Hardswish():
            return gradient * torch.where(taken >= 3, 1.0, (taken > -3) * (taken / 3 + 0.5))
        case nn.Dropout():
            return gradient
    raise TypeError(f"Grad-CAM has no rule for {type(layer).__name__}")
