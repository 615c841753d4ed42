"""Queries that put screened files into visits."""

import secrets
from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from drcore.clinical.grades import Outcome
from drcore.clinical.identity import Identity
from drcore.store.archives import PRESENT
from drcore.store.columns import Row, now
from drcore.store.tables import archive, file, photograph, result, visit

RULES_CHANGED = datetime(1970, 1, 2, tzinfo=UTC)
"""As `unplaced_since`, it says that only the naming rules are new, and not the file."""
_NOT_DUPLICATE = file.c.outcome.in_([each for each in Outcome if each is not Outcome.DUPLICATE])
_REFERENCE_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that is misread on paper
_FILES = (
    select(file, photograph.c.reassignment, result.c.outcome.label("found"))
    .add_columns(result.c.reason.label("found_reason"), result.c.grade)
    .outerjoin(photograph, file.c.digest == photograph.c.digest)
    .outerjoin(result, file.c.result_id == result.c.id)
)
_UPDATE = update(file).where(file.c.id == bindparam("file_id"))
_VISIT_BY_KEY = select(visit).where(visit.c.key == bindparam("key"))
_NEW_VISIT = insert(visit).returning(visit.c.id)


def unplaced(connection: Connection, archive_id: int, most: int) -> Sequence[Row]:
    """Newest first, so that an edited manifest holds up no new photograph."""
    rows = _FILES.where(file.c.archive_id == archive_id, file.c.unplaced_since.is_not(None))
    return connection.execute(
        rows.order_by(file.c.id.desc()).limit(most).with_for_update(of=file)
    ).all()


def rivals_of(connection: Connection, files: Sequence[Row]) -> list[Row]:
    """These files, and the others with the same photographs that could count in their place.

    A known duplicate can count only once the file that beat it changes. There may be thousands.
    So may there be other patients with the same picture, as with a camera's placeholder. Two of
    those are enough to show whether it is shared, and nothing else about them can change.
    """
    digests = {each.digest for each in files} - {None}
    beat_others = {
        each.digest for each in files if each.identity and each.outcome != Outcome.DUPLICATE
    }
    rows = _FILES.where(file.c.digest.is_not(None), file.c.identity.is_not(None))
    these = file.c.id.in_([each.id for each in files])
    patients = connection.scalars(select(file.c.patient_id).where(these)).all()
    aside = PRESENT & file.c.visit_id.is_not(None) & file.c.patient_id.not_in({"", *patients})
    nth = func.row_number().over(partition_by=(file.c.digest, aside), order_by=file.c.id)
    counting = select(file.c.id, aside.label("aside"), nth.label("nth"))
    ranked = counting.where(file.c.digest.in_(digests), _NOT_DUPLICATE).subquery()
    found = {
        row.id: row
        for wanted in (
            these,
            file.c.id.in_(select(ranked.c.id).where(~ranked.c.aside | (ranked.c.nth <= 2))),
            file.c.digest.in_(beat_others - {None}),
        )
        for row in connection.execute(rows.where(wanted))
    }
    return [found[key] for key in sorted(found)]


def still_held(connection: Connection, digests: Collection[str]) -> set[str]:
    return set(connection.scalars(select(file.c.digest).where(file.c.digest.in_(digests), PRESENT)))


def predecessors(connection: Connection, keys: Collection[bytes]) -> Sequence[Row]:
    """What was at these paths before."""
    rows = _FILES.where(file.c.key.in_(keys), file.c.replaced_at.is_not(None))
    return connection.execute(rows.order_by(file.c.id)).all()


def change(connection: Connection, file_id: int, **facts: Any) -> None:
    connection.execute(_UPDATE, {"file_id": file_id} | facts)


def set_identity(connection: Connection, file_id: int, identity: Identity) -> None:
    patient = {name: getattr(identity, name) for name in ("issuer", "patient_id", "birth_date")}
    change(connection, file_id, identity=identity, unplaced_since=None, **patient)


def forget(connection: Connection, file_id: int) -> None:
    connection.execute(delete(file).where(file.c.id == file_id))


def use_naming(connection: Connection, archive_id: int, version: str) -> None:
    """When an archive's rules have changed, all its screened files are identified again."""
    outdated = update(archive).where(archive.c.id == archive_id, archive.c.naming != version)
    if connection.execute(outdated.values(naming=version)).rowcount:
        rows = update(file).where(file.c.archive_id == archive_id, file.c.header.is_not(None))
        connection.execute(
            rows.where(file.c.unplaced_since.is_(None)).values(unplaced_since=RULES_CHANGED)
        )


def visit_with_key(connection: Connection, key: str) -> Row | None:
    return connection.execute(_VISIT_BY_KEY, {"key": key}).first()


def open_visit(
    connection: Connection, key: str | None, identity: Identity, found_on: date, *, look_back: bool
) -> int:
    facts = {
        "reference": "".join(secrets.choice(_REFERENCE_LETTERS) for _ in range(12)),
        "key": key,
        "issuer": identity.issuer if key else "",
        "patient_id": identity.patient_id,
        "taken_on": identity.taken_on,
        "found_on": found_on,
        "look_back": look_back,
        "held": look_back,
    }
    visit_id: int = connection.execute(_NEW_VISIT, facts).scalar_one()
    return visit_id


def visits_of(connection: Connection, files: Sequence[Row]) -> Sequence[Row]:
    ids = {each.visit_id for each in files} - {None}
    return connection.execute(select(visit).where(visit.c.id.in_(ids))).all() if ids else []


def mark_stale(connection: Connection, ids: Collection[int]) -> None:
    """With the same patients' other visits, which a birth date or a later visit bears on."""
    named = select(visit.c.patient_id).where(visit.c.id.in_(ids), visit.c.patient_id != "")
    for rows in (visit.c.id.in_(ids), visit.c.patient_id.in_(named)):
        since = func.coalesce(visit.c.stale_since, bindparam("at", now(), visit.c.stale_since.type))
        connection.execute(update(visit).where(rows).values(stale_since=since))
