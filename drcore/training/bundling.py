"""Makes trained networks into a bundle: exported, calibrated, and with thresholds."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from drcore.evaluation.labels import Example
from drcore.evaluation.summary import Case, Summary, brief, summarise
from drcore.model.bundle import (
    Bundle,
    Calibration,
    Card,
    Part,
    open_bundle,
)
from drcore.model.export import export
from drcore.model.network import Network
from drcore.model.screener import Screener
from drcore.store.disk import atomic_file
from drcore.training import calibrate
from drcore.training.data import Advance
from drcore.training.recipe import Recipe


def without_grader(
    recipe: Recipe, trained: Mapping[Part, Network], start: Bundle | None, folder: Path
) -> Bundle:
    """A bundle that lacks only its grader, with the start's calibration and thresholds."""
    lender = start or open_bundle()
    networks, files = lender.card.networks, dict(lender.card.files)
    for part in networks.keys() - {"grader", *trained}:
        for suffix in ("onnx", "safetensors"):
            with atomic_file(folder / f"{part}.{suffix}") as file:
                file.write(lender.weights(part, suffix))
    for part, network in trained.items():
        files |= export(network, folder, part)
        networks[part] = network.architecture
    thresholds = lender.card.thresholds
    if recipe.thresholds:
        given = recipe.thresholds.model_dump(exclude_unset=True)
        thresholds = thresholds.model_copy(update=given)
    card = Card(
        format=2,
        name=recipe.name,
        grader=recipe.grader.architecture,
        gate=networks["gate"],
        outliner=networks.get("outliner"),
        lesion_evidence=recipe.lesion_evidence or (start.card.lesion_evidence if start else None),
        second_look=recipe.second_look or (start.card.second_look if start else None),
        calibration=start.card.calibration if start else Calibration(),
        thresholds=thresholds,
        files=files,
        terms=recipe.terms or lender.card.terms,
    )
    return Bundle(folder, card)


def with_grader(
    bundle: Bundle,
    recipe: Recipe,
    advance: Advance,
    grader: Network,
    val: Sequence[Example],
) -> Bundle:
    """Exports the grader, calibrates it, and chooses its thresholds through the screening path."""
    size = recipe.screening_size or grader.architecture.size
    grader.architecture = grader.architecture.model_copy(update={"size": size})
    any_size = bundle.card.second_look is not None
    files = bundle.card.files | export(grader, bundle.folder, "grader", any_size=any_size)
    bundle = bundle.changed(grader=grader.architecture, files=files)
    cases = _screen(bundle.changed(calibration=Calibration()), val, advance)
    scored = [(case.example, found.scores) for case in cases if (found := case.finding.result)]
    if grader.architecture.output == "ordinal":
        fit = calibrate.fit_calibration(scored, bundle.card.calibration, recipe.prevalence)
        bundle = bundle.changed(calibration=fit)
        scored = [(example, calibrate.calibrated(each, bundle.card)) for example, each in scored]
    thresholds = bundle.card.thresholds
    if recipe.gate:
        thresholds = calibrate.gate_thresholds(scored, thresholds)
    return bundle.changed(thresholds=calibrate.referral_thresholds(recipe, scored, thresholds))


def results_on(bundle: Bundle, examples: Sequence[Example], advance: Advance) -> Summary:
    return brief(summarise(_screen(bundle, examples, advance)))


def _screen(bundle: Bundle, examples: Sequence[Example], advance: Advance) -> list[Case]:
    cases: list[Case] = []
    for finding in Screener(bundle).screen([example.path for example in examples]):
        cases.append(Case(examples[len(cases)], finding))
        advance("Measuring", len(cases), len(examples))
    return cases
