"""Commands that put the record right."""

from datetime import datetime
from typing import Annotated

import typer

from drcore.clinical.identity import Eye, Identity
from drscreen.cli.site import open_site, operator
from drscreen.terminal import counted

app = typer.Typer()
Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"])]


@app.command()
def reassign(
    path: Annotated[str, typer.Argument(help="The file, as `export images` lists it.")],
    patient: Annotated[str, typer.Option(help="The right patient ID.")] = "",
    issuer: Annotated[str, typer.Option(help="Who issued it, if that changes.")] = "",
    name: Annotated[str, typer.Option(help="The patient's name.")] = "",
    born: Day = None,
    taken_on: Day = None,
    eye: Annotated[Eye | None, typer.Option(case_sensitive=False)] = None,
) -> None:
    """Give a photograph to another patient, day or eye. Later sweeps keep to it."""
    from drcore.reports.files import write_index
    from drcore.visits import correcting as corrections
    from scheduler.collector import Collector

    correction = Identity(
        patient_id=patient.strip(),
        issuer=issuer.strip(),
        patient_name=name.strip(),
        birth_date=born.date() if born else None,
        taken_on=taken_on.date() if taken_on else None,
        eye=eye,
    )
    if correction == Identity():
        raise typer.BadParameter("say what changes, with --patient, --taken-on or --eye")
    settings, database = open_site()
    corrections.reassign(database, path, correction, operator())
    Collector(database, settings).finish()
    write_index(database, settings.home)
    print("Reassigned. The visits that it left and joined have new reports.")


@app.command()
def erase(
    patient: Annotated[str, typer.Argument(help="The patient ID.")],
    issuer: Annotated[str | None, typer.Option(help="Needed when two issuers use the ID.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a patient's rows, previews and reports. The archive is left as it is."""
    from drcore.visits import correcting as corrections
    from scheduler.collector import Collector

    settings, database = open_site()
    Collector(database, settings).finish()  # so that no file of theirs is still unidentified
    issuer = corrections.issuer_of(database, patient, issuer)
    if not yes:
        typer.confirm("Erase this patient's results and any open referral, for good?", abort=True)
    visits = corrections.erase(database, settings, issuer, patient, operator())
    print(f"Erased {counted(visits, 'visit')}. Their photographs will not be screened again.")


@app.command()
def retry() -> None:
    """Queue the unreadable files again, those that were set aside among them."""
    from drcore.store import queue

    with open_site()[1].alone() as connection:
        count = queue.requeue_unreadable(connection)
    print(f"Queued {counted(count, 'file')} for the next `run`, or for the workers.")
