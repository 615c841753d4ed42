"""`planning` fills the outbox, and `loop` empties it through each channel."""

from collections.abc import Callable

from drcore.site.home import Site
from scheduler.delivery.loop import deliver
from scheduler.delivery.mail import MailChannel
from scheduler.delivery.planning import plan


def send(site: Site, *, at_once: bool, stopping: Callable[[], bool] = lambda: False) -> None:
    """`at_once` is for when the work is drained: nothing more is coming, so nothing waits."""
    if (mail := site.settings.mail).host:
        plan(site.database, mail.digest_at, at_once=at_once)
        deliver(site.database, MailChannel(site.database, mail), at_once=at_once, stopping=stopping)
