"""Queries on visits and their decisions."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update

from drcore.clinical.reading import Signoff
from drcore.clinical.referral import PENDING, State
from drcore.clinical.report import Report
from drcore.store.columns import Row, now
from drcore.store.tables import (
    archive,
    decision,
    file,
    outbox,
    outbox_visit,
    photograph,
    result,
    signoff,
    visit,
)

LATEST = (decision.c.visit_id == visit.c.id) & (decision.c.version == visit.c.version)
REPORTS = select(visit, decision.c.report).join(decision, LATEST)
_other = file.alias()
_later = visit.alias()
_EVIDENCE = (
    select(*file.c["visit_id", "path", "identity", "digest", "result_id", "overwritten", "reason"])
    .add_columns(*file.c["header", "found_at"], archive.c.name.label("archive"))
    .add_columns(photograph.c.signed_urgency)
    .add_columns(*result.c["outcome", "model", "scores", "grade"])
    .add_columns(
        select(_other.c.id)
        .where(_other.c.digest == file.c.digest, _other.c.visit_id != file.c.visit_id)
        .exists()
        .label("shared")
    )
    .select_from(file.join(archive))
    .outerjoin(photograph, file.c.digest == photograph.c.digest)
    .outerjoin(result, file.c.result_id == result.c.id)
    .where(file.c.visit_id.in_(bindparam("ids", expanding=True)))
    .order_by(file.c.id)
)
_BIRTH_DATES = select(func.count(file.c.birth_date.distinct())).where(
    file.c.patient_id == bindparam("patient_id"),
    file.c.issuer == bindparam("issuer"),
    file.c.visit_id.is_not(None),
)
_LATER_VISIT = select(_later.c.id).where(
    _later.c.patient_id == bindparam("patient_id"),
    _later.c.issuer == bindparam("issuer"),
    _later.c.taken_on > bindparam("taken_on"),
    _later.c.taken_on <= _later.c.found_on,
    select(file.c.id).where(file.c.visit_id == _later.c.id).exists(),
)
_PICTURES = (
    select(result.c.id, photograph.c.preview, result.c.heatmap)
    .join(photograph)
    .where(result.c.id.in_(bindparam("ids", expanding=True)))
)
_UPDATE = update(visit).where(visit.c.id == bindparam("visit_id"))
_DECIDE = insert(decision)


def stale(
    connection: Connection, most: int, waits: tuple[datetime, datetime] | None
) -> Sequence[Row]:
    """Visits to decide, each with its latest report.

    `waits` holds back those that went stale after a moment: one for new visits, one for look-back.
    """
    since = visit.c.stale_since
    rows = select(visit, decision.c.report).outerjoin(decision, LATEST).where(since.is_not(None))
    if waits:
        alone = visit.c.patient_id == ""  # it has no other photographs to wait for
        rows = rows.where(alone | (~visit.c.look_back & (since <= waits[0])) | (since <= waits[1]))
    return connection.execute(rows.order_by(since).limit(most)).all()


def following(connection: Connection, after: int, most: int) -> Sequence[Row]:
    rows = select(visit.c.id, visit.c.clinic).where(visit.c.id > after).order_by(visit.c.id)
    return connection.execute(rows.limit(most)).all()


def origins(connection: Connection, ids: Collection[int]) -> Sequence[Row]:
    rows = select(*file.c["visit_id", "path", "header"], archive.c.name.label("archive"))
    return connection.execute(rows.join(archive).where(file.c.visit_id.in_(ids))).all()


def address_again(connection: Connection, ids: Collection[int], moved: Collection[int]) -> None:
    """Visits that were never told, whose mail has not arrived, or whose open referral moved."""
    mails = (
        select(outbox.c.id)
        .select_from(outbox.join(outbox_visit))
        .where(outbox_visit.c.visit_id == visit.c.id)
    )
    untold = ~mails.exists() | mails.where(outbox.c.state.in_(["waiting", "failed"])).exists()
    owed = untold | (visit.c.id.in_(moved) & visit.c.state.in_(PENDING))
    free = ~visit.c.held & visit.c.mail_due_at.is_(None) & visit.c.rescreened_from.is_(None)
    rows = update(visit).where(visit.c.id.in_(ids), visit.c.version > 0, free, owed)
    connection.execute(rows.values(mail_due_at=now()))


def latest_signoff(connection: Connection, visit_id: int) -> Signoff | None:
    rows = select(signoff.c.reading).where(signoff.c.visit_id == visit_id)
    reading: Signoff | None = connection.scalar(rows.order_by(signoff.c.id.desc()).limit(1))
    return reading


def add_signoff(connection: Connection, visit_id: int, reading: Signoff) -> None:
    connection.execute(insert(signoff), {"visit_id": visit_id, "reading": reading})


def note_signed(connection: Connection, digest: str, urgency: int) -> None:
    rows = update(photograph).where(photograph.c.digest == digest)
    connection.execute(rows.values(signed_urgency=urgency))


def evidence(connection: Connection, ids: Collection[int]) -> Sequence[Row]:
    return connection.execute(_EVIDENCE, {"ids": list(ids)}).all()


def birth_dates(connection: Connection, row: Row) -> int:
    """How many different ones this visit's patient has."""
    patient = {"patient_id": row.patient_id, "issuer": row.issuer}
    return connection.execute(_BIRTH_DATES, patient).scalar_one() if row.patient_id else 0


def is_superseded(connection: Connection, row: Row) -> bool:
    if not (row.held and row.patient_id and row.taken_on) or row.state == State.BOOKED:
        return False
    facts = {"patient_id": row.patient_id, "issuer": row.issuer, "taken_on": row.taken_on}
    return connection.scalar(_LATER_VISIT, facts) is not None


def pictures(connection: Connection, report: Report) -> dict[int, tuple[bytes, bytes]]:
    """The preview and heatmap grid of each result in the report."""
    ids = [exhibit.result_id for exhibit in report.exhibits if exhibit.grade is not None]
    rows = connection.execute(_PICTURES, {"ids": ids})
    return {row.id: (row.preview, row.heatmap) for row in rows if row.preview}


def add_decision(connection: Connection, visit_id: int, version: int, report: Report) -> None:
    facts = {"visit_id": visit_id, "version": version, "decided_at": now(), "report": report}
    connection.execute(_DECIDE, facts)


def relabel(connection: Connection, visit_id: int, version: int, report: Report) -> None:
    """The one change that a decision allows: the names of its files."""
    rows = update(decision).where(decision.c.visit_id == visit_id, decision.c.version == version)
    connection.execute(rows.values(report=report))


def change(connection: Connection, visit_id: int, **facts: Any) -> None:
    connection.execute(_UPDATE, {"visit_id": visit_id} | facts)
