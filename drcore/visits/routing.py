"""Which clinic a visit belongs to."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256

from drcore.settings import Settings
from drcore.settings.mail import Clinic
from drcore.store import site, visits
from drcore.store.columns import Row
from drcore.store.database import Database

_BATCH = 2000


def clinic_of(files: Sequence[Row], clinics: Sequence[Clinic]) -> str:
    """Empty unless exactly one clinic claims every file. A guess could leak a patient."""
    claims = [{each.name for each in clinics if _claims(each, file)} for file in files]
    named = set().union(*claims)
    return named.pop() if len(named) == 1 and all(claims) else ""


def _claims(clinic: Clinic, file: Row) -> bool:
    """Each kind of rule that the clinic has must hold."""
    folders = tuple(each.replace("\\", "/").strip("/").casefold() + "/" for each in clinic.folders)
    return (not folders or file.path.casefold().startswith(folders)) and all(
        not wanted or fact.casefold() in map(str.casefold, wanted)
        for wanted, fact in (
            (clinic.archives, file.archive),
            (clinic.institutions, file.header.institution),
            (clinic.stations, file.header.station),
        )
    )


def reroute(database: Database, settings: Settings) -> None:
    """After the clinics' settings change, earlier visits follow them."""
    rules = sha256(repr((settings.clinics, settings.mail.fallback_to)).encode()).hexdigest()
    with database.read() as connection:
        if site.fact(connection, "routing") == rules:
            return
    after = 0
    while True:
        with database.alone() as connection:
            if not (rows := visits.following(connection, after, _BATCH)):
                site.set_fact(connection, "routing", rules)
                return
            files = defaultdict(list)
            for file in visits.origins(connection, [row.id for row in rows]):
                files[file.visit_id].append(file)
            moved = []
            for row in rows:
                if (
                    files[row.id]
                    and (clinic := clinic_of(files[row.id], settings.clinics)) != row.clinic
                ):
                    visits.change(connection, row.id, clinic=clinic)
                    moved.append(row.id)
            visits.address_again(connection, [row.id for row in rows], moved)
        after = rows[-1].id
