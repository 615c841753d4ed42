"""Referrals. Events are only ever added."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import fields, replace

from sqlalchemy import Connection, bindparam, insert, select

from drcore.clinical.referral import Event, Referral
from drcore.clinical.visit import Patient
from drcore.store.tables import referral, referral_event

_FIELDS = tuple(each.name for each in fields(Event))
_EVENTS = (
    select(referral.c.patient, referral.c.id, *referral_event.c[_FIELDS])
    .join(referral_event)
    .where(referral.c.patient.in_(bindparam("ids", expanding=True)))
    .order_by(referral_event.c.id)
)
_NEW = insert(referral).returning(referral.c.id)
_ADD = insert(referral_event)


def of_patients(connection: Connection, owners: Collection[Patient]) -> dict[int, Referral]:
    """By id."""
    events = defaultdict(list)
    for patient, key, *values in connection.execute(_EVENTS, {"ids": [each.id for each in owners]}):
        events[key, patient].append(Event(**dict(zip(_FIELDS, values, strict=True))))
    return {
        key: Referral(id=key, patient=patient, events=tuple(each))
        for (key, patient), each in events.items()
    }


def open_for(connection: Connection, patient: Patient, events: Sequence[Event]) -> Referral:
    key = connection.execute(_NEW, {"patient": patient.id}).scalar_one()
    return add(connection, Referral(id=key, patient=patient.id, events=()), *events)


def add(connection: Connection, to: Referral, *events: Event) -> Referral:
    connection.execute(_ADD, [vars(event) | {"referral_id": to.id} for event in events])
    return replace(to, events=(*to.events, *events))
