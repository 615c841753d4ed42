"""What a person can do about a message: send it again, or give it up."""

from dataclasses import replace

from sqlalchemy import Connection

from drcore.clinical.corrections import changes
from drcore.errors import JobError
from drcore.store import audit, outbox, site, unsent
from drcore.store.database import Database
from drcore.store.messages import Delivery, Kind, Message, Status
from scheduler.delivery.planning import addresses_of


def resend(database: Database, message_id: int, actor: str) -> int:
    """Returns a new message's id: what was sent stays on record, and servers drop a repeat."""
    with database.write() as connection:
        message = outbox.get(connection, message_id)
        if message.state in (Status.WAITING, Status.SENDING, Status.CANCELLED):
            raise JobError(f"Mail {message_id} is {message.state}.")
        current = addresses_of(site.rules(connection), message.to.clinic)
        to = next((each for each in current if each.recipient == message.to.recipient), None)
        if message.kind is not Kind.RETRACTION and not (to and to.clinic == message.to.clinic):
            raise JobError(f"{message.to.recipient} is no longer that clinic's address.")
        if not (deliveries := _still_true(connection, message)):
            raise JobError(
                f"Mail {message_id} has been corrected or erased since. Resend the latest."
            )
        if message.state is Status.FAILED:
            outbox.leave_out(connection, [each.visit_id for each in deliveries], message_id)
        elif message.state is Status.UNKNOWN:
            outbox.move(connection, message, Status.DISMISSED)
        retraction = message.kind is Kind.RETRACTION
        again = outbox.add(
            connection, replace(message, to=to) if to and not retraction else message, deliveries
        )
        audit.record(
            connection, actor, "resent", message.reference, f"mail {message_id} as {again}"
        )
    return again


def dismiss(database: Database, message_id: int, actor: str) -> None:
    with database.write() as connection:
        message = outbox.get(connection, message_id)
        troubled = message.state in (Status.FAILED, Status.UNKNOWN, Status.WAITING)
        if not (troubled and outbox.move(connection, message, Status.DISMISSED)):
            raise JobError(f"Mail {message_id} is {message.state}.")
        audit.record(connection, actor, "dismissed a mail", message.reference, f"mail {message_id}")


def _still_true(connection: Connection, message: Message) -> list[Delivery]:
    """Its deliveries at their latest versions. None at all, if one would undo a correction."""
    told = outbox.contents(connection, message.id)
    visits = {each.id: each for each in unsent.with_ids(connection, [it.visit_id for it in told])}
    if any(each.visit_id not in visits or _is_followed(connection, message, each) for each in told):
        return []
    if message.kind is Kind.RETRACTION:
        return told
    latest = [
        replace(each, version=visits[each.visit_id].version, report=visits[each.visit_id].report)
        for each in told
    ]
    in_digest = message.kind is Kind.DIGEST
    for old, new in zip(told, latest, strict=True):
        if new.report.withdrawn or changes(old.report, new.report, in_digest=in_digest):
            return []
    return latest


def _is_followed(connection: Connection, message: Message, told: Delivery) -> bool:
    later = [each for each, _ in outbox.history(connection, told.visit_id) if each.id > message.id]
    kinds = {each.kind for each in later if each.to.recipient == message.to.recipient}
    if message.kind is Kind.RETRACTION:
        return bool(kinds - {Kind.RETRACTION})
    return Kind.RETRACTION in kinds
