"""The one model that a site screens with. The database names it, so workers never mix."""

from contextlib import suppress

from drcore.errors import JobError
from drcore.model.bundle import Bundle, open_bundle
from drcore.settings import Settings
from drcore.store import queue, site
from drcore.store.database import Database


def choose(database: Database, bundle: Bundle) -> None:
    with database.write() as connection:
        site.set_fact(connection, "model", bundle.version)
        site.set_fact(connection, "model pinned", "yes")


def follow(database: Database, bundle: Bundle) -> str:
    """A site that only ever uses `run` follows the model it is given. Returns the one it left."""
    with database.write() as connection:
        before = site.first_fact(connection, "model", bundle.version)
        if before == bundle.version or site.fact(connection, "model pinned"):
            return ""
        site.set_fact(connection, "model", bundle.version)
        return before


def pin(database: Database, settings: Settings) -> None:
    """Once a service has started, only `choose` changes the model."""
    version = open_bundle(settings.model).version
    with database.write() as connection:
        site.first_fact(connection, "model", version)
        site.set_fact(connection, "model pinned", "yes")


def current(database: Database, settings: Settings) -> Bundle:
    with database.read() as connection:
        wanted = site.fact(connection, "model")
    configured = open_bundle(settings.model)
    if wanted in ("", configured.version):
        return configured
    with suppress(JobError):
        if (packaged := open_bundle()).version == wanted:
            return packaged
    raise JobError(
        f"The site's model is {wanted}, but this machine has {configured.version}. Point "
        "DRSCREEN_MODEL at the site's bundle, or move the site on with `drscreen model use`."
    )


def rescreen(database: Database, settings: Settings) -> int:
    version = current(database, settings).version
    with database.write() as connection:
        return queue.requeue_outdated(connection, version)
