"""The audit trail. The database refuses to change a row, so none may hold patient data."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, insert, select

from drcore.store.columns import now, records
from drcore.store.tables import audit, patient, visit

_ENTRIES = select(*audit.c["at", "actor", "action", "reference", "detail"])
_INSERT = insert(audit)


@dataclass(frozen=True, kw_only=True)
class Entry:
    at: datetime
    actor: str
    action: str
    reference: str
    detail: str


def record(
    connection: Connection, actor: str, action: str, reference: str = "", detail: str = ""
) -> None:
    facts = {"actor": actor, "action": action, "reference": reference, "detail": detail}
    connection.execute(_INSERT, facts | {"at": now()})


def trail(connection: Connection, whose: tuple[str, str] | None) -> Iterator[Entry]:
    rows = _ENTRIES.order_by(audit.c.id)
    if whose:
        theirs = select(visit.c.reference).join(patient)
        theirs = theirs.where(patient.c.issuer == whose[0], patient.c.patient_id == whose[1])
        rows = rows.where(audit.c.reference.in_(theirs))
    return records(Entry, connection.execute(rows.execution_options(yield_per=1000)))


def changes_to(connection: Connection, reference: str) -> list[Entry]:
    rows = _ENTRIES.where(audit.c.reference == reference, ~audit.c.action.startswith("viewed"))
    return list(records(Entry, connection.execute(rows.order_by(audit.c.id.desc()).limit(50))))
