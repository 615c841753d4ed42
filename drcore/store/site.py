"""Facts about the whole site: its rules and model, its services, faults and nightly sweeps."""

import secrets
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

from sqlalchemy import Connection, delete, func, select, update

from drcore.errors import JobError
from drcore.settings.rules import Letterhead, Rules
from drcore.store import locks
from drcore.store.columns import records
from drcore.store.database import clock, insert_new
from drcore.store.tables import fact as facts
from drcore.store.tables import nightly, service

SILENT_AFTER = 45  # seconds without a heartbeat
_FAULT = "fault of "


@dataclass(frozen=True, kw_only=True)
class Service:
    process_id: str
    role: str
    device: str = ""
    model: str = ""
    fault: str = ""


def fact(connection: Connection, name: str) -> str:
    return connection.scalar(select(facts.c.value).where(facts.c.name == name)) or ""


def first_fact(connection: Connection, name: str, value: str) -> str:
    """Sets it only if nobody has, and returns whichever holds."""
    connection.execute(insert_new(connection, facts), {"name": name, "value": value})
    return fact(connection, name)


def set_fact(connection: Connection, name: str, value: str) -> None:
    if first_fact(connection, name, value) != value:
        connection.execute(update(facts).where(facts.c.name == name).values(value=value))


def lock_fact(connection: Connection, name: str) -> str:
    """Returns it, and keeps others from changing it until the transaction ends."""
    first_fact(connection, name, "")
    rows = select(facts.c.value).where(facts.c.name == name).with_for_update()
    return str(connection.scalar(rows))


def renew_id(connection: Connection) -> None:
    set_fact(connection, "site id", secrets.token_hex(16))


def set_fault(connection: Connection, subject: str, fault: str) -> None:
    """An empty fault ends the alarm."""
    set_fact(connection, _FAULT + subject, fault)


def fault(connection: Connection, subject: str) -> str:
    return fact(connection, _FAULT + subject)


def faults(connection: Connection) -> dict[str, str]:
    """By subject."""
    rows = select(facts).where(facts.c.name.startswith(_FAULT), facts.c.value != "")
    found = connection.execute(rows.order_by(facts.c.name))
    return {name.removeprefix(_FAULT): value for name, value in found}


def stored_rules(connection: Connection) -> Rules | None:
    return _parsed(text) if (text := fact(connection, "rules")) else None


def rules(connection: Connection) -> Rules:
    if found := stored_rules(connection):
        return found
    raise JobError(
        "The database does not hold the site's clinics and urgency rules yet. Run `drscreen run` "
        "or `drscreen watch` in the site's own home folder, with its clinics in the settings. "
        "If that folder is lost, `drscreen site adopt` makes this one the site's."
    )


def letterhead(connection: Connection) -> Letterhead:
    return (stored_rules(connection) or Rules()).reports


def set_rules(connection: Connection, new: Rules) -> None:
    set_fact(connection, "rules", new.model_dump_json())


def is_routed(connection: Connection) -> bool:
    """Whether every visit's clinic follows from the rules as they are now."""
    found = stored_rules(connection)
    return bool(found and fact(connection, "routing") == found.routing_version)


def mark_routed(connection: Connection, by: Rules) -> None:
    set_fact(connection, "routing", by.routing_version)


def beat(connection: Connection, about: Service) -> None:
    row = vars(about) | {"seen_at": clock(connection)}
    connection.execute(insert_new(connection, service).values(row))
    connection.execute(update(service).where(service.c.process_id == about.process_id).values(row))


def leave(connection: Connection, process_id: str) -> None:
    long_gone = func.abs(service.c.seen_at - clock(connection)) > 86400
    connection.execute(delete(service).where((service.c.process_id == process_id) | long_gone))


def live(connection: Connection, role: str) -> list[Service]:
    recent = func.abs(service.c.seen_at - clock(connection)) < SILENT_AFTER
    rows = select(*service.c["process_id", "role", "device", "model", "fault"])
    rows = rows.where(service.c.role == role, recent).order_by(service.c.process_id)
    return list(records(Service, connection.execute(rows)))


def claim_night(connection: Connection, day: date, process_id: str) -> bool:
    """For one watcher, once. It passes to another only if that one dies part-way."""
    locks.take(connection, ["nightly sweep"])
    # Nights that have not come were recorded while the clock was wrong.
    connection.execute(delete(nightly).where(nightly.c.day > day + timedelta(days=1)))
    latest = connection.execute(select(nightly).order_by(nightly.c.day.desc()).limit(1)).first()
    if latest and latest.day >= day:
        watchers = {each.process_id for each in live(connection, "watcher")} - {process_id}
        if latest.day > day or latest.finished or latest.process_id in watchers:
            return False
    connection.execute(insert_new(connection, nightly), {"day": day, "process_id": process_id})
    connection.execute(update(nightly).where(nightly.c.day == day).values(process_id=process_id))
    return True


def finish_night(connection: Connection, day: date) -> None:
    connection.execute(update(nightly).where(nightly.c.day == day).values(finished=True))


def last_night(connection: Connection, today: date) -> date | None:
    rows = select(func.max(nightly.c.day)).where(nightly.c.finished, nightly.c.day <= today)
    day: date | None = connection.scalar(rows)
    return day


@lru_cache(1)
def _parsed(text: str) -> Rules:
    return Rules.model_validate_json(text)
