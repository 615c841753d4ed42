"""The outbox: messages, and the version of each visit that they deliver."""

import secrets
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from drcore.clinical.entries import Order
from drcore.clinical.report import Report
from drcore.errors import JobError
from drcore.store.columns import now, records
from drcore.store.messages import (
    MAIL,
    UNFINISHED,
    UNSENT,
    Addressee,
    Delivery,
    Envelope,
    Kind,
    Message,
    Receipt,
    Status,
    Told,
)
from drcore.store.tables import decision, delivery, message, visit
from drcore.store.visits import REGROUPING, has_come

LONGEST_BACK_OFF = timedelta(hours=1)
_DELIVERED = delivery.join(
    decision,
    (decision.c.visit_id == delivery.c.visit_id) & (decision.c.version == delivery.c.version),
)
_DELIVERY = (*delivery.c["visit_id", "version", "overdue", "order"], decision.c.report)
IS_MAIL = message.c.channel == MAIL
_TO_SEND = message.c.state.in_([Status.WAITING, Status.UNKNOWN]) & (
    (message.c.state == Status.WAITING) | ~IS_MAIL
)
OUTDATED = (delivery.c.version != visit.c.version) & (message.c.kind != Kind.RETRACTION)
_CHANGING = OUTDATED | visit.c.stale_since.is_not(None) | REGROUPING
# A retraction may wait behind a visit that is held for a signature, so it ignores that.
_REPLANNING = IS_MAIL & visit.c.deliver_at.is_not(None) & (message.c.kind != Kind.RETRACTION)
_STILL_TRUE = ~(
    select(visit.c.id)
    .select_from(delivery.join(visit))
    .where(delivery.c.message_id == message.c.id, _CHANGING | _REPLANNING)
    .exists()
)
_other, _its = message.alias(), delivery.alias()
# A record keeps whichever result for a visit came last.
_IN_TURN = IS_MAIL | ~(
    select(_other.c.id)
    .select_from(delivery.join(_its, _its.c.visit_id == delivery.c.visit_id))
    .join(_other, _other.c.id == _its.c.message_id)
    .where(delivery.c.message_id == message.c.id, _other.c.id < message.c.id)
    .where(_other.c.channel == message.c.channel, _other.c.state.in_(UNFINISHED))
    .exists()
)


def add(
    connection: Connection,
    envelope: Envelope,
    deliveries: Sequence[Delivery],
    wait: timedelta = timedelta(),
) -> int:
    row = vars(envelope.to) | {
        name: getattr(envelope, name)
        for name in ("kind", "reference", "urgency", "replaces", "to_check")
    }
    row |= {"token": secrets.token_hex(16), "created_at": now(), "next_at": now() + wait}
    key: int = connection.execute(insert(message).returning(message.c.id), row).scalar_one()
    rows = [
        {"message_id": key, "visit_id": each.visit_id, "version": each.version}
        | {"overdue": each.overdue, "order": each.order}
        for each in deliveries
    ]
    connection.execute(insert(delivery), rows)
    return key


def get(connection: Connection, message_id: int, *, mail: bool = True) -> Message:
    """Mails and results share their numbers, and a command for one must not act on the other."""
    for found in _messages(connection, (message.c.id == message_id) & _of_kind(mail)):
        return found
    noun, command = ("mail", "mail") if mail else ("result", "results")
    raise JobError(f"There is no {noun} {message_id}; `drscreen {command} list` numbers them.")


def every_message(connection: Connection) -> Iterator[Message]:
    """Of the mail."""
    rows = select(message).where(IS_MAIL).order_by(message.c.id)
    return map(_message, connection.execute(rows.execution_options(yield_per=1000)))


def every_result(connection: Connection) -> Iterator[tuple[Message, Order | None]]:
    """One that was cancelled, or whose patient was erased, has no order."""
    rows = select(message, delivery.c.order).outerjoin(delivery).where(~IS_MAIL)
    found = connection.execute(rows.order_by(message.c.id).execution_options(yield_per=1000))
    return ((_message(row), row.order) for row in found)


def in_state(connection: Connection, state: Status) -> list[Message]:
    return _messages(connection, message.c.state == state)


def counts(connection: Connection, *, mail: bool = True) -> dict[Status, int]:
    rows = select(message.c.state, func.count()).where(_of_kind(mail)).group_by(message.c.state)
    found = dict(connection.execute(rows).all())
    return {state: found.get(state, 0) for state in Status}


def contents(connection: Connection, message_id: int) -> list[Delivery]:
    rows = select(*_DELIVERY).select_from(_DELIVERED).where(delivery.c.message_id == message_id)
    return list(records(Delivery, connection.execute(rows.order_by(delivery.c.visit_id))))


def replaced(connection: Connection, visit_id: int, version: int) -> Report:
    rows = select(decision.c.report).filter_by(visit_id=visit_id, version=version)
    report: Report = connection.execute(rows).scalar_one()
    return report


def history(connection: Connection, visit_id: int, *, mail: bool = True) -> list[Told]:
    """What each recipient has been told of a visit, or is about to be, oldest first."""
    rows = select(message, *_DELIVERY).select_from(_DELIVERED.join(message))
    rows = rows.where(delivery.c.visit_id == visit_id, _of_kind(mail)).order_by(message.c.id)
    return [
        (_message(row), Delivery(**{column.name: row._mapping[column] for column in _DELIVERY}))
        for row in connection.execute(rows)
    ]


def relying_on(connection: Connection, visit_id: int) -> list[str]:
    """Recipients that may have had a version of the visit, and have had no withdrawal since."""
    told = [*history(connection, visit_id), *history(connection, visit_id, mail=False)]
    last = {each.to.recipient: each.kind for each, _ in told if each.state not in UNSENT}
    return [recipient for recipient, kind in last.items() if kind is not Kind.RETRACTION]


def delivered(
    connection: Connection, visit_ids: Collection[int], *, mail_only: bool = False
) -> set[int]:
    """The visits that are in some mail or result, whether or not it has left."""
    rows = select(delivery.c.visit_id).where(delivery.c.visit_id.in_(visit_ids))
    rows = rows.join(message).where(IS_MAIL) if mail_only else rows
    return set(connection.scalars(rows)) if visit_ids else set()


def outdated(connection: Connection) -> Sequence[int]:
    """Visits with a mail that has not left, and that holds an older version."""
    rows = select(visit.c.id).select_from(message.join(delivery).join(visit))
    return connection.scalars(rows.where(IS_MAIL, message.c.state.in_(UNSENT), OUTDATED)).all()


def leave_out(
    connection: Connection, visit_ids: Collection[int], message_id: int | None = None
) -> None:
    """Takes visits out of one message, or of all. An unsent one that is left empty is cancelled."""
    rows = delete(delivery).where(delivery.c.visit_id.in_(visit_ids))
    if message_id:
        rows = rows.where(delivery.c.message_id == message_id)
    ids = set(connection.scalars(rows.returning(delivery.c.message_id)))
    empty = ~select(delivery).where(delivery.c.message_id == message.c.id).exists()
    emptied = update(message).where(message.c.id.in_(ids), empty)
    unsent = emptied.where(message.c.state.in_(UNSENT))
    connection.execute(unsent.values(state=Status.CANCELLED, to_check=False))
    connection.execute(emptied.where(_TO_SEND).values(state=Status.DISMISSED))


def ready(connection: Connection, channel: str, *, at_once: bool) -> Sequence[int]:
    """The most urgent first, with digests last. `at_once` cuts any back-off short."""
    rows = select(message.c.id).where(_TO_SEND, message.c.channel == channel, _STILL_TRUE, _IN_TURN)
    if not at_once:
        rows = rows.where(has_come(message.c.next_at, now(), now() + LONGEST_BACK_OFF))
    # A record that files by accession number would let a late withdrawal erase its successor.
    withdrawal = ~IS_MAIL & (message.c.kind == Kind.RETRACTION)
    last = (message.c.kind == Kind.DIGEST) | (message.c.state == Status.UNKNOWN)
    order = (withdrawal.desc(), last, message.c.urgency.desc(), message.c.id)
    return connection.scalars(rows.order_by(*order)).all()


def claim(
    connection: Connection, claimed: Message, deliveries: Sequence[Delivery], process_id: str
) -> bool:
    """Only if it still holds these deliveries, they are still true, and nobody else has it."""
    theirs = select(visit.c.id).where(visit.c.id.in_([each.visit_id for each in deliveries]))
    free = connection.scalars(theirs.with_for_update(key_share=True, skip_locked=True)).all()
    if len(free) < len(deliveries) or contents(connection, claimed.id) != list(deliveries):
        return False
    rows = update(message).where(message.c.id == claimed.id, message.c.state == claimed.state)
    sending = rows.where(_TO_SEND, _STILL_TRUE, _IN_TURN).values(
        state=Status.SENDING, process_id=process_id, tried_at=now()
    )
    return connection.execute(sending).rowcount == 1


def record_attempt(connection: Connection, tried: Message, receipt: Receipt) -> bool:
    """False if the message has left the state that it was read in."""
    wait = min(timedelta(minutes=2 ** min(tried.attempts, 10)), LONGEST_BACK_OFF)
    rows = update(message).where(message.c.id == tried.id, message.c.state == tried.state)
    rows = rows.values(**vars(receipt), attempts=tried.attempts + 1)
    return connection.execute(rows.values(tried_at=now(), next_at=now() + wait)).rowcount == 1


def move(connection: Connection, moved: Message, state: Status) -> bool:
    """False if the message has left the state that it was read in."""
    rows = update(message).where(message.c.id == moved.id, message.c.state == moved.state)
    return connection.execute(rows.values(state=state, next_at=now())).rowcount == 1


def refused_in_a_row(connection: Connection, channel: str) -> list[Message]:
    """Those refused since the channel last delivered anything."""
    mine = message.c.channel == channel
    sent = select(func.max(message.c.tried_at)).where(mine, message.c.state == Status.SENT)
    last = connection.scalar(sent.where(message.c.tried_at <= now()))
    refused = mine & message.c.state.in_(UNSENT) & message.c.refused
    return _messages(connection, refused & (message.c.tried_at > last) if last else refused)


def retry_later(connection: Connection, ids: Collection[int]) -> None:
    failed = update(message).where(message.c.id.in_(ids), message.c.state == Status.FAILED)
    connection.execute(failed.values(state=Status.WAITING))


def mark_checked(connection: Connection, message_id: int) -> None:
    connection.execute(update(message).where(message.c.id == message_id).values(to_check=False))


def troubled(connection: Connection, recipient: str) -> list[Message]:
    """A destination's results that have not surely arrived."""
    theirs = ~IS_MAIL & (message.c.recipient == recipient)
    return _messages(connection, theirs & message.c.state.in_([*UNSENT, Status.UNKNOWN]))


def _of_kind(mail: bool) -> ColumnElement[bool]:
    return IS_MAIL if mail else ~IS_MAIL


def _messages(connection: Connection, which: ColumnElement[bool]) -> list[Message]:
    return [_message(row) for row in connection.execute(select(message).where(which))]


def _message(row: Row[*tuple[Any, ...]]) -> Message:
    facts = {column.name: row._mapping[column] for column in message.c}
    to = {name: facts.pop(name) for name in ("channel", "recipient", "clinic", "notice_only")}
    return Message(to=Addressee(**to), **facts)
