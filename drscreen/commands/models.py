"""Commands that make and measure models."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from drscreen.commands.screen import AsJson, Model
from drscreen.commands.site import open_site
from drscreen.terminal import counted, progress

app = typer.Typer()
site_app = typer.Typer(name="model", help="The model that the site screens with.")


@app.command()
def train(
    recipe: Annotated[str, typer.Argument(help="A built-in recipe's name, or a TOML file.")],
    labels: Annotated[Path, typer.Option(help="A CSV with file and grade columns.")],
    out: Annotated[Path, typer.Option(help="For checkpoints and the bundle.")] = Path(
        "drscreen-training"
    ),
    lesions: Annotated[Path | None, typer.Option(help="A CSV of photographs with masks.")] = None,
    not_fundus: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Other pictures, to train the gate too."),
    ] = None,
) -> None:
    """Train a model bundle. Run it again to resume."""
    from drcore.errors import Problem
    from drcore.training.recipe import load_recipe

    chosen = load_recipe(recipe)
    if not all(find_spec(name) for name in ("torch", "timm", "onnxscript", "sklearn")):
        raise Problem('Training needs more packages. In the checkout, run: pip install ".[train]"')
    from drcore.training import train as training

    data = training.read_data(labels, lesions, not_fundus)
    with progress() as advance:
        bundle = training.train(chosen, data, out, advance)
    _print("On the val split, which also chose the thresholds", bundle.card.results["val"])
    print(f"Screen with it by setting DRSCREEN_MODEL={bundle.folder.resolve()}")


@app.command()
def evaluate(
    labels: Annotated[Path, typer.Argument(help="A CSV with file and grade columns.")],
    as_json: AsJson = False,
    model: Model = None,
    split: Annotated[str | None, typer.Option(help="Only the rows of this split.")] = None,
    source: Annotated[str | None, typer.Option(help="Only the rows of this source.")] = None,
) -> None:
    """Measure a model against labelled photographs, through the same path as screening."""
    from drcore.evaluation import measures
    from drcore.evaluation.labels import read_labels, select
    from drcore.model.bundle import open_bundle
    from drcore.settings import load_settings
    from worker.pool import screen_files

    settings = load_settings()
    bundle = open_bundle(model or settings.model)
    examples = select(read_labels(labels), split=split, source=source)
    findings = screen_files([example.path for example in examples], bundle, settings)
    cases = []
    with progress() as advance:
        for example, finding in zip(examples, findings, strict=True):
            cases.append(measures.Case(example, finding))
            advance("Grading", len(cases), len(examples))
    results: dict[str, Any] = measures.evaluate(cases) | {"model": bundle.version}
    if as_json:
        print(json.dumps(results, indent=2))
        return
    _print(f"Model {bundle.version}", results)
    for name, each in results.get("sources", {}).items():
        _print(f"\n{name}", each)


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
    print(f"{title}: {counted(results['photographs'], 'photograph')} ({outcomes})")
    for name, (low, high) in results.get("intervals", {}).items():
        print(f"  {name.replace('_', ' '):<26}{results[name]:.3f}  (95%: {low:.3f} to {high:.3f})")
    if visits := results.get("visits"):
        print(f"  {counted(visits['count'], 'two-eye visit')}, {visits['referable']:,} referable")
        for name, share in visits.items():
            if isinstance(share, float):
                print(f"  {name.replace('_', ' '):<26}{share:.3f}")
