"""Commands that only read."""

import json
import sys
from enum import StrEnum
from io import TextIOWrapper
from typing import Annotated

import typer

from drscreen.commands.screen import AsJson

app = typer.Typer()


class Table(StrEnum):
    IMAGES = "images"
    VISITS = "visits"


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show counts, the backlog, the last sweep and any alarms."""
    from drcore.settings import load_settings
    from drcore.store.database import Database
    from drscreen.status import gather, summary

    settings = load_settings()
    facts = gather(Database(settings), settings)
    if as_json:
        print(json.dumps(facts, indent=2))
    else:
        print(*summary(facts), sep="\n")
        print(f"Backlog: {facts['backlog']:,}. Last sweep: {facts['last_sweep'] or 'none yet'}.")


@app.command()
def export(table: Annotated[Table, typer.Argument(help="What to list.")]) -> None:
    """Print CSV, with a row for each file or each visit."""
    from drcore.reports import exports
    from drcore.settings import load_settings
    from drcore.store.database import Database

    write = {Table.IMAGES: exports.export_images, Table.VISITS: exports.export_visits}[table]
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    with Database(load_settings()).read() as connection:
        write(connection, sys.stdout)
