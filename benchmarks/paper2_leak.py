"""How much the second paper gains by blending and altering APTOS before it splits it.

python -m benchmarks.paper2_leak LABELS.csv WORK_FOLDER

EfficientNet-B3 is frozen, its features are cached, and the paper's head trains for 40 epochs, with
three seeds. Both orders split 70:10:20 at random, so both train on about as many pictures. The
published order draws a split for each seed; splitting first draws one, since it needs new blends.

It ignores the labels' own splits: it is an experiment on leaks, not a way to measure a model.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from drcore.evaluation.labels import read_labels, select
from drcore.imaging.normalise import as_imagenet
from drcore.model.memory import reuse_freed_memory
from drcore.model.network import Head, Network
from drcore.training.crops import Crops
from drcore.training.inference import half_precision
from drcore.training.published import Published
from drcore.training.recipe import load_recipe

STAGE = load_recipe("paper2-b3").grader
SEEDS = range(3)


def features_of(pictures, cache):
    if not cache.exists():
        network, pooled = Network(STAGE.architecture, imagenet=True).eval(), []
        network.to(memory_format=torch.channels_last)
        for numbers in np.array_split(np.arange(pictures.epoch), pictures.epoch // 8):
            batch = np.stack([as_imagenet(pictures.picture(number)) for number in numbers])
            with torch.inference_mode(), half_precision(torch.device("cpu")):
                [cells] = network.stages(torch.from_numpy(batch).permute(0, 3, 1, 2))
                pooled.append(cells.float().mean((2, 3), keepdim=True))
        np.save(cache, torch.cat(pooled).numpy())
    return torch.from_numpy(np.load(cache))


def trained_head(features, grades, seed):
    torch.manual_seed(seed)
    head = Head(features.shape[1], STAGE.architecture)
    optimiser = torch.optim.Adam(head.parameters(), STAGE.learning_rate, fused=True)
    for _ in range(STAGE.epochs):
        for rows in torch.randperm(len(grades)).split(STAGE.batch):
            optimiser.zero_grad()
            functional.cross_entropy(head(features[rows])[0], grades[rows]).backward()
            optimiser.step()
    return head.eval()


def made_from(examples, cache):
    """The features and grade of each picture, and whether it is an untouched photograph."""
    pictures = Published(examples, STAGE, 0, Crops())
    grades = torch.tensor([examples[member.one].grade for member in pictures.members])
    return features_of(pictures, cache), grades, torch.arange(len(grades)) < len(examples)


def report(name, heads_and_tests):
    accuracies = [
        (head(features)[0].argmax(1) == grades).float().mean().item()
        for head, features, grades in heads_and_tests
    ]
    print(f"{name}: {np.mean(accuracies):.3f} ({min(accuracies):.3f} to {max(accuracies):.3f})")


def main(labels, work):
    reuse_freed_memory(2**31 - 1)
    work = Path(work)
    work.mkdir(parents=True, exist_ok=True)
    examples = select(read_labels(Path(labels)), split=None, source="aptos")
    features, grades, untouched = made_from(examples, work / "published.npy")
    runs = []
    for seed in SEEDS:
        order = torch.from_numpy(np.random.default_rng(seed).permutation(len(grades)))
        train, test = order[: len(order) * 7 // 10], order[len(order) * 8 // 10 :]
        runs.append((trained_head(features[train], grades[train], seed), test))
    report("Published order", [(head, features[test], grades[test]) for head, test in runs])
    real = [(head, test[untouched[test]]) for head, test in runs]
    report("  its real photographs", [(head, features[test], grades[test]) for head, test in real])

    # APTOS repeats some photographs, and the labels give those one patient.
    patients = np.unique([example.patient for example in examples], return_inverse=True)[1]
    place = np.random.default_rng(0).permutation(patients.max() + 1)[patients] / patients.max()
    train, test = np.flatnonzero(place < 0.7), np.flatnonzero(place >= 0.8)
    honest = made_from([examples[number] for number in train], work / "split-first.npy")[:2]
    heads = [trained_head(*honest, seed) for seed in SEEDS]
    report("Split first", [(head, features[test], grades[test]) for head in heads])
    like = made_from([examples[number] for number in test], work / "split-first-test.npy")[:2]
    report("  its test blended and altered too", [(head, *like) for head in heads])


if __name__ == "__main__":
    main(*sys.argv[1:])
