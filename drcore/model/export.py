"""Writes a network into a bundle."""

import logging
import warnings
from hashlib import sha256
from pathlib import Path

import safetensors.torch
import torch

from drcore.model.bundle import Part
from drcore.model.network import Network


def export(trained: Network, folder: Path, part: Part) -> dict[str, str]:
    """Returns the checksum of each file written."""
    # Large tensors are stored at half precision, and both files hold the same rounded values.
    weights = {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous()
        for name, value in trained.state_dict().items()
    }
    network = Network(trained.architecture).eval()
    network.load_state_dict(weights)
    contents = {
        f"{part}.safetensors": safetensors.torch.save(weights),
        f"{part}.onnx": _onnx(network),
    }
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    return {name: sha256(data).hexdigest() for name, data in contents.items()}


def _onnx(network: Network) -> bytes:
    size = network.architecture.size
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (torch.zeros(1, size, size, 3),),
            input_names=["pictures"],
            output_names=["logits", "heatmaps"],
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes a stack trace on each node, with the paths of the machine that trained it.
    graph = model.graph
    for item in (graph, *graph.node, *graph.value_info, *graph.input, *graph.initializer):
        del item.metadata_props[:]
    data: bytes = model.SerializeToString()
    return data
