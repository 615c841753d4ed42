"""The audit trail. The database refuses to change a row, so none may hold patient data."""

from collections.abc import Iterator

from sqlalchemy import Connection, insert, select

from drcore.store.columns import Row, now
from drcore.store.tables import audit, visit

_INSERT = insert(audit)


def record(
    connection: Connection, actor: str, action: str, reference: str = "", detail: str = ""
) -> None:
    facts = {"actor": actor, "action": action, "reference": reference, "detail": detail}
    connection.execute(_INSERT, facts | {"at": now()})


def trail(connection: Connection, patient: tuple[str, str] | None) -> Iterator[Row]:
    rows = select(audit).order_by(audit.c.id)
    if patient:
        theirs = (visit.c.issuer == patient[0]) & (visit.c.patient_id == patient[1])
        rows = rows.where(audit.c.reference.in_(select(visit.c.reference).where(theirs)))
    yield from connection.execute(rows.execution_options(yield_per=1000))


def changes_to(connection: Connection, reference: str) -> list[Row]:
    rows = select(audit).where(audit.c.reference == reference, ~audit.c.action.startswith("viewed"))
    return list(connection.execute(rows.order_by(audit.c.id.desc()).limit(50)))
