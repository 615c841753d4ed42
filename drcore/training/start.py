"""The weights that a course starts from."""

import logging
from pathlib import Path

import torch

from drcore.errors import JobError
from drcore.model.bundle import Part
from drcore.model.network import Network
from drcore.model.torch_runtime import load_network
from drcore.training.recipe import Course, starting_bundle


def starting_network(course: Course, part: Part, *, resuming: bool) -> Network:
    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the classifier goes unused
    if bundle := starting_bundle(course.start):
        network = load_network(bundle, part).train()
    else:
        network = Network(course.architecture) if resuming else _fresh(course)
    if unknown := set(course.frozen) - dict(network.backbone.named_modules()).keys():
        raise JobError(f"The backbone has no module to freeze named {', '.join(sorted(unknown))}.")
    return network


def _fresh(course: Course) -> Network:
    backbone = course.architecture.backbone
    try:
        with torch.random.fork_rng():
            untrained = Network(course.architecture)
        if course.start == "scratch":
            return untrained
        network = Network(
            course.architecture, imagenet=course.start == "imagenet" or Path(course.start)
        )
        # timm passes over the layers that a file lacks, which leaves them as the seed drew them.
        pairs = zip(network.backbone.parameters(), untrained.backbone.parameters(), strict=True)
        if any(loaded.ndim > 1 and loaded.equal(drawn) for loaded, drawn in pairs):
            raise ValueError("it does not hold this network's layers")
    except Exception as error:  # timm, its hub and each file format have errors of their own
        raise JobError(
            f"{backbone} cannot be started from {course.start}: {str(error)[:200]}\n"
            "Name a file of its weights with --start FILE, or use --start scratch."
        ) from error
    return network
