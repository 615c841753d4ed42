"""The outbox: one row for each mail to one recipient, and the visits that it tells of."""

import secrets
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from drcore.clinical.policy import Urgency
from drcore.errors import JobError
from drcore.store.columns import Row, now
from drcore.store.tables import decision, outbox, outbox_visit, visit


class Kind(StrEnum):
    REPORT = "report"
    CORRECTION = "correction"
    RETRACTION = "retraction"
    """For a recipient whose visit it no longer is, so it says nothing of where the visit went."""
    DIGEST = "digest"


class Delivery(StrEnum):
    WAITING = "waiting"
    SENDING = "sending"
    SENT = "sent"
    UNKNOWN = "unknown"
    """It may have arrived, so only a person sends it again."""
    FAILED = "failed"
    CANCELLED = "cancelled"
    """It was overtaken by a change before it left."""
    DISMISSED = "dismissed"
    """A person has told the clinic another way, so corrections still follow it."""


_TOLD = outbox_visit.join(outbox).join(
    decision,
    (decision.c.visit_id == outbox_visit.c.visit_id)
    & (decision.c.version == outbox_visit.c.version),
)
_WAITING = outbox.c.state == Delivery.WAITING


def add(connection: Connection, visits: Sequence[dict[str, Any]], **facts: Any) -> None:
    facts |= {"token": secrets.token_hex(16), "created_at": now(), "next_at": now()}
    mail_id = connection.execute(insert(outbox).returning(outbox.c.id), facts).scalar_one()
    connection.execute(insert(outbox_visit), [each | {"outbox_id": mail_id} for each in visits])


def told(connection: Connection, visit_id: int) -> Sequence[Row]:
    """What each recipient has been told of a visit, or is about to be, oldest first."""
    rows = select(outbox, outbox_visit.c.version, decision.c.report).select_from(_TOLD)
    rows = rows.where(outbox_visit.c.visit_id == visit_id)
    return connection.execute(rows.order_by(outbox.c.id).with_for_update(of=outbox)).all()


def has_mail(connection: Connection, visit_id: int) -> bool:
    """Sent, or on its way."""
    rows = select(outbox_visit.c.outbox_id).where(outbox_visit.c.visit_id == visit_id)
    return connection.scalar(rows.limit(1)) is not None


def contents(connection: Connection, mail_id: int) -> Sequence[Row]:
    rows = select(outbox_visit, decision.c.report).select_from(_TOLD).where(outbox.c.id == mail_id)
    return connection.execute(rows.order_by(outbox_visit.c.visit_id)).all()


def leave_out(
    connection: Connection, visit_ids: Collection[int], mail_id: int | None = None
) -> None:
    """Takes visits out of one mail, or of all. An unsent mail that is left empty is cancelled."""
    rows = delete(outbox_visit).where(outbox_visit.c.visit_id.in_(visit_ids))
    if mail_id:
        rows = rows.where(outbox_visit.c.outbox_id == mail_id)
    mails = set(connection.scalars(rows.returning(outbox_visit.c.outbox_id)))
    empty = ~select(outbox_visit).where(outbox_visit.c.outbox_id == outbox.c.id).exists()
    unsent = outbox.c.state.in_([Delivery.WAITING, Delivery.FAILED])
    emptied = update(outbox).where(outbox.c.id.in_(mails), empty, unsent)
    connection.execute(emptied.values(state=Delivery.CANCELLED))


def waiting(connection: Connection, due_by: datetime | None) -> Sequence[int]:
    """The most urgent first, with digests last."""
    rows = select(outbox.c.id).where(_WAITING, *([outbox.c.next_at <= due_by] if due_by else []))
    changing = (
        select(visit.c.id)
        .select_from(visit.join(outbox_visit))
        .where(visit.c.stale_since.is_not(None))
    )
    rows = rows.where(~changing.where(outbox_visit.c.outbox_id == outbox.c.id).exists())
    order = (outbox.c.kind == Kind.DIGEST, outbox.c.urgency.desc(), outbox.c.id)
    return connection.scalars(rows.order_by(*order)).all()


def get(connection: Connection, mail_id: int) -> Row:
    if mail := connection.execute(select(outbox).where(outbox.c.id == mail_id)).first():
        return mail
    raise JobError(f"There is no mail {mail_id}; `drscreen mail list` numbers them.")


def move(connection: Connection, mail_id: int, starts: Collection[Delivery], **facts: Any) -> bool:
    """False if the mail was in another state, which is how two senders never both send it."""
    rows = update(outbox).where(outbox.c.id == mail_id, outbox.c.state.in_(starts))
    return connection.execute(rows.values(facts)).rowcount == 1


def in_state(connection: Connection, state: Delivery) -> Sequence[Row]:
    return connection.execute(select(outbox).where(outbox.c.state == state)).all()


def every_mail(connection: Connection) -> Iterator[Row]:
    rows = select(outbox).order_by(outbox.c.id)
    yield from connection.execute(rows.execution_options(yield_per=1000))


def counts(connection: Connection) -> dict[str, int]:
    rows = select(outbox.c.state, func.count()).group_by(outbox.c.state)
    found = dict(connection.execute(rows).all())
    return {state.value: found.get(state, 0) for state in Delivery}


def troubles(connection: Connection, waiting_since: datetime) -> list[int]:
    """How many were refused, how many urgent ones are in doubt, and how many are stuck."""
    conditions = (
        outbox.c.state == Delivery.FAILED,
        (outbox.c.state == Delivery.UNKNOWN) & (outbox.c.urgency >= Urgency.URGENT),
        _WAITING & (outbox.c.created_at < waiting_since),
    )
    return [
        connection.execute(select(func.count()).where(each)).scalar_one() for each in conditions
    ]


def is_outdated(connection: Connection, mail: Row) -> bool:
    """Whether sending it now would undo a later correction."""
    visits = select(outbox_visit.c.visit_id).where(outbox_visit.c.outbox_id == mail.id)
    later = (outbox.c.id > mail.id) & outbox.c.kind.in_([Kind.CORRECTION, Kind.RETRACTION])
    corrections = (
        select(outbox.c.id)
        .join(outbox_visit)
        .where(outbox_visit.c.visit_id.in_(visits), later, outbox.c.recipient == mail.recipient)
    )
    return not connection.scalar(visits) or connection.scalar(corrections) is not None
