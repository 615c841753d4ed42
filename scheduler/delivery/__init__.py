"""Planning fills the outbox, and `loop` empties it through each channel."""

from collections.abc import Callable

from drcore.settings.destinations import Destination
from drcore.site.home import Site
from scheduler.delivery.loop import deliver
from scheduler.delivery.mail import MailChannel
from scheduler.delivery.planning import plan
from scheduler.delivery.results import ResultChannel
from scheduler.delivery.results.planning import plan_results

Stopping = Callable[[], bool]


def send(site: Site, *, at_once: bool) -> None:
    """`at_once` is for when the work is drained: nothing more is coming, so nothing waits."""
    send_mail(site, at_once=at_once)
    plan_results(site.database)
    for destination in site.settings.destinations:
        send_results(site, destination, at_once=at_once)


def send_mail(site: Site, *, at_once: bool, stopping: Stopping = lambda: False) -> None:
    if (mail := site.settings.mail).host:
        plan(site.database, mail.digest_at, at_once=at_once)
        deliver(site.database, MailChannel(site.database, mail), at_once=at_once, stopping=stopping)


def send_results(
    site: Site, to: Destination, *, at_once: bool, stopping: Stopping = lambda: False
) -> None:
    deliver(site.database, ResultChannel(site, to), at_once=at_once, stopping=stopping)
