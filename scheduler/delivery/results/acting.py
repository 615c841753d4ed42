"""What a person can do about results."""

from collections.abc import Sequence
from datetime import date
from functools import partial

from sqlalchemy import Connection

from drcore.clinical.entries import fit_for_record
from drcore.errors import JobError
from drcore.settings.destinations import Route
from drcore.store import audit, outbox, results, site
from drcore.store.database import Database
from drcore.store.messages import UNSENT, Message, Status
from scheduler.delivery.results.planning import BATCH, plan


def route_named(database: Database, name: str) -> Route:
    with database.read() as connection:
        routes = {each.name: each for each in site.rules(connection).destinations}
    if name not in routes:
        raise JobError(
            f"The site has no destination {name}; it has {', '.join(routes) or 'none'}. A new one "
            "counts once `drscreen run` or `drscreen watch` has started with it in the settings."
        )
    return routes[name]


def earlier_visits(database: Database, route: Route, since: date | None) -> list[int]:
    """Those that the destination would have been sent, had it been there."""
    with database.read() as connection:
        return [
            each.id
            for each in results.never_sent(connection, route.channel, since)
            if fit_for_record(each.report) and route.wants(each.report, each.clinic)
        ]


def queue_earlier(database: Database, route: Route, ids: Sequence[int], actor: str) -> None:
    with database.write() as connection:
        audit.record(connection, actor, "sent earlier visits", detail=f"{len(ids)} to {route.name}")
    for start in range(0, len(ids), BATCH):
        database.retrying(partial(plan, ids[start : start + BATCH], route))


def count_unsent(database: Database, name: str) -> int:
    with database.read() as connection:
        return len(outbox.troubled(connection, name))


def resend(database: Database, number: int, actor: str) -> None:
    """The very same result, which a destination that has it knows for a repeat."""
    with database.write() as connection:
        message = outbox.get(connection, number, mail=False)
        if message.state in (Status.SENDING, Status.CANCELLED):
            raise JobError(f"Result {number} is {message.state}.")
        if not _is_latest(connection, message):
            raise JobError(f"Result {number} has been replaced or erased since. Resend the latest.")
        outbox.move(
            connection, message, Status.WAITING if message.state in UNSENT else Status.UNKNOWN
        )
        audit.record(connection, actor, "resent", message.reference, f"result {number}")


def dismiss(database: Database, chosen: int | str, actor: str) -> int:
    """One result, or all of a destination's that have not arrived. Returns how many."""
    with database.write() as connection:
        if isinstance(chosen, int):
            messages = [outbox.get(connection, chosen, mail=False)]
        elif not (messages := outbox.troubled(connection, chosen)):
            raise JobError(f"No result is waiting for a destination named {chosen}.")
        for each in messages:
            troubled = each.state in (*UNSENT, Status.UNKNOWN)
            if not (troubled and outbox.move(connection, each, Status.DISMISSED)):
                raise JobError(f"Result {each.id} is {each.state}.")
            audit.record(
                connection, actor, "dismissed a result", each.reference, f"result {each.id}"
            )
    return len(messages)


def mark_checked(database: Database, numbers: Sequence[int], actor: str) -> None:
    with database.write() as connection:
        for number in dict.fromkeys(numbers):
            message = outbox.get(connection, number, mail=False)
            if not message.to_check:
                raise JobError(
                    f"Result {number} is not a withdrawal that is waiting to be checked."
                )
            outbox.mark_checked(connection, number)
            audit.record(
                connection, actor, "checked a withdrawal", message.reference, f"result {number}"
            )


def _is_latest(connection: Connection, message: Message) -> bool:
    for told in outbox.contents(connection, message.id):
        history = outbox.history(connection, told.visit_id, mail=False)
        return not any(each.to == message.to and each.id > message.id for each, _ in history)
    return False
