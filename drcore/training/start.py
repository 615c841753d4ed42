"""The weights that a course starts from."""

import logging
from pathlib import Path

from drcore.errors import Problem
from drcore.model.bundle import Part
from drcore.model.network import Network
from drcore.model.torch_runtime import load_network
from drcore.training.recipe import Course, starting_bundle


def starting_network(course: Course, part: Part, *, resuming: bool) -> Network:
    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the classifier goes unused
    backbone = course.architecture.backbone
    if bundle := starting_bundle(course.start):
        network = load_network(bundle, part).train()
    else:
        wanted = not resuming and course.start != "scratch"
        imagenet = wanted and (course.start == "imagenet" or Path(course.start))
        try:
            network = Network(course.architecture, imagenet=imagenet)
        except Exception as error:  # timm, its hub and each file format have errors of their own
            raise Problem(
                f"{backbone} cannot be started from {course.start}: {str(error)[:200]}\n"
                "Name a file of its weights with --start FILE, or use --start scratch."
            ) from error
    if unknown := set(course.frozen) - dict(network.backbone.named_modules()).keys():
        raise Problem(f"{backbone} has no module to freeze named {', '.join(sorted(unknown))}.")
    return network
