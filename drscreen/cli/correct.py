"""Commands that put the record right."""

from datetime import datetime
from typing import Annotated

import typer

from drcore.clinical.identity import Eye, Identity
from drscreen.cli.start import open_site, operator, say_if_guest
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
    frame: Annotated[
        int | None, typer.Option(min=1, help="Only this one of a file's photographs.")
    ] = None,
) -> None:
    """Give a photograph to another patient, day or eye. Later sweeps keep to it."""
    from drcore.visits import correcting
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
    site = open_site()
    correcting.reassign(site.database, path, correction, operator(), frame)
    Collector(site).finish()
    print("Reassigned. The visits that it left and joined have new reports.")
    say_if_guest(site)


@app.command()
def erase(
    patient: Annotated[str, typer.Argument(help="The patient ID.")],
    issuer: Annotated[str | None, typer.Option(help="Needed when two issuers use the ID.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    drop_withdrawals: Annotated[
        bool, typer.Option("--drop-withdrawals", help="Erase although a withdrawal has not left.")
    ] = False,
) -> None:
    """Erase a patient's rows, previews, reports and received files. Archives are left alone."""
    from drcore.visits import erasing
    from scheduler.collector import Collector
    from scheduler.intake.tidying import tidy

    collector = Collector(site := open_site())
    collector.finish()  # so that no file of theirs is still unidentified
    issuer = erasing.issuer_of(site.database, patient, issuer)
    if not yes:
        typer.confirm("Erase this patient's results and any open referral, for good?", abort=True)
    visits = erasing.erase(
        site.database, issuer, patient, operator(), drop_withdrawals=drop_withdrawals
    )
    tidy(site)
    collector.finish()
    print(f"Erased {counted(visits, 'visit')}. Their photographs will not be screened again.")
    say_if_guest(site)


@app.command()
def retry() -> None:
    """Queue the unreadable files again, those that were set aside among them."""
    from drcore.store import queue

    count = open_site().database.retrying(queue.requeue_unreadable)
    print(f"Queued {counted(count, 'file')} for the next `run`, or for the workers.")


@app.command()
def forget(archive: Annotated[str, typer.Argument(help="Its name, or its old folder.")]) -> None:
    """End the alarms of an archive that is gone for good. Its results and referrals stay."""
    from scheduler.intake import register

    register.forget(open_site(), archive, operator())
    print("Forgotten. Its files count as missing, and its visits stay on their lists.")
