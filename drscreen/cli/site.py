"""Commands that change which database and home folder make up a site."""

from pathlib import Path
from typing import Annotated

import typer

from drscreen.cli.start import operator

app = typer.Typer(name="site", help="The site's database and home folder.")


@app.command()
def move(
    file: Annotated[
        Path | None, typer.Argument(help="The SQLite file, if it is not in the home folder.")
    ] = None,
) -> None:
    """Move the site from SQLite into the empty PostgreSQL database that database_url names."""
    from drcore.settings import load_settings
    from drcore.site.move import move_to_postgresql

    rows, old = move_to_postgresql(load_settings(), file, operator())
    print(
        f"Moved {rows:,} rows. Check `drscreen status`, then delete {old}: it holds patient data."
    )


@app.command()
def adopt(yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False) -> None:
    """Make this home folder the database's own, as when the former one is lost."""
    from drcore.settings import load_settings
    from drcore.site import home

    if not yes:
        typer.confirm(
            "This folder's settings will hold for the whole site. If the database is a new one, "
            "every referral will be mailed again. Go on?",
            abort=True,
        )
    site = home.adopt(load_settings(), operator())
    print(f"{site.settings.home} is the site's home folder. `run` or `watch` writes its reports.")
