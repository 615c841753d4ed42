"""The three services."""

import signal
import sys
from contextlib import ExitStack
from typing import Annotated

import typer

from drscreen.cli.screen import ArchiveName
from drscreen.cli.start import Port, log, open_site, say_if_guest, serve_pages, start_log

app = typer.Typer()


@app.command()
def watch(archive: ArchiveName = None) -> None:
    """Keep screening new photographs, sweep each night, and send results."""
    from drcore.settings import Archive
    from drcore.site import model as site_model
    from scheduler.intake.walk import check_root
    from scheduler.watcher import Watcher

    site = open_site(leading=True)
    settings, database = site.settings, site.database
    say_if_guest(site)
    archives = settings.archives_for(archive)
    if isinstance(archives[0], Archive) and archives[0] not in settings.all_archives:
        check_root(archives[0].path, settings.home)  # more likely mistyped than unmounted
    if settings.receiver.senders and settings.received not in archives:
        archives.append(settings.received)
    site_model.pin(database, settings)
    start_log()
    # A sweep gives up the interpreter at every `stat`, and would wait 5 ms each time for it back.
    sys.setswitchinterval(0.0001)
    with ExitStack() as stack:
        if settings.broker_url:
            from worker.broker import Broker

            wake, where = Broker(settings, database).wake, "Celery workers"
        else:
            from worker.local import LocalWorkers

            local = stack.enter_context(LocalWorkers(settings, database, service=True))
            wake, where = local.wake, f"{local.size} local workers on {local.device}"
        watcher = Watcher(site, archives, wake)
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: watcher.stop.set())
        if settings.receiver.listens:
            stack.enter_context(watcher.listening())
        log.info("Watching %s, with %s.", ", ".join(each.name for each in archives), where)
        watcher.run()


@app.command()
def worker() -> None:
    """Screen as a Celery worker, on a GPU if there is one and on all cores otherwise."""
    from worker.celery import app as celery

    quietly = ["--loglevel=WARNING", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    celery.start(["--quiet", "worker", *quietly])


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Beyond loopback, put HTTPS in front.")] = "127.0.0.1",
    port: Port = 8000,
) -> None:
    """Serve the referral queue to graders and clinics."""
    serve_pages(open_site(), host, port)


@app.command()
def migrate() -> None:
    """Create the database, or bring it up to date. Every other command does this too."""
    open_site()
    print("The database is up to date.")
