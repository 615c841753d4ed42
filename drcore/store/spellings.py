"""Patients whose IDs differ only in spaces, hyphens or letter case."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, select

from drcore.clinical.identity import Identity, plain_id
from drcore.store import visits
from drcore.store.tables import file, patient

_own, _alike, _theirs = patient.alias(), patient.alias(), file.alias()
ID_SHARED = (
    select(_own.c.id)
    .join(_alike, (_alike.c.plain_id == _own.c.plain_id) & (_alike.c.issuer == _own.c.issuer))
    .join(
        _theirs, (_theirs.c.patient_id == _alike.c.patient_id) & (_theirs.c.issuer == _own.c.issuer)
    )
    .where(_own.c.patient_id == file.c.patient_id, _own.c.issuer == file.c.issuer)
    .where(_alike.c.id != _own.c.id, _theirs.c.visit_id.is_not(None))
).exists()
"""The file's ID is also another patient's, and that patient has a visit."""

_NAMED = (file.c.patient_id == patient.c.patient_id) & (file.c.issuer == patient.c.issuer)


def varied(connection: Connection, typed: Collection[str]) -> set[str]:
    """The plain IDs that have more than one spelling, among the patients' and these."""
    plain = {plain_id(each) for each in typed}
    stored = connection.scalars(select(patient.c.patient_id).where(patient.c.plain_id.in_(plain)))
    spellings = defaultdict(set)
    for each in (*typed, *stored):
        spellings[plain_id(each)].add(each)
    return {key for key, found in spellings.items() if len(found) > 1}


def identities(connection: Connection, plain: Collection[str]) -> list[Identity]:
    """What the files of those patients say of them, the earliest first."""
    rows = select(file.c.identity).join(patient, _NAMED).where(patient.c.plain_id.in_(plain))
    return list(connection.scalars(rows.order_by(file.c.id)))


def mark_stale(connection: Connection, plain: Collection[str]) -> None:
    """Every visit of those patients."""
    rows = select(file.c.visit_id).join(patient, _NAMED).where(patient.c.plain_id.in_(plain))
    visits.mark_stale(connection, set(connection.scalars(rows)) - {None})
