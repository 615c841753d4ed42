"""Runs a bundle's networks: ONNX Runtime on a CPU, torch on CUDA."""

import ctypes
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol

from drcore.model.bundle import Bundle, Part

if TYPE_CHECKING:
    from drcore.imaging.field import Floats


class Runtime(Protocol):
    batch: int
    """How many pictures are worth gathering for one call."""

    def __call__(self, pictures: "Sequence[Floats]") -> "tuple[Floats, Floats]":
        """Logits and Grad-CAM maps, for pictures of height x width x RGB."""


def open_runtime(bundle: Bundle, part: Part, device: str) -> Runtime:
    if device == "cpu":
        from drcore.model.onnx_runtime import OnnxRuntime

        return OnnxRuntime(bundle, part)
    from drcore.model.torch_runtime import TorchRuntime

    return TorchRuntime(bundle, part, device)


def best_device() -> str:
    """Safe before a fork: it asks the driver's management library, and starts no CUDA context."""
    # Importing torch takes seconds, so rule a GPU out first.
    if not (has_gpu_driver() and find_spec("torch") and find_spec("timm")):
        return "cpu"
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("nvml.dll" if sys.platform == "win32" else "libnvidia-ml.so.1")
    except OSError:
        return False
    return True


def process_count(device: str) -> int:
    """One for each core, or one that decodes on threads and feeds the GPU."""
    return cores() if device == "cpu" else 1


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
