"""Sends what is in the outbox. No protocol sends exactly once, so doubt is recorded as doubt."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from drcore.clinical.referral import SYSTEM
from drcore.monitoring.processes import is_orphan, this_process
from drcore.store import audit, outbox, site
from drcore.store.columns import now
from drcore.store.database import Database
from drcore.store.messages import Message, Receipt, Status
from scheduler.delivery.channel import Channel, ChannelFault, Send

_ABANDONED = timedelta(minutes=30)  # longer than any channel waits for a reply
_MESSAGES_A_SESSION = 50  # relays limit this
_REFUSALS_IN_A_ROW = 3


def deliver(
    database: Database,
    channel: Channel,
    *,
    at_once: bool,
    stopping: Callable[[], bool] = lambda: False,
) -> None:
    """A channel that fails is an alarm, and its messages wait."""
    _note_interrupted(database)
    subject = f"the {channel.name} relay"
    with database.read() as connection:
        if not site.is_routed(connection):
            return
        pending = list(reversed(outbox.ready(connection, channel.name, at_once=at_once)))
        backing_off = not pending and outbox.ready(connection, channel.name, at_once=True)
        if backing_off or not (pending or site.fault(connection, subject)):
            return
    fault = ""
    try:
        while pending and not stopping():
            with channel.session() as send:
                for _ in range(min(len(pending), _MESSAGES_A_SESSION)):
                    usable = _send(database, send, pending[-1])
                    pending.pop()
                    if stopping() or not usable:
                        break
    except ChannelFault as error:
        fault = str(error)
        _put_off(database, pending, fault)
    with database.write() as connection:
        site.set_fault(connection, subject, fault)
        # Where everything is refused, the fault is likelier the channel's than each message's.
        if len(refused := outbox.refused_in_a_row(connection, channel.name)) >= _REFUSALS_IN_A_ROW:
            outbox.retry_later(connection, [each.id for each in refused])


def _send(database: Database, send: Send, message_id: int) -> bool:
    """Says whether the session can still be used."""
    with database.read() as connection:
        message = outbox.get(connection, message_id)
        deliveries = outbox.contents(connection, message_id)
    if message.state is not Status.WAITING or not deliveries:
        return True

    def claim() -> bool:
        nonlocal message
        with database.write() as connection:
            if claimed := outbox.claim(connection, message_id, deliveries, this_process()):
                message = replace(message, state=Status.SENDING)
        return claimed

    if receipt := send(message, deliveries, claim):
        _record(database, message, receipt)
    return bool(receipt and receipt.state is Status.SENT)


def _record(database: Database, message: Message, receipt: Receipt) -> None:
    action = {Status.SENT: "sent", Status.UNKNOWN: "may have sent"}.get(receipt.state)
    with database.write() as connection:
        if outbox.record_attempt(connection, message, receipt) and action:
            for each in outbox.contents(connection, message.id):
                detail = f"{message.kind}, version {each.version}, to {message.to.recipient}"
                audit.record(connection, SYSTEM, action, each.report.reference, detail)


def _put_off(database: Database, ids: Sequence[int], reply: str) -> None:
    with database.read() as connection:
        messages = [outbox.get(connection, each) for each in ids]
    for message in (each for each in messages if each.state is Status.WAITING):
        _record(database, message, Receipt(state=Status.WAITING, reply=reply))


def _note_interrupted(database: Database) -> None:
    with database.read() as connection:
        messages = outbox.in_state(connection, Status.SENDING)
    for message in messages:
        if is_orphan(message.process_id) or abs(now() - (message.tried_at or now())) > _ABANDONED:
            _record(
                database,
                message,
                Receipt(state=Status.UNKNOWN, reply="the sender stopped mid-send"),
            )
