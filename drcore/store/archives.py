"""What a sweep records: archives, and the files found in them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import Any

from sqlalchemy import Connection, Update, bindparam, case, func, insert, select, update

from drcore.archives.paths import Entry, printable
from drcore.clinical.grades import Outcome
from drcore.store.columns import now, records
from drcore.store.database import insert_new
from drcore.store.tables import Regroup, archive, file

CURRENT = file.c.replaced_at.is_(None)
PRESENT = CURRENT & file.c.missing_since.is_(None)
FIRST_PART = file.c.part == 0
_KNOWN = select(
    file.c.key,
    file.c.id,
    file.c.size,
    file.c.mtime_ns,
    FIRST_PART & file.c.missing_since.is_(None) & ~file.c.retry,
).where(file.c.key.in_(bindparam("keys", expanding=True)), CURRENT)


@dataclass(frozen=True, kw_only=True)
class KnownArchive:
    id: int
    name: str
    location: str
    naming: str
    """The version of the rules that its files were identified by."""
    swept_at: datetime | None
    """The end of the last whole sweep."""
    unread_folders: tuple[tuple[str, str], ...] | None
    fault: str


def all_archives(connection: Connection) -> list[KnownArchive]:
    return list(records(KnownArchive, connection.execute(select(archive).order_by(archive.c.name))))


def register(connection: Connection, key: int | None, name: str, location: str) -> KnownArchive:
    """Adds an archive, or with a key, renames or moves one."""
    statement = _this(key) if key else insert(archive)
    rows = connection.execute(statement.values(name=name, location=location).returning(archive))
    return next(records(KnownArchive, rows))


def note_fault(connection: Connection, archive_id: int, fault: str) -> None:
    connection.execute(_this(archive_id).values(fault=fault))


def note_swept(connection: Connection, archive_id: int, unread: Sequence[tuple[str, str]]) -> None:
    swept = _this(archive_id).values(swept_at=now(), unread_folders=tuple(unread), fault="")
    connection.execute(swept)


def forget(connection: Connection, archive_id: int) -> None:
    """Its files have vanished, and that is no longer a fault. Their results stay."""
    connection.execute(_this(archive_id).values(unread_folders=(), fault=""))
    connection.execute(_vanishing().where(file.c.archive_id == archive_id))


def count_present(connection: Connection, archive_id: int) -> int:
    mine = select(func.count()).where(CURRENT, FIRST_PART, file.c.archive_id == archive_id)
    missing = mine.where(file.c.missing_since.is_not(None))
    return connection.execute(mine).scalar_one() - connection.execute(missing).scalar_one()


def last_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(file.c.id))) or 0


def compare(
    connection: Connection, archive_id: int, entries: Sequence[Entry]
) -> tuple[list[int], list[Entry]]:
    """The ids of the entries that are known, and the entries that are new, changed or back."""
    unsettled = {key_of(archive_id, entry.path): entry for entry in entries}
    known = []
    for key, file_id, size, mtime_ns, settled in connection.execute(
        _KNOWN, {"keys": list(unsettled)}
    ):
        known.append(file_id)
        if settled and unsettled[key][1:] == (size, mtime_ns):
            del unsettled[key]
    return known, sorted(unsettled.values())


def record(
    connection: Connection, source: KnownArchive, entries: Sequence[Entry], started: datetime
) -> None:
    """Queues each entry. The files of a later sweep go ahead, so a backlog holds nobody up."""
    by_key = {key_of(source.id, entry.path): entry for entry in entries}
    queued = {"due_at": 0, "rank": -int(started.timestamp() * 1000), "outcome": Outcome.WAITING}
    found = {"archive_id": source.id, "found_at": now(), "first_sweep": source.swept_at is None}
    rows = select(file).where(file.c.key.in_(by_key), CURRENT).with_for_update(key_share=True)
    known = set()
    for row in connection.execute(rows).all():
        entry = by_key[row.key]
        changes: dict[str, Any] = {"missing_since": None}
        if (row.size, row.mtime_ns) == entry[1:] and not row.retry:
            changes["regroup"] = (
                Regroup.CHANGED if row.missing_since and row.header else row.regroup
            )
        elif row.result_id:
            # The old row keeps its result, until grouping shows what the new file makes of it.
            changes = {"replaced_at": now(), "due_at": None, "lease": None, "attempts": 0}
        elif row.part:
            # A frame that failed is no longer an attempt, since the whole file is tried again.
            changes = {"replaced_at": now(), "outcome": Outcome.UNSUPPORTED, "colour": False}
            changes["regroup"] = Regroup.CHANGED if row.header else None
        elif row.outcome != Outcome.WAITING:
            changes |= _facts(entry) | queued | {"retry": False, "reread": False}
            changes["erased"] = row.erased and row.size == entry.size
        if not row.result_id and row.mtime_ns != entry.mtime_ns:
            changes |= found  # a camera may have reused the name for today's photograph
        connection.execute(update(file).where(file.c.id == row.id).values(changes))
        if "replaced_at" not in changes and not row.part:
            known.add(row.key)
    new = [{"key": key} | _facts(entry) for key, entry in by_key.items() if key not in known]
    if new:
        connection.execute(insert_new(connection, file), [each | found | queued for each in new])


def refresh_statistics(connection: Connection) -> None:
    """Until PostgreSQL learns that the table has grown, it compares every key with every row."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("ANALYZE file")


def present_ids(connection: Connection, archive_id: int, up_to: int) -> Iterator[tuple[int, str]]:
    rows = select(file.c.id, file.c.path).where(
        PRESENT, file.c.archive_id == archive_id, file.c.id <= up_to
    )
    yield from connection.execute(rows.execution_options(yield_per=2000))


def sample(connection: Connection, archive_id: int, most: int) -> list[Entry]:
    """Files from all over the archive, because keys are hashes."""
    rows = select(*file.c["path", "size", "mtime_ns"]).where(file.c.archive_id == archive_id)
    rows = rows.where(PRESENT, file.c.path != "").order_by(file.c.key).limit(most)
    return list(records(Entry, connection.execute(rows)))


def holds_erased(connection: Connection, archive_id: int) -> bool:
    rows = select(file.c.id).where(file.c.outcome == Outcome.UNSUPPORTED, PRESENT, file.c.erased)
    return connection.scalar(rows.where(file.c.archive_id == archive_id).limit(1)) is not None


def let_go(
    connection: Connection, archive_id: int, entries: Sequence[Entry], before_ns: int
) -> list[Entry]:
    """Marks as missing, and returns, those that are erased, or screened and older than that."""
    by_key = {key_of(archive_id, entry.path): entry for entry in entries}
    settled = file.c.due_at.is_(None) & ~file.c.retry & file.c.regroup.is_(None)
    old = FIRST_PART & (file.c.mtime_ns < before_ns) & (file.c.outcome != Outcome.UNREADABLE)
    rows = select(file.c.key, file.c.mtime_ns).where(file.c.key.in_(by_key), CURRENT, settled)
    found = connection.execute(rows.where(file.c.erased | old))
    keys = {key for key, mtime_ns in found if by_key[key].mtime_ns == mtime_ns}
    connection.execute(_vanishing().where(file.c.key.in_(keys)))
    return [by_key[key] for key in keys]


def mark_missing(connection: Connection, ids: Sequence[int]) -> None:
    connection.execute(_vanishing().where(file.c.id.in_(ids)))


def _vanishing() -> Update:
    """A vanished file keeps its results. It is grouped again, since a copy may now stand for it."""
    regroup = case((file.c.header.is_not(None), Regroup.CHANGED.value))
    return update(file).where(PRESENT).values(missing_since=now(), regroup=regroup)


def _this(archive_id: int) -> Update:
    return update(archive).where(archive.c.id == archive_id)


def _facts(entry: Entry) -> dict[str, Any]:
    path = printable(entry.path)
    raw_path = None if path == entry.path else os.fsencode(entry.path)
    return {"path": path, "raw_path": raw_path, "size": entry.size, "mtime_ns": entry.mtime_ns}


def key_of(archive_id: int, path: str) -> bytes:
    return blake2b(f"{archive_id}/{path}".encode(errors="surrogatepass"), digest_size=16).digest()
