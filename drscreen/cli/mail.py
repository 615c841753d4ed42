"""Commands for the outbox."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from drcore.errors import JobError
from drscreen.cli.start import csv_output, open_site, operator
from drscreen.terminal import counted

app = typer.Typer(name="mail", help="Mail to clinics.")
Number = Annotated[int, typer.Argument(min=1, max=2**62, help="As `mail list` shows it.")]


class Held(StrEnum):
    LOOK_BACK = "look-back"
    CHANGES = "changes"


class Least(StrEnum):
    IMMEDIATE = "immediate"
    URGENT = "urgent"
    REFERRAL = "referral"
    REVIEW = "review"
    ROUTINE = "routine"


@app.command("list")
def list_outbox() -> None:
    """Print the outbox as CSV, with the relay's reply to each mail."""
    from drcore.reports.exports import export_outbox

    with open_site().database.read() as connection:
        export_outbox(connection, csv_output())


@app.command()
def preview(
    number: Number, file: Annotated[Path, typer.Argument(help="An .eml file to write.")]
) -> None:
    """Save a mail as a file that a mail program opens."""
    from drcore.store import outbox
    from scheduler.delivery.mail.compose import compose

    site = open_site()
    with site.database.read() as connection:
        mail, deliveries = outbox.get(connection, number), outbox.contents(connection, number)
    sender = site.settings.mail.sender or "drscreen@localhost"
    message = compose(site.database, mail, deliveries, sender)
    try:
        file.touch(mode=0o600)
        file.write_bytes(message.as_bytes())
    except OSError as error:
        raise JobError(f"{file} cannot be written: {error.strerror}.") from error
    print(f"Wrote {file}. It may hold patient data.")


@app.command()
def test(address: str) -> None:
    """Send a test message, with no patient data."""
    from drcore.settings import load_settings
    from drcore.settings.mail import plain_address
    from scheduler.delivery.mail import relay
    from scheduler.delivery.mail.compose import envelope

    try:
        plain_address(address)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from error
    mail = load_settings().mail
    with relay.session(mail) as smtp:
        message = envelope(mail.sender or "", address, "Test from drscreen")
        message.set_content("Screening reports can reach this address.\n")
        smtp.send_message(message)
    print(f"The relay accepted a test for {address}.")


@app.command()
def resend(number: Number) -> None:
    """Send a mail again: one that failed, was lost, or may not have arrived."""
    from drcore.store import outbox
    from scheduler.delivery import resending, send

    site = open_site()
    again = resending.resend(site.database, number, operator())
    send(site, at_once=False)
    with site.database.read() as connection:
        mail = outbox.get(connection, again)
    print(f"Mail {number} was queued again as mail {again}, which is {mail.state}. {mail.reply}")


@app.command()
def dismiss(number: Number) -> None:
    """Give up on a mail, and end its alarm, once the clinic has been told another way."""
    from scheduler.delivery import resending

    resending.dismiss(open_site().database, number, operator())
    print(f"Mail {number} is dismissed.")


@app.command()
def release(
    held: Held,
    visits: Annotated[
        list[str] | None, typer.Argument(help="References. Without any, all.")
    ] = None,
    at_least: Annotated[Least, typer.Option(help="For look-back.")] = Least.REFERRAL,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Send what is held: look-back visits, or the corrections that a new model made."""
    from drcore.clinical.policy import Urgency
    from drcore.visits import releasing
    from scheduler.delivery import send

    site = open_site()
    if not (yes or visits):
        typer.confirm(
            f"Release all that `drscreen export {held}` lists at that urgency?", abort=True
        )
    if held is Held.CHANGES:
        released = releasing.release_changes(site.database, visits or [], operator())
    else:
        least = Urgency[at_least.name]
        released = releasing.release_look_back(site.database, visits or [], least, operator())
    send(site, at_once=True)
    print(f"Released {counted(released, 'visit')}.")
