"""The weights that a stage starts from."""

import logging
from pathlib import Path

import torch

from drcore.errors import JobError
from drcore.model.architecture import Architecture
from drcore.model.bundle import Part
from drcore.model.network import Network
from drcore.model.torch_runtime import load_network
from drcore.training.recipe import Stage, starting_bundle


def starting_network(
    stage: Stage, part: Part, earlier: Network | None, *, resuming: bool
) -> Network:
    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the classifier goes unused
    if earlier:
        network = _with_outputs(earlier, stage.architecture)
    elif bundle := starting_bundle(stage.start):
        network = _with_outputs(load_network(bundle, part), stage.architecture)
    else:
        network = Network(stage.architecture) if resuming else _fresh(stage)
    if unknown := set(stage.frozen) - dict(network.backbone.named_modules()).keys():
        raise JobError(f"The backbone has no module to freeze named {', '.join(sorted(unknown))}.")
    return network


def _with_outputs(trained: Network, architecture: Architecture) -> Network:
    """The trained network, with the outputs that it lacks added at the end."""
    network = Network(architecture)
    weights = network.state_dict()
    for name, value in trained.state_dict().items():
        if value.shape == weights[name].shape:
            weights[name].copy_(value)
        else:
            weights[name][: len(value)] = value
    return network


def _fresh(stage: Stage) -> Network:
    backbone = stage.architecture.backbone
    try:
        with torch.random.fork_rng():
            untrained = Network(stage.architecture)
        if stage.start == "scratch":
            return untrained
        network = Network(
            stage.architecture, imagenet=stage.start == "imagenet" or Path(stage.start)
        )
        # timm passes over the layers that a file lacks, which leaves them as the seed drew them.
        pairs = zip(network.backbone.parameters(), untrained.backbone.parameters(), strict=True)
        if any(loaded.ndim > 1 and loaded.equal(drawn) for loaded, drawn in pairs):
            raise ValueError("it does not hold this network's layers")
    except Exception as error:  # timm, its hub and each file format have errors of their own
        raise JobError(
            f"{backbone} cannot be started from {stage.start}: {str(error)[:200]}\n"
            "Name a file of its weights with --start FILE, or use --start scratch."
        ) from error
    return network
