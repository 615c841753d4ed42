"""A destination as a channel. Each standard's module writes an entry, and hands it over."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from drcore.errors import JobError
from drcore.reports.entry import Entry
from drcore.settings.destinations import Destination
from drcore.site.home import Site
from drcore.store import evidence, outbox
from drcore.store import site as facts
from drcore.store.database import Database
from drcore.store.evidence import Pictures
from drcore.store.messages import Delivery, Message, Receipt, Status
from scheduler.delivery.channel import ChannelFault, Send
from scheduler.delivery.results.link import Files, Link, link_to
from scheduler.delivery.results.planning import standing
from scheduler.peers import PeerError

_UNANSWERED_IN_A_ROW = 3  # each costs a whole timeout


class ResultChannel:
    def __init__(self, site: Site, to: Destination) -> None:
        self.site, self.to = site, to
        self.name, self.subject = to.route.channel, to.route.subject
        self._unanswered: list[str] = []

    @contextmanager
    def session(self) -> Iterator[Send]:
        link = link_to(self.to, self.site.settings)
        try:
            with link.connected():
                yield partial(self._send, link)
            if len(self._unanswered) >= _UNANSWERED_IN_A_ROW:
                raise PeerError(self._unanswered[-1])
        except PeerError as error:
            raise ChannelFault(f"Results cannot go to {self.to.name}: {error}") from None

    def _send(
        self,
        link: Link,
        message: Message,
        deliveries: Sequence[Delivery],
        claim: Callable[[], bool],
    ) -> Receipt | None:
        entry, pictures = _load(self.site.database, message, deliveries[0])
        try:
            files = link.write(entry, pictures)
        except Exception as error:  # one odd header must not stop every other patient's result
            # A library's own text may quote the value.
            cause = error if isinstance(error, JobError) else type(error).__name__
            return Receipt(state=Status.FAILED, reply=f"It cannot be written: {cause}.")
        if not claim():
            return None
        try:
            receipt = link.hand_over(entry, files)
        except PeerError as error:
            self._unanswered.append(str(error))
            return Receipt(state=Status.UNKNOWN, reply=str(error))
        self._unanswered.clear()
        return receipt


def files_of(site: Site, number: int) -> Files:
    with site.database.read() as connection:
        message = outbox.get(connection, number, mail=False)
        deliveries = outbox.contents(connection, number)
    known = {each.route.channel: each for each in site.settings.destinations}
    if not deliveries:
        raise JobError(f"Result {number} is empty: it was erased, or changed before it left.")
    if not (to := known.get(message.to.channel)):
        raise JobError(f"The settings no longer have the destination {message.to.recipient}.")
    return link_to(to, site.settings).write(*_load(site.database, message, deliveries[0]))


def _load(
    database: Database, message: Message, delivery: Delivery
) -> tuple[Entry, Mapping[int, Pictures]]:
    with database.read() as connection:
        history = outbox.history(connection, delivery.visit_id, mail=False)
        pictures = evidence.pictures(connection, delivery.report.pictured)
        letterhead = facts.letterhead(connection)
    before = [it for it in history if it[0].to == message.to and it[0].id < message.id]
    return Entry.of(message, delivery, standing(before), letterhead), pictures
