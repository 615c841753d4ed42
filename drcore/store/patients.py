"""Patients. Whatever changes a patient's visits or referrals holds the lock on their row."""

from collections.abc import Collection, Iterator

from sqlalchemy import Connection, bindparam, func, insert, select

from drcore.clinical.identity import plain_id
from drcore.clinical.visit import Patient
from drcore.store.columns import records
from drcore.store.database import insert_new
from drcore.store.tables import patient

PATIENT_ID = func.coalesce(patient.c.patient_id, "").label("patient_id")
_PATIENTS = select(*patient.c["id", "issuer", "patient_id"])
_NAMED = _PATIENTS.where(patient.c.patient_id.in_(bindparam("ids", expanding=True)))
_LOCK = select(patient.c.id).where(patient.c.id.in_(bindparam("ids", expanding=True)))
_LOCK_IN_ORDER = _LOCK.order_by(patient.c.id).with_for_update(key_share=True)
_LOCK_FREE = _LOCK.with_for_update(key_share=True, skip_locked=True)
_NEW = insert(patient).returning(patient.c.id)


def with_id(connection: Connection, *patient_ids: str) -> Iterator[Patient]:
    """From every issuer."""
    return records(Patient, connection.execute(_NAMED, {"ids": patient_ids}))


def register(
    connection: Connection, wanted: Collection[tuple[str, str]]
) -> dict[tuple[str, str], Patient]:
    """The patient of each issuer and ID, added if they are new."""

    def known() -> dict[tuple[str, str], Patient]:
        found = with_id(connection, *(patient_id for _, patient_id in wanted))
        return {(each.issuer, each.patient_id): each for each in found}

    found = known() if wanted else {}
    if not (new := sorted(set(wanted) - found.keys())):
        return found
    rows = [{"issuer": by, "patient_id": each, "plain_id": plain_id(each)} for by, each in new]
    connection.execute(insert_new(connection, patient), rows)
    return known()


def add_unidentified(connection: Connection) -> Patient:
    return Patient(id=connection.execute(_NEW, {"patient_id": None}).scalar_one())


def lock(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(_LOCK_IN_ORDER, {"ids": list(ids)})


def lock_free(connection: Connection, ids: Collection[int]) -> set[int]:
    """Locks those that nobody else has, and returns them."""
    return set(connection.scalars(_LOCK_FREE, {"ids": list(ids)}))
