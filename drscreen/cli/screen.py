"""Commands that screen photographs."""

import json
import shlex
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drcore.errors import JobError
from drscreen.cli.start import Port, say_if_guest, serve_pages
from drscreen.terminal import counted, plain, progress

if TYPE_CHECKING:
    from drcore.settings import Settings
    from drcore.settings.archives import AnyArchive

app = typer.Typer()
ArchiveName = Annotated[
    str | None,
    typer.Argument(help="A folder, or an archive's name. Without one, all in the settings."),
]
Model = Annotated[Path | None, typer.Option(help="A model bundle's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command()
def run(
    archive: ArchiveName = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count the files, by kind, camera and year.")
    ] = False,
) -> None:
    """Sweep an archive once, screen what is new and write the reports."""
    from worker.supervisor import warm_up

    warm_up("worker.local", "worker.process", "drcore.model.onnx_runtime")
    from drcore.settings import load_settings

    settings = load_settings()
    archives = settings.archives_for(archive)
    if dry_run:
        for each in archives:
            _dry_run(settings, each)
    else:
        _run(settings, archives)


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path("drscreen-demo"),
    serve: Annotated[bool, typer.Option("--serve", help="Then serve its referral queue.")] = False,
    port: Port = 8000,
) -> None:
    """Build a small archive of made-up patients, and screen it."""
    from drcore.settings import Archive, Settings
    from drcore.site.home import open_site
    from drcore.store.database import make_home
    from drscreen import demo

    # None of the site's settings, so made-up patients never reach its database or its clinics.
    settings = Settings(home=folder.resolve())
    archive = Archive(name="demo (synthetic lesions, made-up patients)", path=folder / "archive")
    demo.build_archive(archive.path, lambda: make_home(settings))
    print(f"Built {archive.path} from one healthy photograph, with synthetic lesions painted on.")
    _run(settings, [archive])
    password = demo.add_login(site := open_site(settings))
    if not serve:
        program = (
            [sys.executable, "-m", "drscreen"] if sys.argv[0].endswith(".py") else sys.argv[:1]
        )
        print(
            f"To open the referral queue: {shlex.join([*program, 'demo', str(folder), '--serve'])}"
        )
    print(f"Log in as {demo.GRADER}, with the password {password}", flush=True)
    if serve:
        serve_pages(site, "127.0.0.1", port)


@app.command()
def grade(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.")],
    as_json: AsJson = False,
    heatmaps: Annotated[Path | None, typer.Option(help="Save heatmaps in this folder.")] = None,
    model: Model = None,
) -> None:
    """Grade files or folders, with no database."""
    from worker.supervisor import warm_up

    warm_up("worker.pool", "drcore.model.screener", "drcore.model.onnx_runtime")
    from drcore.model.bundle import open_bundle
    from drcore.settings import load_settings
    from drscreen import grading
    from worker.pool import screen_files

    settings = load_settings()
    bundle = open_bundle(model or settings.model)
    files = list(grading.files_in(paths, settings.home))
    saved = grading.Heatmaps(heatmaps) if heatmaps else None
    with progress() as advance:
        findings = screen_files(files, bundle, settings)
        for done, (path, found) in enumerate(zip(files, findings, strict=True), start=1):
            for finding in found.photographs:
                if saved and finding.graded:
                    saved.save(path, finding.graded)
                line = (
                    json.dumps(grading.as_json(path, finding))
                    if as_json
                    else grading.as_line(path, finding)
                )
                print(line, flush=True)
            advance("Grading", done, len(files))


def _run(settings: "Settings", archives: "list[AnyArchive]") -> None:
    from drscreen import embedded, status

    started = time.monotonic()
    with progress() as advance:
        done = embedded.run(settings, archives, advance)
    facts = status.gather(done.site)
    seconds = time.monotonic() - started
    print(
        f"Screened {counted(done.screened, 'file')} in {seconds:.1f} s."
        if done.screened
        else "Nothing new."
    )
    if done.former_model:
        print(
            f"The model has changed from {done.former_model}; `drscreen rescreen` redoes its work."
        )
    print(*status.summary(facts), sep="\n")
    if done.site.at_home:
        print(f"Open {plain(facts['index'])}")
    for name in done.outside_hours:
        print(f"The backlog of {plain(name)} waits for its backlog_hours.")
    say_if_guest(done.site)
    if done.faults:
        raise JobError(" ".join(done.faults))


def _dry_run(settings: "Settings", archive: "AnyArchive") -> None:
    from drcore.settings import Archive
    from scheduler.intake.inventory import Inventory, take_inventory

    with progress() as advance:

        def counting(done: int) -> None:
            advance("Counting", done, None)

        if not isinstance(archive, Archive):
            from scheduler.intake.pacs import survey

            inventory = survey.take_inventory(settings, archive, counting)
        elif archive == settings.received and not archive.path.exists():
            inventory = Inventory()
        else:
            inventory = take_inventory(settings, archive, counting)
    print(f"{plain(archive.name)}: {counted(inventory.kinds.total(), 'file')}")
    lacking = [("a patient ID", inventory.no_id), ("an eye", inventory.no_eye)]
    for title, rows in (
        ("By kind", inventory.kinds.most_common()),
        ("Pictures by camera", inventory.cameras.most_common()),
        ("Pictures by year", sorted(inventory.years.items())),
        ("Pictures that lack", lacking if isinstance(archive, Archive) else lacking[:1]),
    ):
        if rows:
            print(title, *(f"{count:>10,}  {plain(name)}" for name, count in rows), sep="\n")
    for note in inventory.notes:
        print(plain(note))
