"""Commands for the accounts that log in to the referral queue."""

import sys
from typing import Annotated

import typer

from drscreen.cli.start import open_site, operator

app = typer.Typer(name="user", help="Accounts for the referral queue.")


@app.command()
def add(
    name: str,
    clinic: Annotated[str | None, typer.Option(help="Limit it to this clinic's visits.")] = None,
) -> None:
    """Add a grader or a clinic's account. The password is asked for, or read from a pipe."""
    from drcore.accounts import logins

    site = open_site()
    logins.add(site.database, site.settings, name, _password(), clinic, operator())
    print(f"{name} can log in, as {f'the clinic {clinic}' if clinic else 'a grader'}.")


@app.command()
def password(name: str) -> None:
    """Set a new password, and end the account's sessions."""
    from drcore.accounts import logins

    logins.set_password(open_site().database, name, _password(), operator())
    print(f"{name} has a new password.")


@app.command()
def remove(name: str) -> None:
    """Remove an account, and end its sessions. What it signed stays signed."""
    from drcore.accounts import logins

    logins.remove(open_site().database, name, operator())
    print(f"{name} is removed.")


@app.command("list")
def list_accounts() -> None:
    """List the accounts."""
    from drcore.store import accounts

    with open_site().database.read() as connection:
        for each in accounts.everyone(connection):
            print(f"{each.name}: {f'clinic {each.clinic}' if each.clinic else 'grader'}")


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
