"""Mail to clinics: `planning` fills the outbox, and `delivery` empties it."""

from collections.abc import Callable

from drcore.settings import Settings
from drcore.store.database import Database
from drcore.visits.routing import reroute
from scheduler.delivery.loop import deliver
from scheduler.delivery.planning import plan


def send_due(database: Database, settings: Settings, stopping: Callable[[], bool]) -> None:
    if settings.mail.host:
        plan(database, settings, at_once=False)
        deliver(database, settings, at_once=False, stopping=stopping)


def send_all(database: Database, settings: Settings) -> None:
    """For when the work is drained: nothing more is coming, so nothing waits."""
    if settings.mail.host:
        reroute(database, settings)
        plan(database, settings, at_once=True)
        deliver(database, settings, at_once=True)
