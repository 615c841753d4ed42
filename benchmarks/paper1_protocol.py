"""The first paper's own protocol, which flatters it: not a way to measure a model.

python -m benchmarks.paper1_protocol LABELS.csv WORK_FOLDER

It trains on the paper's 2,929 APTOS photographs, 42 of which repeat a reported one, and chooses
the checkpoint on the same 733 that it reports. LABELS.csv needs a `paper_split` column.
"""

import sys
from dataclasses import replace
from pathlib import Path

from drcore.archives.spreadsheet import read_rows
from drcore.evaluation.labels import read_labels
from drcore.training.data import Data
from drcore.training.recipe import load_recipe
from drcore.training.train import train
from drscreen.terminal import progress


def main(labels, work):
    rows = read_rows(Path(labels), {"file": [], "paper_split": []}, ["file", "paper_split"])
    photographs = [
        replace(example, split="train" if row["paper_split"] == "train" else "val")
        for example, (_, row) in zip(read_labels(Path(labels)), rows, strict=True)
        if row["paper_split"]
    ]
    with progress() as advance:
        bundle = train(load_recipe("paper1"), Data(photographs=photographs), Path(work), advance)
    reported = bundle.card.results["val"]
    for name in ("accuracy", "macro_f1"):
        low, high = reported["intervals"][name]
        print(
            f"{name} on {reported['photographs']}: {reported[name]:.3f} ({low:.3f} to {high:.3f})"
        )
    print("By epoch:", *(f"{each['val_accuracy']:.3f}" for each in bundle.card.training["grader"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
