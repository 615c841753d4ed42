"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import os
import sys
from io import TextIOWrapper

import typer

from drscreen.cli import (
    accounts,
    alarms,
    correct,
    inspect,
    mail,
    models,
    results,
    screen,
    services,
    site,
)

app = typer.Typer(
    help="Screens an archive of fundus photographs for diabetic retinopathy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which hold patient data
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (screen, services, inspect, correct, models):
    app.add_typer(group.app)
for named in (models.site_app, mail.app, results.app, accounts.app, alarms.app, site.app):
    app.add_typer(named, no_args_is_help=True)


def main() -> None:
    from drcore.errors import JobError

    # Work is spread over processes, and idle BLAS threads would only spin against them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not crash a plain terminal
    try:
        app(prog_name="drscreen")
    except JobError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # collecting garbage on the way out takes a tenth of a second
