"""Avoids the gradients that PyTorch computes slowly on a CPU."""

from functools import partial
from typing import Any

import torch
from timm.models._efficientnet_blocks import SqueezeExcite
from torch import Tensor, nn
from torch.nn import functional


def avoid_slow_gradients(network: nn.Module) -> None:
    """Freezes wide and strided depthwise kernels: few weights, and most of each step's time."""
    for layer in network.modules():
        if isinstance(layer, SqueezeExcite):
            layer.forward = partial(_squeeze_excite, layer)  # type: ignore[method-assign]
        if not isinstance(layer, nn.Conv2d) or not 1 < layer.groups == layer.out_channels:
            continue
        if layer.kernel_size[0] > 3 or layer.stride[0] > 1:
            layer.requires_grad_(False)
        if layer.stride[0] > 1 and layer.padding[0] == layer.kernel_size[0] // 2:
            layer.forward = partial(_Strided.apply_to, layer)  # type: ignore[method-assign]


def _squeeze_excite(layer: SqueezeExcite, features: Tensor) -> Any:
    # Unlike `mean`, pooling keeps its gradient channels-last.
    squeezed = functional.avg_pool2d(features, features.shape[2:])
    return features * layer.gate(layer.conv_expand(layer.act1(layer.conv_reduce(squeezed))))


class _Strided(torch.autograd.Function):
    """The input's gradient is a plain convolution of the output's, spread out with zeros."""

    @staticmethod
    def apply_to(layer: nn.Conv2d, features: Tensor) -> Any:
        return _Strided.apply(features, layer)

    @staticmethod
    def forward(ctx: Any, features: Tensor, layer: nn.Conv2d) -> Tensor:
        ctx.layer, ctx.shape = layer, features.shape
        return nn.Conv2d.forward(layer, features)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        layer = ctx.layer
        spread = torch.empty(
            ctx.shape,
            dtype=gradient.dtype,
            device=gradient.device,
            memory_format=torch.channels_last,
        ).zero_()
        spread[:, :, :: layer.stride[0], :: layer.stride[1]] = gradient
        kernel = layer.weight.flip(2, 3).to(gradient.dtype)
        return functional.conv2d(spread, kernel, padding=layer.padding, groups=layer.groups), None
