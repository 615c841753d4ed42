"""Which clinic a visit belongs to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from drcore.clinical.referral import PENDING
from drcore.clinical.visit import Evidence
from drcore.settings.mail import Clinic
from drcore.settings.rules import Rules
from drcore.store import evidence, site, unsent, visits
from drcore.store.columns import now
from drcore.store.database import Database

_BATCH = 500


def clinic_of(files: Sequence[Evidence], clinics: Sequence[Clinic]) -> str:
    """Empty unless exactly one clinic claims every file. A guess could leak a patient."""
    claims = [{each.name for each in clinics if _claims(each, file)} for file in files]
    named = set().union(*claims)
    return named.pop() if len(named) == 1 and all(claims) else ""


def reroute(database: Database) -> None:
    """After the clinics' rules change, earlier visits follow them."""
    with database.read() as connection:
        if site.is_routed(connection):
            return
        rules = site.rules(connection)
    last = 0
    while last := database.retrying(partial(_reroute, rules, last)):
        pass


def _claims(clinic: Clinic, file: Evidence) -> bool:
    """Each kind of rule that the clinic has must hold."""
    folders = tuple(each.replace("\\", "/").strip("/").casefold() + "/" for each in clinic.folders)
    return (not folders or file.photograph.path.casefold().startswith(folders)) and all(
        not wanted or fact.casefold() in map(str.casefold, wanted)
        for wanted, fact in (
            (clinic.archives, file.archive),
            (clinic.institutions, file.header.institution),
            (clinic.stations, file.header.station),
        )
    )


def _reroute(rules: Rules, after: int, connection: Connection) -> int:
    """Does a batch, and returns its last visit's id, or 0 when there are no more."""
    if not (batch := unsent.following(connection, after, _BATCH)):
        site.mark_routed(connection, rules)
        return 0
    ids = [visit.id for visit in batch]
    files = evidence.of_visits(connection, ids)
    told = unsent.mailed(connection, ids)
    changed = []
    for visit in batch:
        clinic = clinic_of(files[visit.id], rules.clinics) if visit.id in files else visit.clinic
        # Those that were never told, whose mail has not arrived, or whose live referral moved.
        owed = visit.id not in told or (clinic != visit.clinic and visit.state in PENDING)
        free = visit.decision and not visit.held and visit.rescreened_from is None
        deliver_at = visit.deliver_at or (now() if owed and free else None)
        if (clinic, deliver_at) != (visit.clinic, visit.deliver_at):
            changed.append(replace(visit, clinic=clinic, deliver_at=deliver_at))
    visits.save(connection, changed)
    return ids[-1]
