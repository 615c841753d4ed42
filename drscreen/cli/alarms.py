"""Commands for alarms."""

from typing import Annotated

import typer

from drscreen.cli.start import open_site, operator
from drscreen.terminal import plain

app = typer.Typer(name="alarm", help="What someone must look at.")


@app.command("list")
def list_alarms() -> None:
    """List the alarms, each with its name."""
    from drcore.monitoring.acknowledging import sounding_and_quiet

    site = open_site()
    with site.database.read() as connection:
        sounding, quiet = sounding_and_quiet(connection, site.settings)
    for alarm in (*sounding, *quiet):
        print(plain(f"{alarm.name}{' (acknowledged)' * (alarm in quiet)}: {alarm.text}"))
    if not (sounding or quiet):
        print("There are no alarms.")


@app.command()
def acknowledge(name: Annotated[str, typer.Argument(help="As `alarm list` shows it.")]) -> None:
    """Quieten an alarm until it gets worse."""
    from drcore.monitoring import acknowledging

    site = open_site()
    acknowledging.acknowledge(site.database, site.settings, name, operator())
    site.review_alarms()
    print("Acknowledged. It returns if it gets worse.")
