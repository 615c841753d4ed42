"""Writes a network into a bundle."""

import logging
import warnings
from hashlib import sha256
from pathlib import Path

import numpy as np
import onnx
import onnxscript.optimizer
import safetensors.torch
import torch

from drcore.model.bundle import Part
from drcore.model.network import Network
from drcore.store.disk import atomic_file


def export(trained: Network, folder: Path, part: Part, *, any_size: bool = False) -> dict[str, str]:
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
        f"{part}.onnx": _onnx(network, any_size),
    }
    for name, data in contents.items():
        with atomic_file(folder / name) as file:
            file.write(data)
    return {name: sha256(data).hexdigest() for name, data in contents.items()}


def _onnx(network: Network, any_size: bool) -> bytes:
    size = network.architecture.size
    side = 32 * torch.export.Dim("cells", min=2, max=64)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (torch.zeros(1, size, size, 3),),
            input_names=["pictures"],
            output_names=["logits", "heatmaps"],
            dynamic_shapes=[{1: side, 2: side}] if any_size else None,
            optimize=False,  # until the weights are halved; it would fold normalisations into them
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    _store_halved(model.graph)
    model = onnxscript.optimizer.optimize(model)
    # The exporter notes a stack trace on each node, with the paths of the machine that trained it.
    graph = model.graph
    for item in (graph, *graph.node, *graph.value_info, *graph.input, *graph.initializer):
        del item.metadata_props[:]
    data: bytes = model.SerializeToString()
    return data


def _store_halved(graph: onnx.GraphProto) -> None:
    """Halves the file. The runtime widens the weights again, once, as it loads them."""
    for weight in graph.initializer:
        value = onnx.numpy_helper.to_array(weight)
        if (
            value.dtype == np.float32
            and value.ndim > 1
            and (value.astype(np.float16) == value).all()
        ):
            half = f"{weight.name}.half"
            widen = onnx.helper.make_node("Cast", [half], [weight.name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)
            weight.CopyFrom(onnx.numpy_helper.from_array(value.astype(np.float16), half))
