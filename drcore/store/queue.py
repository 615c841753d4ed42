"""The work queue: leases on rows of the file table."""

import os
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, text, true, update

from drcore.clinical.finding import CRASHED, Finding
from drcore.clinical.grades import Outcome
from drcore.store import photographs
from drcore.store.archives import FIRST_PART, PRESENT
from drcore.store.database import clock
from drcore.store.tables import Regroup, file, result

MOST_ATTEMPTS = 3
_LONGEST_LEASE = 86400  # seconds; one that ends later was taken while the clock was wrong
FREE = {"lease": None, "worker_id": None}
DONE = FREE | {"due_at": None, "attempts": 0, "unfetched": False}
ERASED = DONE | photographs.ERASED
QUEUED = file.c.due_at.is_not(None)
FETCHED = ~file.c.unfetched
_AGAIN = {"due_at": 0, "rank": 0, "unfetched": file.c.pacs_study.is_not(None)}
_IN_ARCHIVE = ~QUEUED & PRESENT & FIRST_PART
# A literal, because SQLite uses a partial index only when it can see the same condition.
TRIED = text("attempts > 0")


@dataclass(frozen=True, kw_only=True)
class Claim:
    file_id: int
    lease: str
    archive_id: int
    path: str
    size: int
    mtime_ns: int
    attempt: int
    digest: str | None
    """Set when the file is being screened again."""
    erased: bool
    """An erased file of the same size was at this path."""
    outcome: Outcome
    reread: bool
    """It is queued because an upgrade may read more of it."""


def claim(
    connection: Connection, worker_id: str, most: int, seconds: float, ignored: Collection[int] = ()
) -> list[Claim]:
    """A file from a lease that ran out comes alone, so a poison file takes no others with it."""
    due = FETCHED & is_due(connection) & _outside(ignored)
    for wanted, limit in ((TRIED, 1), (file.c.attempts == 0, most)):
        chosen = select(file.c.id).where(due, wanted, *([] if wanted is TRIED else [QUEUED]))
        if wanted is not TRIED:
            chosen = chosen.order_by(file.c.rank, file.c.id)
        # Without MATERIALIZED, PostgreSQL may run the subquery again and claim more than the limit.
        ids = chosen.limit(limit).with_for_update(skip_locked=True).cte()
        ids = ids.prefix_with("MATERIALIZED", dialect="postgresql")
        leased = (
            update(file)
            .where(file.c.id.in_(select(ids.c.id)))
            .values(
                due_at=clock(connection) + seconds,
                attempts=file.c.attempts + 1,
                lease=secrets.token_hex(8),
                worker_id=worker_id,
            )
        )
        columns = ("id", "lease", "archive_id", "path", "raw_path", "size", "mtime_ns", "attempts")
        returned = leased.returning(
            *file.c[columns], *file.c["digest", "erased", "outcome", "reread"]
        )
        if rows := connection.execute(returned).all():
            break
    return [
        Claim(
            file_id=row.id,
            lease=row.lease,
            archive_id=row.archive_id,
            path=os.fsdecode(row.raw_path) if row.raw_path else row.path,
            size=row.size,
            mtime_ns=row.mtime_ns,
            attempt=row.attempts,
            digest=row.digest,
            erased=row.erased,
            outcome=row.outcome,
            reread=row.reread,
        )
        for row in sorted(rows, key=lambda row: row.id)
    ]


_HELD = (file.c.id == bindparam("file_id")) & (file.c.lease == bindparam("token"))
_UPDATE_HELD = update(file).where(_HELD)


def complete(connection: Connection, claim: Claim, finding: Finding) -> None:
    """Does nothing if the lease has passed to another worker."""
    if not _change(connection, claim, {"worker_id": None}):
        return
    first = _first_part(claim, finding)
    if facts := _facts_for(connection, claim, first, several=bool(finding.frames)):
        _change(connection, claim, DONE | facts)
    else:
        # A file that the system would not open for its upgrade is tried again by the next sweep.
        retry = claim.reread and finding.may_pass and not claim.digest
        _change(connection, claim, DONE | {"reread": False, "retry": retry})
    if finding.frames and facts and "frame" in facts:
        others = [each for each in finding.frames if each is not first]
        photographs.save_other_parts(connection, claim.file_id, others)


def _first_part(claim: Claim, finding: Finding) -> Finding:
    """The photograph that stands for its file: one with a result, if any has."""
    return min(
        finding.photographs,
        key=lambda each: (
            not (each.result and each.result.digest == claim.digest),
            not each.graded,
            not each.result,
        ),
    )


def _facts_for(
    connection: Connection, claim: Claim, finding: Finding, *, several: bool
) -> dict[str, Any] | None:
    """What changes in the file's row, if anything does."""
    found = finding.result
    if not claim.digest:
        if claim.erased and not found:
            return ERASED
        as_before = finding.outcome is claim.outcome and not (finding.colour or several)
        if claim.reread and (as_before or finding.may_pass):
            return None
    elif not found or found.digest != claim.digest:
        # Screening again never takes a grade away. If the file changed, the sweep sees to it.
        misread = found and (finding.corrected or claim.reread)
        if not (misread and photographs.showed_nothing(connection, claim.file_id)):
            # With `retry`, the next sweep takes it for a new file, beside the old result.
            return {"retry": True, "reread": False} if misread else None
    elif not finding.graded or (claim.reread and not finding.corrected):
        # An upgrade grades nothing again that it reads as before.
        return {"frame": finding.frame, "regroup": Regroup.CHANGED} if several else None
    return photographs.facts_of(connection, finding)


def postpone(
    connection: Connection, claim: Claim, size: int, mtime_ns: int, seconds: float
) -> None:
    """For a file that is still being written. The attempt does not count against it."""
    if claim.digest:
        complete(connection, claim, CRASHED)
        return
    due_at = connection.execute(select(clock(connection))).scalar_one() + seconds
    facts = {"size": size, "mtime_ns": mtime_ns, "due_at": due_at, "attempts": 0}
    _change(connection, claim, FREE | facts)


def fetch_again(connection: Connection, claim: Claim) -> None:
    """For a file from a PACS whose copy has left the spool, which is only a cache."""
    _change(connection, claim, FREE | {"unfetched": True, "due_at": 0, "attempts": 0})


def release(connection: Connection, worker_id: str, *, blame: bool) -> int:
    """Frees a worker's files now. With blame, the attempt counts against them."""
    attempts = file.c.attempts if blame else file.c.attempts - 1
    held = update(file).where(TRIED, file.c.worker_id == worker_id)
    return connection.execute(held.values(**FREE, due_at=0, attempts=attempts)).rowcount


def requeue_unreadable(connection: Connection) -> int:
    rows = update(file).where(file.c.outcome == Outcome.UNREADABLE, _IN_ARCHIVE)
    return connection.execute(rows.values(**_AGAIN, outcome=Outcome.WAITING)).rowcount


def requeue_outdated(connection: Connection, model: str) -> int:
    """Behind all new work. The files keep their outcomes meanwhile."""
    unclaimed_reread = QUEUED & file.c.reread & file.c.lease.is_(None)
    outdated = select(result.c.id).where(result.c.id == file.c.result_id, result.c.model != model)
    rows = update(file).where(outdated.exists(), _IN_ARCHIVE | unclaimed_reread)
    return connection.execute(rows.values(**_AGAIN, reread=False)).rowcount


def abandon(connection: Connection, archive_id: int) -> None:
    leave_unread(connection, file.c.archive_id == archive_id, "its archive was forgotten")


def leave_unread(connection: Connection, these: ColumnElement[bool], reason: str) -> None:
    """Files that were never screened are tried again should they return."""
    queued = update(file).where(QUEUED, these)
    unread = {"outcome": Outcome.UNREADABLE, "reason": reason, "retry": True}
    connection.execute(queued.where(file.c.outcome == Outcome.WAITING).values(DONE | unread))
    connection.execute(queued.values(DONE))


def busy_workers(connection: Connection) -> Sequence[str]:
    held = select(file.c.worker_id).where(TRIED, file.c.worker_id.is_not(None))
    return connection.scalars(held.distinct()).all()


def backlog(
    connection: Connection,
    up_to: int | None = None,
    ignored: Collection[int] = (),
    *,
    fetched: bool = False,
) -> int:
    """Or only what is at hand, without the files that a PACS has yet to send."""
    rows = select(file.c.id).where(QUEUED, _outside(ignored), *[FETCHED] * fetched).limit(up_to)
    return connection.execute(select(func.count()).select_from(rows.subquery())).scalar_one()


def claimable(connection: Connection, ignored: Collection[int] = ()) -> bool:
    return _any(connection, QUEUED & is_due(connection) & _outside(ignored))


def waits_in(connection: Connection, archive_id: int) -> bool:
    return _any(connection, QUEUED & (file.c.archive_id == archive_id))


def in_hand(connection: Connection, ignored: Collection[int] = ()) -> bool:
    """Whether any file is claimable or being screened, and not just waiting on a copy."""
    return claimable(connection, ignored) or bool(busy_workers(connection))


def is_due(connection: Connection) -> ColumnElement[bool]:
    return ~(file.c.due_at - clock(connection)).between(1e-6, _LONGEST_LEASE)


def _outside(archives: Collection[int]) -> ColumnElement[bool]:
    return file.c.archive_id.not_in(archives) if archives else true()


def _any(connection: Connection, condition: ColumnElement[bool]) -> bool:
    first = select(file.c.id).where(FETCHED, condition).order_by(file.c.rank, file.c.id)
    return connection.scalar(first.limit(1)) is not None


def _change(connection: Connection, claim: Claim, facts: dict[str, Any]) -> bool:
    held = {"file_id": claim.file_id, "token": claim.lease}
    return connection.execute(_UPDATE_HELD, held | facts).rowcount == 1
