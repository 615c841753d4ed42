"""Facts about the whole site: its model, its services, its faults and its nightly sweeps."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection, delete, func, select, update

from drcore.store.columns import Row
from drcore.store.database import clock, insert_new
from drcore.store.tables import fact as facts
from drcore.store.tables import nightly, service

SILENT_AFTER = 45  # seconds without a heartbeat
_FAULT = "fault of "


def fact(connection: Connection, name: str) -> str:
    return connection.scalar(select(facts.c.value).where(facts.c.name == name)) or ""


def first_fact(connection: Connection, name: str, value: str) -> str:
    """Sets it only if nobody has, and returns whichever holds."""
    connection.execute(insert_new(connection, facts), {"name": name, "value": value})
    return fact(connection, name)


def set_fact(connection: Connection, name: str, value: str) -> None:
    if first_fact(connection, name, value) != value:
        connection.execute(update(facts).where(facts.c.name == name).values(value=value))


def set_fault(connection: Connection, subject: str, fault: str) -> None:
    """An empty fault ends the alarm."""
    set_fact(connection, _FAULT + subject, fault)


def fault(connection: Connection, subject: str) -> str:
    return fact(connection, _FAULT + subject)


def faults(connection: Connection) -> Sequence[str]:
    rows = select(facts.c.value).where(facts.c.name.startswith(_FAULT), facts.c.value != "")
    return connection.scalars(rows.order_by(facts.c.name)).all()


def beat(connection: Connection, holder: str, **about: str) -> None:
    now = clock(connection)
    connection.execute(insert_new(connection, service).values(holder=holder, seen_at=now, **about))
    connection.execute(
        update(service).where(service.c.holder == holder).values(seen_at=now, **about)
    )


def leave(connection: Connection, holder: str) -> None:
    long_gone = service.c.seen_at < clock(connection) - 86400
    connection.execute(delete(service).where((service.c.holder == holder) | long_gone))


def live(connection: Connection, role: str) -> Sequence[Row]:
    recent = service.c.seen_at > clock(connection) - SILENT_AFTER
    rows = select(service).where(service.c.role == role, recent).order_by(service.c.holder)
    return connection.execute(rows).all()


def claim_night(connection: Connection, day: date, holder: str) -> bool:
    """For one watcher, once. It passes to another only if its holder dies part-way."""
    latest = connection.execute(select(nightly).order_by(nightly.c.day.desc()).limit(1)).first()
    if latest and latest.day >= day:
        watchers = {each.holder for each in live(connection, "watcher")} - {holder}
        if latest.day > day or latest.finished or latest.holder in watchers:
            return False
    connection.execute(insert_new(connection, nightly), {"day": day, "holder": holder})
    _change_night(connection, day, holder=holder)
    return True


def finish_night(connection: Connection, day: date) -> None:
    _change_night(connection, day, finished=True)


def last_night(connection: Connection) -> date | None:
    day: date | None = connection.scalar(select(func.max(nightly.c.day)).where(nightly.c.finished))
    return day


def _change_night(connection: Connection, day: date, **changes: Any) -> None:
    connection.execute(update(nightly).where(nightly.c.day == day).values(changes))
