"""Commands that make and measure models."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from drcore.errors import Problem
from drscreen.commands.screen import AsJson, Model
from drscreen.commands.site import open_site
from drscreen.terminal import counted, plain, progress

_LABELS = "A CSV with file and grade columns, or a folder with a folder for each grade."
_VITAL = ("referable_auc", "referable_sensitivity")
Source = Annotated[str | None, typer.Option(help="Only the rows of this source.")]

app = typer.Typer()
site_app = typer.Typer(name="model", help="The model that the site screens with.")


@app.command()
def train(
    recipe: Annotated[
        str,
        typer.Argument(help="default, fine-tune, paper1, paper2-b3, paper2-xception or a file."),
    ],
    labels: Annotated[Path, typer.Option(help=_LABELS)],
    out: Annotated[Path, typer.Option(help="For checkpoints and the bundle.")] = Path(
        "drscreen-training"
    ),
    source: Source = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Instead of the recipe's.")] = None,
    start: Annotated[
        str | None,
        typer.Option(help="imagenet, scratch, a file of backbone weights, default, or a bundle."),
    ] = None,
    lesions: Annotated[Path | None, typer.Option(help="A CSV of photographs with masks.")] = None,
    not_fundus: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Other pictures, to train the gate too."),
    ] = None,
) -> None:
    """Train a model bundle. Run it again to resume."""
    from drcore.training.recipe import load_recipe

    chosen = load_recipe(recipe, start=start, epochs=epochs)
    if not all(find_spec(name) for name in ("torch", "timm", "onnxscript", "sklearn")):
        raise Problem('Training needs more packages. In the checkout, run: pip install ".[train]"')
    from drcore.training import train as training
    from drcore.training.data import read_data

    with progress() as advance:
        data = read_data(
            labels, source=source, lesions=lesions, not_fundus=not_fundus, advance=advance
        )
        for path, reason in data.unusable.items():
            print(plain(f"Left out {path}: {reason}."))
        bundle = training.train(chosen, data, out, advance)
    results: dict[str, Any] = bundle.card.results
    if "start" in results:
        _print("The starting bundle, on the val split", results["start"])
    _print("The new bundle, on the val split, which also chose its thresholds", results["val"])
    print(f"Learning curves: {out / 'grader-curves.html'}")
    if "start" in results and any(results["val"][name] < results["start"][name] for name in _VITAL):
        print(f"{bundle.folder} finds referable disease less well than its start. Keep the start.")
    else:
        print(f"Screen with it by setting DRSCREEN_MODEL={bundle.folder.resolve()}")


@app.command()
def evaluate(
    labels: Annotated[Path, typer.Argument(help=_LABELS)],
    as_json: AsJson = False,
    model: Model = None,
    split: Annotated[str | None, typer.Option(help="Only the rows of this split.")] = None,
    source: Source = None,
    out: Annotated[
        Path | None,
        typer.Option(help="For the page, the JSON and any bundle. By default, in the home folder."),
    ] = None,
    sensitivity: Annotated[
        float | None,
        typer.Option(min=0.5, max=0.999, help="Also copy the bundle, set to catch this share."),
    ] = None,
) -> None:
    """Measure a model against labelled photographs, through the same path as screening."""
    from drcore.evaluation.labels import read_labels, select
    from drcore.evaluation.misses import Misses
    from drcore.evaluation.page import PAGE, write_evaluation
    from drcore.evaluation.site_threshold import for_site, was_trained_on
    from drcore.evaluation.summary import Case, summarise
    from drcore.model.bundle import open_bundle
    from drcore.settings import load_settings
    from drcore.store.database import make_home
    from worker.pool import screen_files

    settings = load_settings()
    bundle = open_bundle(model or settings.model)
    examples = select(read_labels(labels), split=split, source=source)
    misses, cases = Misses(), []
    with progress() as advance:
        findings = screen_files([example.path for example in examples], bundle, settings)
        told = (Case(e.told_by(f.header), f) for e, f in zip(examples, findings, strict=True))
        for case in misses.sift(told):
            cases.append(case)
            advance("Grading", len(cases), len(examples))
    seen = sum(was_trained_on(case, bundle) for case in cases)
    results: dict[str, Any] = summarise(cases) | {"model": bundle.version, "trained_on": seen}
    if "accuracy" not in results:
        raise Problem(f"No file of {labels} gives a picture. The first: {cases[0].finding.reason}.")
    tuned = None
    try:
        if not out:
            make_home(settings)  # the page shows patients' photographs
        out = out or settings.home / "evaluations" / bundle.version
        if sensitivity:
            tuned = for_site(bundle, cases, sensitivity).copied_to(out / "bundle")
            results["site"] = tuned.card.results["site"]
    finally:  # a refused threshold must not cost the evaluation
        if as_json:
            print(json.dumps(results, indent=2))
        else:
            _print(f"Model {bundle.version}", results)
        if out:
            title = ", ".join(filter(None, (labels.name, source, split)))
            write_evaluation(out, title, results, misses)
            print(f"Open {plain(str(out / PAGE))}", file=sys.stderr)
    if tuned and not as_json:
        _print(f"At {results['site']['threshold']}, on other patients", results["site"]["check"])
        print(f"Screen with it by setting DRSCREEN_MODEL={tuned.folder.resolve()}")


@site_app.command()
def use(
    bundle: Annotated[Path | None, typer.Argument(help="Without one, this machine's own.")] = None,
) -> None:
    """Make a bundle the site's model. Workers that lack it stop, and raise an alarm."""
    from drcore import site_model
    from drcore.model.bundle import open_bundle

    settings, database = open_site()
    chosen = open_bundle(bundle or settings.model)
    chosen.verify()
    site_model.choose(database, chosen)
    print(f"The site's model is {chosen.version}. Earlier results stay until `drscreen rescreen`.")
    if bundle:
        print(f"Each worker needs DRSCREEN_MODEL={bundle.resolve()}, or a copy of that folder.")


@app.command()
def rescreen() -> None:
    """Queue every photograph that an earlier model graded. Corrections are held for release."""
    from drcore import site_model

    settings, database = open_site()
    print(f"Queued {counted(site_model.rescreen(database, settings), 'file')}, behind new work.")
    print("After `run` or the workers have done them, see `drscreen export changes`.")


def _print(title: str, results: Any) -> None:
    outcomes = ", ".join(f"{count:,} {name}" for name, count in results["outcomes"].items())
    files, patients = (
        counted(results["photographs"], "file"),
        counted(results["patients"], "patient"),
    )
    print(f"{title}: {files} of {patients} ({outcomes})")
    if results.get("trained_on"):
        print(f"  It trained on {results['trained_on']:,} of them, so these figures flatter it.")
    _print_figures(results)
    if visits := results.get("visits"):
        print(f"  {counted(visits['count'], 'two-eye visit')}, {visits['referable']:,} referable")
        _print_figures(visits)


def _print_figures(results: Any) -> None:
    for name, (low, high) in results["intervals"].items():
        if results[name] is not None:
            interval = f"  (95%: {low:.3f} to {high:.3f})" if low is not None else ""
            print(f"  {name.replace('_', ' '):<26}{results[name]:.3f}{interval}")
