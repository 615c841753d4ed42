"""Sends what is in the outbox. No protocol sends exactly once, so doubt is recorded as doubt."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from drcore.clinical.referral import SYSTEM
from drcore.monitoring.processes import is_orphan, this_process
from drcore.store import audit, outbox, site
from drcore.store.columns import now
from drcore.store.database import Database
from drcore.store.messages import MAIL, Message, Receipt, Status
from scheduler.delivery.channel import Channel, ChannelFault, Send

_ABANDONED = timedelta(minutes=30)  # longer than any channel waits for a reply
_MESSAGES_A_SESSION = 50  # relays limit this
_REFUSALS_IN_A_ROW = 3
_PUT_OFF_AT_ONCE = 100


def deliver(
    database: Database,
    channel: Channel,
    *,
    at_once: bool,
    stopping: Callable[[], bool] = lambda: False,
) -> None:
    """A channel that fails is an alarm, and its messages wait."""
    _note_interrupted(database)
    with database.read() as connection:
        if not site.is_routed(connection):
            return
        any_ready = bool(outbox.ready(connection, channel.name, at_once=at_once))
        backing_off = not any_ready and outbox.ready(connection, channel.name, at_once=True)
        if backing_off or not (any_ready or site.fault(connection, channel.subject)):
            return
    tried: set[int] = set()

    def pending() -> list[int]:
        """Asked again for each session, so that an urgent result overtakes a backlog."""
        with database.read() as connection:
            ready = outbox.ready(connection, channel.name, at_once=at_once)
        return [each for each in ready if each not in tried]

    fault = ""
    try:
        while not stopping() and (batch := pending()[:_MESSAGES_A_SESSION]):
            while batch and not stopping():
                with channel.session() as send:
                    usable = True
                    while batch and usable and not stopping():
                        usable = _send(database, channel, send, batch[0])
                        tried.add(batch.pop(0))
    except ChannelFault as error:
        fault = str(error)
        _put_off(database, channel, pending(), fault)
    with database.write() as connection:
        site.set_fault(connection, channel.subject, fault)
        # Where everything is refused, the fault is likelier the channel's than each message's.
        if len(refused := outbox.refused_in_a_row(connection, channel.name)) >= _REFUSALS_IN_A_ROW:
            outbox.retry_later(connection, [each.id for each in refused])


def _send(database: Database, channel: Channel, send: Send, message_id: int) -> bool:
    """Says whether the session can still be used."""
    with database.read() as connection:
        message = found = outbox.get(connection, message_id, mail=channel.name == MAIL)
        deliveries = outbox.contents(connection, message_id)
    if not (message.to_send and deliveries):
        return True

    def claim() -> bool:
        nonlocal message
        with database.write() as connection:
            if claimed := outbox.claim(connection, found, deliveries, this_process()):
                message = replace(message, state=Status.SENDING)
        return claimed

    if not (receipt := send(message, deliveries, claim)):
        return False
    # A refusal now does not show that an earlier attempt never arrived.
    if found.state is Status.UNKNOWN and receipt.state is not Status.SENT:
        receipt = replace(receipt, state=Status.UNKNOWN)
    _record(database, message, receipt, repeat=found.state is Status.UNKNOWN)
    return receipt.state is Status.SENT


def _record(
    database: Database, message: Message, receipt: Receipt, *, repeat: bool = False
) -> None:
    doubt = "" if repeat else "may have sent"
    action = {Status.SENT: "sent", Status.UNKNOWN: doubt}.get(receipt.state)
    with database.write() as connection:
        if outbox.record_attempt(connection, message, receipt) and action:
            for each in outbox.contents(connection, message.id):
                detail = f"{message.kind}, version {each.version}, to {message.to.recipient}"
                audit.record(connection, SYSTEM, action, each.report.reference, detail)


def _put_off(database: Database, channel: Channel, ids: Sequence[int], reply: str) -> None:
    for start in range(0, len(ids), _PUT_OFF_AT_ONCE):
        with database.write() as connection:
            for key in ids[start : start + _PUT_OFF_AT_ONCE]:
                message = outbox.get(connection, key, mail=channel.name == MAIL)
                if message.to_send:
                    receipt = Receipt(state=message.state, reply=reply)
                    outbox.record_attempt(connection, message, receipt)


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
