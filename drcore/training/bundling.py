"""Makes trained networks into a bundle: exported, calibrated, and with thresholds."""

from collections.abc import Sequence
from pathlib import Path

from drcore.evaluation.labels import Example
from drcore.evaluation.summary import Case, Summary, brief, summarise
from drcore.model.bundle import (
    Bundle,
    Calibration,
    Card,
    open_bundle,
)
from drcore.model.export import export
from drcore.model.network import Network
from drcore.model.screener import Screener
from drcore.training import calibrate
from drcore.training.data import Advance
from drcore.training.inference import predict
from drcore.training.loop import Training
from drcore.training.recipe import Recipe


def with_gate(recipe: Recipe, gate: Training | None, start: Bundle | None, folder: Path) -> Bundle:
    """A bundle that lacks only its grader, with the start's calibration and thresholds."""
    lender = start or open_bundle()
    if gate:
        files, architecture = export(gate.kept, folder, "gate"), gate.kept.architecture
    else:
        for suffix in ("onnx", "safetensors"):
            (folder / f"gate.{suffix}").write_bytes(lender.weights("gate", suffix))
        files, architecture = lender.card.files, lender.card.gate
    card = Card(
        name=recipe.name,
        grader=recipe.grader.architecture,
        gate=architecture,
        calibration=start.card.calibration if start else Calibration(),
        thresholds=lender.card.thresholds,
        files=files,
        terms=recipe.terms or lender.card.terms,
    )
    return Bundle(folder, card)


def with_grader(
    bundle: Bundle, recipe: Recipe, advance: Advance, grader: Network, val: Sequence[Example]
) -> Bundle:
    """Exports the grader, calibrates it, and chooses its thresholds through the screening path."""
    size = recipe.screening_size or grader.architecture.size
    grader.architecture = grader.architecture.model_copy(update={"size": size})
    files = bundle.card.files | export(grader, bundle.folder, "grader")
    bundle = bundle.changed(grader=grader.architecture, files=files)
    if grader.architecture.output == "ordinal":
        fit = calibrate.fit_calibration(*predict(grader, val), bundle.card.calibration)
        bundle = bundle.changed(calibration=fit)
    cases = _screen(bundle, val, advance)
    scored = [(case.example, found.scores) for case in cases if (found := case.finding.result)]
    before = bundle.card.thresholds
    gate = calibrate.gate_thresholds(scored) if recipe.gate else before
    return bundle.changed(thresholds=calibrate.referral_thresholds(recipe, scored, gate, before))


def results_on(bundle: Bundle, examples: Sequence[Example], advance: Advance) -> Summary:
    return brief(summarise(_screen(bundle, examples, advance)))


def _screen(bundle: Bundle, examples: Sequence[Example], advance: Advance) -> list[Case]:
    cases: list[Case] = []
    for finding in Screener(bundle).screen([example.path for example in examples]):
        cases.append(Case(examples[len(cases)], finding))
        advance("Measuring", len(cases), len(examples))
    return cases
