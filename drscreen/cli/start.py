"""What most commands start with."""

import getpass
import sys
from io import TextIOWrapper
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from drcore.site.home import Site


def open_site(*, leading: bool = False) -> "Site":
    from drcore.settings import load_settings
    from drcore.site import home

    return home.open_site(load_settings(), leading=leading)


def say_if_guest(site: "Site") -> None:
    if not site.at_home:
        print(
            f"{site.settings.home} is not the site's own home folder, so its settings were not "
            "applied. Report files change at the next `run` or `watch` there. If that folder is "
            "lost, `drscreen site adopt` makes this one the site's."
        )


def operator() -> str:
    """For the audit trail, where it must not pass for an account of the same name."""
    return f"{getpass.getuser()} (command line)"


def csv_output() -> TextIO:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    return sys.stdout
