"""Visits, their decisions and their readings."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, insert, select, update

from drcore.clinical.dates import Backlog
from drcore.clinical.policy import Urgency
from drcore.clinical.reading import Reading, in_force
from drcore.clinical.report import Report
from drcore.clinical.visit import Patient, Visit
from drcore.store.columns import now
from drcore.store.patients import PATIENT_ID
from drcore.store.tables import Regroup, decision, file, patient, photograph, reading, visit

_REFERENCE_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that is misread on paper
_STORED = tuple(each.name for each in fields(Visit) if each.name not in ("patient", "decision"))

LATEST = (decision.c.visit_id == visit.c.id) & (decision.c.version == visit.c.version)
DECIDED = visit.c.urgency.is_not(None)
VISITS = (
    select(*visit.c[_STORED], decision.c.report, patient.c.id, patient.c.issuer, PATIENT_ID)
    .select_from(visit.join(patient))
    .outerjoin(decision, LATEST)
)
REGROUPING = (
    select(file.c.id).where(file.c.visit_id == visit.c.id, file.c.regroup == Regroup.CHANGED)
).exists()
"""One of its files has changed, and may be about to leave it."""

_OF_PATIENTS = visit.c.patient.in_(bindparam("ids", expanding=True))
_LOCK = select(visit.c.id).where(_OF_PATIENTS).order_by(visit.c.id).with_for_update(key_share=True)
_THEIRS = VISITS.where(_OF_PATIENTS).order_by(visit.c.id)
_NEW = insert(visit).returning(visit.c.id)
_SAVE = update(visit).where(visit.c.id == bindparam("visit_id"))
_READINGS = (
    select(reading.c.visit_id, reading.c.document)
    .where(reading.c.visit_id.in_(bindparam("ids", expanding=True)))
    .order_by(reading.c.id)
)


def load(
    connection: Connection, rows: Select[*tuple[Any, ...]], **values: object
) -> Iterator[Visit]:
    """For `VISITS`, narrowed."""
    for *stored, report, key, issuer, patient_id in connection.execute(rows, values):
        yield Visit(
            **dict(zip(_STORED, stored, strict=True)),
            decision=report,
            patient=Patient(id=key, issuer=issuer, patient_id=patient_id),
        )


def locked(connection: Connection, ids: Select[int], *, skip_busy: bool = False) -> list[Visit]:
    # In two steps: PostgreSQL drops a joined row that changed while it waited for the lock.
    held = connection.scalars(ids.with_for_update(key_share=True, skip_locked=skip_busy)).all()
    rows = VISITS.where(visit.c.id.in_(held)).order_by(visit.c.id)
    return list(load(connection, rows)) if held else []


def of_patients(connection: Connection, ids: Collection[int]) -> list[Visit]:
    """All their visits, locked, so that they can be saved."""
    if not connection.execute(_LOCK, {"ids": list(ids)}).all():
        return []
    return list(load(connection, _THEIRS, ids=list(ids)))


def patients_of(connection: Connection, references: Collection[str]) -> set[int]:
    return set(connection.scalars(select(visit.c.patient).where(visit.c.reference.in_(references))))


def any_has_clinic(connection: Connection) -> bool:
    return connection.scalar(select(visit.c.id).where(visit.c.clinic != "").limit(1)) is not None


def some_references(connection: Connection, most: int) -> Sequence[str]:
    """Of decided visits from all over the years, because references are random."""
    rows = select(visit.c.reference).where(visit.c.version > 0).order_by(visit.c.reference)
    return connection.scalars(rows.limit(most)).all()


def lock_stale_patients(
    connection: Connection, most: int, waits: tuple[datetime, datetime] | None
) -> set[int]:
    """Patients with a visit to decide, passing over any that another process has.

    `waits` holds back visits that went stale after a moment: one for new ones, one for backlog.
    """
    since = visit.c.stale_since
    rows = (
        select(patient.c.id).select_from(visit.join(patient)).where(since.is_not(None), ~REGROUPING)
    )
    if waits:
        alone = patient.c.patient_id.is_(None)  # it has no other photographs to wait for
        new = (visit.c.backlog == Backlog.NO) & (since <= waits[0])
        rows = rows.where(alone | new | has_come(since, waits[1], now()))
    rows = rows.order_by(since).limit(most)
    free = rows.with_for_update(of=patient, key_share=True, skip_locked=True)
    return set(connection.scalars(free))


def has_come(moment: ColumnElement[Any], by: datetime, furthest: datetime) -> ColumnElement[bool]:
    """A moment past the furthest that it can be was set while the clock was wrong."""
    return (moment <= by) | (moment > furthest)


def open_visit(
    connection: Connection,
    whose: Patient,
    key: str | None,
    taken_on: date | None,
    found_on: date,
    backlog: Backlog,
) -> Visit:
    reference = "".join(secrets.choice(_REFERENCE_LETTERS) for _ in range(12))
    facts: dict[str, Any] = {
        "reference": reference,
        "key": key,
        "taken_on": taken_on,
        "found_on": found_on,
        "backlog": backlog,
        "stale_since": now(),
    }
    row = facts | {"patient": whose.id, "held": backlog.held}
    return Visit(id=connection.execute(_NEW, row).scalar_one(), patient=whose, **facts)


def save(connection: Connection, changed: Collection[Visit]) -> None:
    """Only for visits that were loaded under their lock."""
    if changed:
        connection.execute(_SAVE, [_row(each) for each in changed])


def mark_stale(connection: Connection, ids: Collection[int]) -> None:
    since = func.coalesce(visit.c.stale_since, bindparam("at", now(), visit.c.stale_since.type))
    connection.execute(update(visit).where(visit.c.id.in_(ids)).values(stale_since=since))


def add_decisions(connection: Connection, decided: Collection[Visit]) -> None:
    if decided:
        rows = [
            {
                "visit_id": each.id,
                "version": each.version,
                "report": each.report,
                "decided_at": now(),
            }
            for each in decided
        ]
        connection.execute(insert(decision), rows)


def relabel(connection: Connection, visit_id: int, version: int, report: Report) -> None:
    """The only changes that a decision allows: its files' names, and an erased photograph."""
    rows = update(decision).where(decision.c.visit_id == visit_id, decision.c.version == version)
    connection.execute(rows.values(report=report))


def every_reading(connection: Connection, ids: Collection[int]) -> dict[int, list[Reading]]:
    """Each visit's, oldest first, with the withdrawn ones and their withdrawals."""
    found = defaultdict(list)
    for visit_id, document in connection.execute(_READINGS, {"ids": list(ids)}) if ids else ():
        found[visit_id].append(document)
    return dict(found)


def readings(connection: Connection, ids: Collection[int]) -> dict[int, list[Reading]]:
    """Those in force, for each visit that has any."""
    found = {key: in_force(every) for key, every in every_reading(connection, ids).items()}
    return {key: each for key, each in found.items() if each}


def add_readings(connection: Connection, visit_id: int, signed: Sequence[Reading]) -> None:
    connection.execute(
        insert(reading), [{"visit_id": visit_id, "document": each} for each in signed]
    )


def note_signed(connection: Connection, digest: str, urgency: Urgency | None) -> None:
    """A photograph keeps its signed urgency, should it move to another visit."""
    rows = update(photograph).where(photograph.c.digest == digest)
    connection.execute(rows.values(signed_urgency=urgency))


def _row(record: Visit) -> dict[str, object]:
    report = record.decision
    current = report if report and not report.withdrawn else None
    return {name: getattr(record, name) for name in _STORED if name not in ("id", "reference")} | {
        "visit_id": record.id,
        "patient": record.patient.id,
        "held": record.held,
        "urgency": record.urgency,
        "grade": current and current.grade,
        "due_on": current and current.due_on,
        "needs_review": bool(current and current.assessment.reasons and not current.signed),
        "signed": bool(report and report.signed),
        "search": report.search_text if report else "",
    }
