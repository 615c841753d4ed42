"""Screened files, as grouping reads and writes them."""

from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, update

from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Header, Identity
from drcore.store import visits
from drcore.store.archives import CURRENT, PRESENT
from drcore.store.columns import records
from drcore.store.evidence import STUDY_SHARED
from drcore.store.tables import Regroup, archive, file, photograph, result, visit

_VISITS_A_STUDY = 50  # a camera may give all its photographs one study UID


@dataclass(frozen=True, kw_only=True)
class File:
    id: int
    archive_id: int
    key: bytes
    """The same for every file that has been at its path."""
    path: str
    frame: int | None
    reread: bool
    """An upgrade has had it read again."""
    found_at: datetime
    first_sweep: bool
    present: bool
    header: Header
    colour: bool
    """It was refused, although it may be a colour photograph of an eye."""
    digest: str | None
    screened_as: Outcome | None
    """Its photograph's outcome, with the reason and grade. The file's own may be `duplicate`."""
    screened_reason: str | None
    grade: Grade | None
    reassignment: Identity | None

    regroup: Regroup | None
    identity: Identity | None
    outcome: Outcome
    reason: str
    visit_id: int | None
    patient: int | None
    """Of that visit."""
    overwritten: bool

    @property
    def who(self) -> Identity:
        return self.identity or Identity()

    @property
    def study(self) -> str | None:
        """None once a person has said whose it is, since it then says nothing of the others."""
        return (
            None if self.reassignment and self.reassignment.patient else self.header.study or None
        )


_FILES = (
    select(*file.c["id", "archive_id", "key", "path", "found_at", "first_sweep", "header"])
    .add_columns(*file.c["digest", "regroup", "identity", "outcome", "reason", "visit_id"])
    .add_columns(file.c.overwritten, PRESENT.label("present"), visit.c.patient, result.c.grade)
    .add_columns(result.c.outcome.label("screened_as"), result.c.reason.label("screened_reason"))
    .add_columns(*file.c["frame", "reread", "colour"], photograph.c.reassignment)
    .select_from(file)
    .outerjoin(photograph, file.c.digest == photograph.c.digest)
    .outerjoin(result, file.c.result_id == result.c.id)
    .outerjoin(visit, file.c.visit_id == visit.c.id)
)
_UPDATE = update(file).where(file.c.id == bindparam("file_id"))
_SETTLE = _UPDATE.values(reread=file.c.reread & file.c.due_at.is_not(None))
_UNGROUPED = file.c.regroup.is_not(None)
_NOT_DUPLICATE = file.c.outcome.in_([each for each in Outcome if each is not Outcome.DUPLICATE])


def any_ungrouped(connection: Connection, archive_id: int) -> bool:
    rows = select(file.c.id).where(file.c.archive_id == archive_id, _UNGROUPED)
    return connection.scalar(rows.limit(1)) is not None


def take_ungrouped(connection: Connection, archive_id: int, most: int) -> list[File]:
    """Newest first, so that an edited manifest holds up no new photograph.

    A visit's files come together, so that it can move whole, and so do a file's frames.
    """
    mine = select(*file.c["id", "visit_id", "key", "frame"])
    mine = mine.where(file.c.archive_id == archive_id, _UNGROUPED)
    mine = mine.with_for_update(key_share=True, skip_locked=True)
    taken = connection.execute(mine.order_by(file.c.id.desc()).limit(most)).all()
    if keys := {each.key for each in taken if each.frame}:
        taken = [*taken, *connection.execute(mine.where(file.c.key.in_(keys), CURRENT))]
    if ids := {each.visit_id for each in taken} - {None}:
        taken = [*taken, *connection.execute(mine.where(file.c.visit_id.in_(ids)))]
    return files_where(connection, file.c.id.in_({each.id for each in taken})) if taken else []


def rivals_of(connection: Connection, files: Collection[File], patient_ids: Set[str]) -> list[File]:
    """The other files with the same photographs that could count in their place.

    The files are as they were stored, and `patient_ids` are those that they name now.
    A known duplicate can count only once the file that beat it changes. There may be thousands.
    So may there be other patients with the same picture, as with a camera's placeholder. Two of
    those are enough to show whether it is shared, and nothing else about them can change.
    """
    digests = {each.digest for each in files} - {None}
    beat_others = {
        each.digest for each in files if each.identity and each.outcome is not Outcome.DUPLICATE
    } - {None}
    others = file.c.id.not_in([each.id for each in files]) & file.c.identity.is_not(None)
    aside = PRESENT & file.c.visit_id.is_not(None) & file.c.patient_id.not_in({"", *patient_ids})
    nth = func.row_number().over(partition_by=(file.c.digest, aside), order_by=file.c.id)
    counting = select(file.c.id, aside.label("aside"), nth.label("nth"))
    ranked = counting.where(file.c.digest.in_(digests), _NOT_DUPLICATE, others).subquery()
    ids = {
        *connection.scalars(select(ranked.c.id).where(~ranked.c.aside | (ranked.c.nth <= 2))),
        *connection.scalars(select(file.c.id).where(file.c.digest.in_(beat_others), others)),
    }
    return files_where(connection, file.c.id.in_(ids)) if ids else []


def predecessors(connection: Connection, files: Collection[File]) -> list[File]:
    """What was at their paths before, and is nowhere in an archive now."""
    before = file.c.key.in_([each.key for each in files]) & file.c.replaced_at.is_not(None)
    if not (found := files_where(connection, before)):
        return []
    held = select(file.c.digest).where(file.c.digest.in_({each.digest for each in found}), PRESENT)
    still_there = set(connection.scalars(held))
    return [each for each in found if each.digest not in still_there]


def save_identities(connection: Connection, files: Collection[File]) -> None:
    """Their place is then settled."""
    rows = [
        _place(each)
        | {name: getattr(each.who, name) for name in ("issuer", "patient_id", "birth_date")}
        | {"identity": each.identity, "study": each.study, "regroup": None}
        for each in files
    ]
    if rows:
        connection.execute(_SETTLE, rows)


def save_places(connection: Connection, files: Collection[File]) -> None:
    if files:
        connection.execute(_UPDATE, [_place(each) for each in files])


def forget(connection: Connection, ids: Collection[int]) -> None:
    if ids:
        connection.execute(delete(file).where(file.c.id.in_(ids)))


def use_naming(connection: Connection, archive_id: int, version: str) -> None:
    """When an archive's rules have changed, all its screened files are identified again."""
    this = archive.c.id == archive_id
    stored = select(archive.c.naming).where(this)
    # The locks keep the rules from changing under a batch that is using the old ones.
    if connection.scalar(stored.with_for_update(read=True, key_share=True)) != version:
        connection.execute(stored.with_for_update())
        connection.execute(update(archive).where(this).values(naming=version))
        rows = update(file).where(file.c.archive_id == archive_id, file.c.header.is_not(None))
        connection.execute(rows.where(~_UNGROUPED).values(regroup=Regroup.RULES))


def file_ids(connection: Connection, visit_id: int) -> set[int]:
    return set(connection.scalars(select(file.c.id).where(file.c.visit_id == visit_id)))


def visits_holding(connection: Connection, digests: Collection[str]) -> set[int]:
    rows = select(file.c.visit_id).where(file.c.digest.in_(digests), file.c.visit_id.is_not(None))
    return set(connection.scalars(rows))


def shared_studies(connection: Connection, files: Collection[File]) -> set[str]:
    """Those of these files' studies that hold more than one patient ID."""
    if not (ids := [each.id for each in files if each.study]):
        return set()
    return set(connection.scalars(select(file.c.study).where(file.c.id.in_(ids), STUDY_SHARED)))


def mark_studies_stale(connection: Connection, studies: Iterable[str]) -> None:
    for study in studies:
        ids = select(file.c.visit_id).where(file.c.study == study).distinct()
        found = connection.scalars(ids.limit(_VISITS_A_STUDY)).all()
        visits.mark_stale(connection, found)


def files_where(connection: Connection, which: ColumnElement[bool]) -> list[File]:
    found = records(File, connection.execute(_FILES.where(which)))
    return sorted(found, key=lambda each: each.id)


def _place(record: File) -> dict[str, object]:
    names = ("visit_id", "overwritten", "outcome", "reason")
    return {"file_id": record.id} | {name: getattr(record, name) for name in names}
