"""Prints each bundle's row of the table in docs/models.md.

python -m benchmarks.recipes LABELS.csv BUNDLE...
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch.utils.flop_counter import FlopCounterMode

from drcore.model.bundle import open_bundle
from drcore.model.torch_runtime import load_network
from tests.site import COMMAND

MEASURES = {
    "aptos": ("accuracy", "macro_f1", "quadratic_kappa", "referable_auc"),
    "deepdrid": ("accuracy", "quadratic_kappa", "referable_auc", "referable_sensitivity"),
}


def size_of(bundle):
    network, side = load_network(bundle, "grader"), bundle.card.grader.size
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, side, side, 3))
    parameters = sum(each.numel() for each in network.parameters())
    # torch counts a multiply-add as two, and the papers as one.
    return [f"{parameters / 1e6:.1f} M", f"{counter.get_total_flops() / 2e9:.2f} G"]


def main(labels, *folders):
    for folder in folders:
        bundle = open_bundle(Path(folder))
        cells = [bundle.card.name]
        for source, names in MEASURES.items():
            with TemporaryDirectory() as out:
                rows = ["--split", "test", "--source", source, "--model", folder, "--out", out]
                command = [*COMMAND, "evaluate", labels, "--json", *rows]
                results = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
            cells += [f"{results[name]:.3f}" for name in names]
        print("|", " | ".join(cells + size_of(bundle)), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
