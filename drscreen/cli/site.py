"""What most commands start with."""

import getpass
import sys
from io import TextIOWrapper
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from drcore.settings import Settings
    from drcore.store.database import Database


def open_site() -> "tuple[Settings, Database]":
    from drcore.settings import load_settings
    from drcore.store.database import Database

    settings = load_settings()
    return settings, Database(settings)


def operator() -> str:
    """For the audit trail, where it must not pass for an account of the same name."""
    return f"{getpass.getuser()} (command line)"


def csv_output() -> TextIO:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    return sys.stdout
