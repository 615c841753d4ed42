"""Commands for the results that go to a PACS or a health record."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from drcore.errors import JobError
from drscreen.cli.start import csv_output, open_site, operator
from drscreen.terminal import counted

app = typer.Typer(name="results", help="Results for a PACS or a health record.")
_NUMBER = typer.Argument(min=1, max=2**62, help="As `results list` shows it.")


@app.command("list")
def list_results() -> None:
    """Print every result as CSV, with its state and the destination's reply."""
    from drcore.reports.results import export_results

    with open_site().database.read() as connection:
        export_results(connection, csv_output())


@app.command()
def unsettled() -> None:
    """Print the visits that are in no record until a person settles whose they are, as CSV."""
    from drcore.reports.results import export_unsettled

    with open_site().database.read() as connection:
        export_unsettled(connection, csv_output())


@app.command()
def send_earlier(
    destination: str,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Only visits from this day on.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Count the visits from before a destination was added, and then send them."""
    from scheduler.delivery import send_results
    from scheduler.delivery.results import acting

    site = open_site()
    route = acting.route_named(site.database, destination)
    ids = acting.earlier_visits(site.database, route, since.date() if since else None)
    print(f"{destination} lacks {counted(len(ids), 'earlier visit')}. Look-back is not counted.")
    if not ids:
        return
    if not yes:
        typer.confirm("Send them?", abort=True)
    acting.queue_earlier(site.database, route, ids, operator())
    print("They are queued. If you stop this, `run` or `watch` sends the rest.", flush=True)
    for each in site.settings.destinations:
        if each.name == destination:
            send_results(site, each, at_once=True)
    if left := acting.count_unsent(site.database, destination):
        raise JobError(
            f"{counted(left, 'result')} did not arrive yet; see `drscreen results list`."
        )
    print("All have arrived.")


@app.command()
def preview(number: Annotated[int, _NUMBER], folder: Path) -> None:
    """Save a result in a folder, as it is sent."""
    from scheduler.delivery.results import files_of

    files = files_of(open_site(), number)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, data in files.items():
            (folder / name).touch(mode=0o600)
            (folder / name).write_bytes(data)
    except OSError as error:
        raise JobError(f"{folder} cannot be written: {error.strerror}.") from error
    print(f"Wrote {', '.join(files)} in {folder}. That is patient data.")


@app.command()
def resend(number: Annotated[int, _NUMBER]) -> None:
    """Send a result again: one that was refused, or that the destination has lost."""
    from drcore.store import outbox
    from scheduler.delivery import send
    from scheduler.delivery.results import acting

    site = open_site()
    acting.resend(site.database, number, operator())
    send(site, at_once=False)
    with site.database.read() as connection:
        result = outbox.get(connection, number, mail=False)
    print(f"Result {number} is {result.state}. {result.reply}")


@app.command()
def dismiss(
    number: Annotated[int | None, _NUMBER] = None,
    destination: Annotated[
        str | None, typer.Option(help="Every result that has not reached this destination.")
    ] = None,
) -> None:
    """Give up on a result, and end its alarm, once it has been entered another way."""
    from scheduler.delivery.results import acting

    if not (chosen := number or destination) or (number and destination):
        raise typer.BadParameter("give a number, or --destination")
    dismissed = acting.dismiss(open_site().database, chosen, operator())
    print(f"Dismissed {counted(dismissed, 'result')}.")


@app.command()
def checked(numbers: Annotated[list[int], _NUMBER]) -> None:
    """Say that a PACS no longer shows what these withdrawals withdrew, which ends their alarm."""
    from scheduler.delivery.results import acting

    acting.mark_checked(open_site().database, numbers, operator())
    print(f"Marked {counted(len(set(numbers)), 'withdrawal')} as checked.")
