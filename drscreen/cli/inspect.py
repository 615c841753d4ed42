"""Commands that only read."""

import json
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from drscreen.cli.screen import AsJson
from drscreen.cli.start import csv_output, open_site

app = typer.Typer()


class Table(StrEnum):
    IMAGES = "images"
    VISITS = "visits"
    REFERRALS = "referrals"
    READINGS = "readings"
    LOOK_BACK = "look-back"
    CHANGES = "changes"
    LABELS = "labels"
    AUDIT = "audit"


_FEEDS = (Table.IMAGES, Table.VISITS, Table.REFERRALS, Table.LOOK_BACK, Table.CHANGES)


class Role(StrEnum):
    WATCHER = "watcher"
    WORKER = "worker"


@app.command()
def status(
    as_json: AsJson = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if there is an alarm.")
    ] = False,
) -> None:
    """Show counts, the backlog, the workers, the last sweep and any alarms."""
    from drscreen.status import gather, operation, summary

    facts = gather(open_site())
    print(json.dumps(facts, indent=2) if as_json else "\n".join(operation(facts) + summary(facts)))
    if check and facts["alarms"]:
        raise typer.Exit(1)


@app.command()
def alive(role: Role) -> None:
    """Exit with 1 unless a watcher or worker on this machine is alive. For health checks."""
    from drcore.errors import JobError
    from drcore.monitoring.processes import is_here
    from drcore.store import site

    with open_site().database.read() as connection:
        if not any(
            is_here(each.process_id) and not each.fault for each in site.live(connection, role)
        ):
            raise JobError(f"No {role} on this machine is in working order.")


@app.command()
def export(
    table: Annotated[Table, typer.Argument(help="What to list.")],
    patient: Annotated[str | None, typer.Option(help="For audit: one patient's ID.")] = None,
    issuer: Annotated[str | None, typer.Option(help="Needed when two issuers use the ID.")] = None,
    since: Annotated[
        datetime | None,
        typer.Option(
            parser=datetime.fromisoformat,
            metavar="WHEN",
            help="Only what has changed from then on, such as 2027-01-31 or 2027-01-31T18:00Z.",
        ),
    ] = None,
) -> None:
    """Print CSV: files, visits, referrals, readings, what is held, labels or the audit."""
    from drcore.reports import exports
    from drcore.visits.erasing import issuer_of

    if patient is not None and table is not Table.AUDIT:
        raise typer.BadParameter("--patient goes with audit")
    if since and table not in _FEEDS:
        raise typer.BadParameter(f"--since goes with {', '.join(_FEEDS)}")
    database = open_site().database
    whose = None if patient is None else (issuer_of(database, patient, issuer), patient)
    with database.read() as connection:
        if table is Table.AUDIT:
            exports.export_audit(connection, csv_output(), whose)
        else:
            write = getattr(exports, f"export_{table.name.lower()}")
            write(connection, csv_output(), *([since.astimezone()] if since else []))


@app.command()
def doctor() -> None:
    """Check an installation, and say how to fix what is wrong."""
    from drscreen.doctor import examine

    healthy = True
    for name, passed, said in examine():
        print(f"{'ok' if passed else 'FAIL':<5}{name}: {said}", flush=True)
        healthy &= passed
    if not healthy:
        raise typer.Exit(1)
