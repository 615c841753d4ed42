"""An evaluation and a training run, as files that people can open."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from drcore.evaluation.run import Evaluation
from drcore.reports.render import embedded, render
from drcore.store.disk import write_text


def write_evaluation(folder: Path, labels: str, evaluation: Evaluation) -> Path:
    """Returns the page."""
    summary, misses = evaluation.summary, evaluation.misses
    sources = {
        case.example.path: embedded(found.preview, found.heatmap)
        for case in misses.missed + misses.false_alarms
        if (found := case.finding.result)
    }
    page = render("evaluation.html", labels=labels, all=summary, misses=misses, sources=sources)
    write_text(folder / "evaluation.json", json.dumps(summary, indent=2) + "\n")
    write_text(path := folder / "evaluation.html", page)
    return path


def write_curves(path: Path, part: str, history: Sequence[dict[str, Any]]) -> None:
    def points(name: str) -> list[tuple[int, Any]]:
        return [(check["samples"], check[name]) for check in history]

    plotted = {
        "Loss": {"train": points("loss"), "val": points("val_loss")},
        "Accuracy": {"val": points("val_accuracy")},
        "AUC on val": {
            source: [(samples, auc[source]) for samples, auc in points("val_auc")]
            for source in history[-1]["val_auc"]
        },
    }
    write_text(path, render("curves.html", part=part, history=history, plotted=plotted))
