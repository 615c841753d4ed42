"""Commands that make and measure models."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from drcore.errors import JobError
from drscreen.cli.screen import AsJson, Model
from drscreen.cli.start import open_site
from drscreen.figures import print_summary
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
        raise JobError('Training needs more packages. In the checkout, run: pip install ".[train]"')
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
        print_summary("The starting bundle, on the val split", results["start"])
    print_summary(
        "The new bundle, on the val split, which also chose its thresholds", results["val"]
    )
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
    from drcore.evaluation.page import write_evaluation
    from drcore.evaluation.run import evaluated
    from drcore.evaluation.site_threshold import for_site
    from drcore.model.bundle import open_bundle
    from drcore.settings import load_settings
    from drcore.store.database import make_home
    from worker.pool import screen_files

    settings = load_settings()
    bundle = open_bundle(model or settings.model)
    examples = select(read_labels(labels), split=split, source=source)
    if not out:
        make_home(settings)  # it is private, and the page shows patients' photographs
        out = settings.home / "evaluations" / bundle.version
    findings = screen_files([example.path for example in examples], bundle, settings)
    with progress() as advance:
        run = evaluated(bundle, examples, findings, lambda n: advance("Grading", n, len(examples)))
    tuned = None
    try:
        if sensitivity:
            tuned = for_site(bundle, run.cases, sensitivity).copied_to(out / "bundle")
            run.summary["site"] = tuned.card.results["site"]
    finally:  # a refused threshold must not cost the evaluation
        if as_json:
            print(json.dumps(run.summary, indent=2))
        else:
            print_summary(f"Model {bundle.version}", run.summary)
        page = write_evaluation(out, ", ".join(filter(None, (labels.name, source, split))), run)
        print(f"Open {plain(str(page))}", file=sys.stderr)
    if tuned and not as_json:
        site = run.summary["site"]
        print_summary(f"At a threshold of {site['threshold']}, on other patients", site["check"])
        print(f"Screen with it by setting DRSCREEN_MODEL={tuned.folder.resolve()}")


@site_app.command()
def use(
    bundle: Annotated[Path | None, typer.Argument(help="Without one, this machine's own.")] = None,
) -> None:
    """Make a bundle the site's model. Workers that lack it stop, and raise an alarm."""
    from drcore.model.bundle import open_bundle
    from drcore.site import model as site_model

    site = open_site()
    chosen = open_bundle(bundle or site.settings.model)
    chosen.verify()
    site_model.choose(site.database, chosen)
    print(f"The site's model is {chosen.version}. Earlier results stay until `drscreen rescreen`.")
    if bundle:
        print(f"Each worker needs DRSCREEN_MODEL={bundle.resolve()}, or a copy of that folder.")


@app.command()
def rescreen() -> None:
    """Queue every photograph that an earlier model graded. Corrections are held for release."""
    from drcore.site import model as site_model

    site = open_site()
    queued = site_model.rescreen(site.database, site.settings)
    print(f"Queued {counted(queued, 'file')}, behind new work.")
    print("After `run` or the workers have done them, see `drscreen export changes`.")
