"""What most commands start with."""

import getpass
import logging
import sys
from io import TextIOWrapper
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

if TYPE_CHECKING:
    from drcore.site.home import Site

Port = Annotated[int, typer.Option(min=1, max=65535, help="For the referral queue.")]
log = logging.getLogger("drscreen")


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


def start_log() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)


def serve_pages(site: "Site", host: str, port: int) -> None:
    from waitress.server import create_server

    from drcore.errors import JobError
    from drscreen.web import create_app

    pages = create_app(site)
    start_log()
    try:
        server = create_server(pages, host=host, port=port, ident="", max_request_body_size=2**16)
    except (OSError, ValueError) as error:
        raise JobError(f"Cannot listen on {host}:{port} ({error}).") from error
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of pictures sets it off
    log.info("Open http://%s:%d", host, port)
    server.run()
