"""What a sweep of a PACS records, and the queue of files that wait to be fetched from it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Update,
    and_,
    bindparam,
    delete,
    func,
    select,
    update,
)

from drcore.archives.paths import Entry
from drcore.clinical.finding import Finding
from drcore.clinical.grades import Outcome
from drcore.store import archives, photographs
from drcore.store.archives import CURRENT, FIRST_PART, PRESENT, KnownArchive, key_of
from drcore.store.columns import now, records
from drcore.store.database import clock, insert_new
from drcore.store.queue import DONE, FREE, QUEUED, TRIED, is_due, leave_unread
from drcore.store.tables import file, listed_study

_TO_FETCH = QUEUED & file.c.unfetched
_BY_KEY = update(file).where(file.c.key == bindparam("file_key"), CURRENT, FIRST_PART)


@dataclass(frozen=True, kw_only=True)
class Listed:
    """A study as it was when its instances were last listed."""

    summary: int
    listed_at: datetime


@dataclass(frozen=True, kw_only=True)
class Listing:
    study: str
    summary: int
    """Changes when what the PACS says of the study does."""
    version: int
    """Changes when its identity does. It stands in for each file's modification time."""
    series_of: Mapping[str, str]
    """For each instance that may be a photograph."""
    whole: bool
    """No instance can have been left out."""


@dataclass(frozen=True)
class Wanted:
    file_id: int
    study: str
    series: str
    instance: str
    version: int
    failed_before: bool
    unfetched: bool


def number(*facts: object) -> int:
    """A hash that fits a column, so that `listed_study` holds no patient data."""
    return int.from_bytes(blake2b(repr(facts).encode(), digest_size=8).digest()) >> 1


def listed(connection: Connection, archive_id: int, studies: Collection[str]) -> dict[str, Listed]:
    by_key = {number(archive_id, each): each for each in studies}
    rows = connection.execute(select(listed_study).where(listed_study.c.key.in_(by_key)))
    return {by_key[row.key]: Listed(summary=row.summary, listed_at=row.listed_at) for row in rows}


def longest_unlisted(connection: Connection, archive_id: int, most: int) -> datetime | None:
    """The time up to which that many studies were last listed."""
    rows = select(listed_study.c.listed_at).where(listed_study.c.archive_id == archive_id)
    oldest = rows.order_by(listed_study.c.listed_at).limit(most).subquery()
    moment: datetime | None = connection.scalar(select(func.max(oldest.c.listed_at)))
    return moment


def studies_to_retry(connection: Connection, archive_id: int) -> set[str]:
    rows = select(file.c.pacs_study).where(file.c.archive_id == archive_id, file.c.retry, PRESENT)
    return set(connection.scalars(rows.where(file.c.outcome == Outcome.UNREADABLE)))


def record(
    connection: Connection, source: KnownArchive, listing: Listing, started: datetime, backlog: bool
) -> None:
    """Queues the study's new and changed files to be fetched. Backlog goes behind all else."""
    entries = [Entry(each, 0, listing.version) for each in listing.series_of]
    _, unsettled = archives.compare(connection, source.id, entries)
    if unsettled:
        archives.record(connection, source, unsettled, started)
        places = [
            {"file_key": key_of(source.id, each.path), "pacs_series": listing.series_of[each.path]}
            for each in unsettled
        ]
        connection.execute(_BY_KEY.values(pacs_study=listing.study), places)
        # A copy that is already in the spool may be from before the correction.
        again = FREE | {"unfetched": True, "attempts": 0, "due_at": 0, "mtime_ns": listing.version}
        waiting = _BY_KEY.where(file.c.outcome == Outcome.WAITING)
        connection.execute(waiting.values(again | ({"rank": 0} if backlog else {})), places)
    if listing.whole:
        _mark_missing(connection, source.id, listing.study, listing.series_of)
    key = number(source.id, listing.study)
    connection.execute(delete(listed_study).where(listed_study.c.key == key))
    facts = {"archive_id": source.id, "summary": listing.summary, "listed_at": now()}
    # A look at recent days may be recording the same study as the whole sweep.
    connection.execute(insert_new(connection, listed_study), facts | {"key": key})


def present_studies(connection: Connection, archive_id: int) -> Iterator[str]:
    rows = select(file.c.pacs_study).where(file.c.pacs_study.is_not(None), PRESENT).distinct()
    rows = rows.where(file.c.archive_id == archive_id)
    yield from connection.scalars(rows.execution_options(yield_per=2000))


def mark_study_missing(connection: Connection, archive_id: int, study: str) -> None:
    _mark_missing(connection, archive_id, study, ())
    connection.execute(delete(listed_study).where(listed_study.c.key == number(archive_id, study)))


def forget(connection: Connection, archive_id: int) -> None:
    """So that every study is listed again, should the PACS return."""
    connection.execute(delete(listed_study).where(listed_study.c.archive_id == archive_id))


def to_fetch(connection: Connection, archive_id: int, most: int, *, backlog: bool) -> list[Wanted]:
    """Whole studies, so that no visit is decided on half of its photographs."""
    due = _TO_FETCH & (file.c.archive_id == archive_id) & is_due(connection)
    first = select(file.c.pacs_study).where(due, *([] if backlog else [file.c.rank < 0]))
    studies = set(connection.scalars(first.order_by(file.c.rank, file.c.id).limit(most)))
    if not studies:
        return []
    # As a condition, `due` would make SQLite walk the whole queue and not the study's index.
    rows = _wanted().add_columns(due).where(file.c.pacs_study.in_(studies)).order_by(file.c.id)
    return [Wanted(*facts) for *facts, is_wanted in connection.execute(rows) if is_wanted]


def fetched(connection: Connection, files: Sequence[Wanted]) -> None:
    """Hands them to the workers."""
    for each in files:
        connection.execute(_still(each).values(unfetched=False, attempts=0, due_at=0))


def postpone(connection: Connection, wanted: Wanted, seconds: float) -> None:
    connection.execute(_still(wanted).values(attempts=1, due_at=clock(connection) + seconds))


def try_again_now(connection: Connection, archive_id: int) -> None:
    connection.execute(update(file).where(_postponed(archive_id)).values(due_at=0))


def any_postponed(connection: Connection, archive_id: int) -> bool:
    return connection.scalar(select(file.c.id).where(_postponed(archive_id)).limit(1)) is not None


def give_up(connection: Connection, wanted: Wanted, finding: Finding) -> None:
    """It counts in its visit as a failed attempt, until a later sweep gets it."""
    waiting = _still(wanted).where(file.c.outcome == Outcome.WAITING)
    connection.execute(waiting.values(DONE | photographs.facts_of(connection, finding)))
    connection.execute(_still(wanted).values(DONE))  # screening again never takes a grade away


def queued(connection: Connection, ids: Collection[int]) -> list[Wanted]:
    return list(records(Wanted, connection.execute(_wanted().where(file.c.id.in_(ids), QUEUED))))


def place_of(connection: Connection, archive: str, instance: str) -> Wanted | None:
    for known in archives.all_archives(connection):
        if known.name == archive:
            rows = _wanted().where(file.c.key == key_of(known.id, instance), CURRENT, FIRST_PART)
            return next(records(Wanted, connection.execute(rows)), None)
    return None


def _wanted() -> Select[int, str, str, str, int, bool, bool]:
    return select(
        file.c.id.label("file_id"),
        file.c.pacs_study.label("study"),
        file.c.pacs_series.label("series"),
        file.c.path.label("instance"),
        file.c.mtime_ns.label("version"),
        file.c.header.is_not(None).label("failed_before"),
        file.c.unfetched,
    )


def _postponed(archive_id: int) -> ColumnElement[bool]:
    # Said the long way, or SQLite would walk everything that is unfetched.
    return and_(TRIED, file.c.unfetched.is_not(False), file.c.archive_id == archive_id)


def _still(wanted: Wanted) -> Update:
    """A sweep may have found a correction while the file was being fetched."""
    same = (file.c.id == wanted.file_id) & (file.c.mtime_ns == wanted.version)
    return update(file).where(same, _TO_FETCH)


def _mark_missing(
    connection: Connection, archive_id: int, study: str, kept: Collection[str]
) -> None:
    rows = select(*file.c["key", "path", "archive_id"]).where(file.c.pacs_study == study, PRESENT)
    if keys := [
        row.key
        for row in connection.execute(rows)
        if row.archive_id == archive_id and row.path not in kept
    ]:
        these = select(file.c.id).where(file.c.key.in_(keys), CURRENT)
        archives.mark_missing(connection, connection.scalars(these).all())
        leave_unread(
            connection, file.c.key.in_(keys) & CURRENT, "it left the PACS before it was fetched"
        )
