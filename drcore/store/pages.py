"""Which report files are due to be written or deleted."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select

from drcore.clinical.report import Report
from drcore.store.columns import now, records
from drcore.store.tables import decision, page_due, visit


@dataclass(frozen=True, kw_only=True)
class Page:
    id: int
    reference: str
    version: int
    report: Report | None
    """None once the visit is erased."""
    latest: int | None


def request(connection: Connection, versions: Collection[tuple[str, int]]) -> None:
    """Each is a visit's reference and a version."""
    if versions:
        rows = [{"reference": each, "version": at, "since": now()} for each, at in versions]
        connection.execute(insert(page_due), rows)


def due(connection: Connection, most: int) -> list[Page]:
    """Newest first, so that rebuilding lost files holds up no new report."""
    first = select(page_due).order_by(page_due.c.id.desc()).limit(most).subquery()
    that = (decision.c.visit_id == visit.c.id) & (decision.c.version == first.c.version)
    rows = (
        select(*first.c["id", "reference", "version"], decision.c.report)
        .add_columns(visit.c.version.label("latest"))
        .outerjoin(visit, visit.c.reference == first.c.reference)
        .outerjoin(decision, that)
    )
    return list(records(Page, connection.execute(rows)))


def finish(connection: Connection, written: Collection[Page]) -> None:
    """A page that another process finished first is asked for again: ours may be the older."""
    rows = delete(page_due).where(page_due.c.id.in_([page.id for page in written]))
    ours = set(connection.scalars(rows.returning(page_due.c.id)))
    request(connection, {(page.reference, page.version) for page in written if page.id not in ours})


def waiting_since(connection: Connection) -> datetime | None:
    since: datetime | None = connection.scalar(
        select(page_due.c.since).order_by(page_due.c.id).limit(1)
    )
    return since


def count(connection: Connection) -> int:
    """How many files there should be."""
    return connection.execute(select(func.count()).select_from(decision)).scalar_one()


def every_version(connection: Connection) -> Iterator[tuple[str, int]]:
    """Oldest visit first."""
    rows = (
        select(visit.c.reference, visit.c.version).where(visit.c.version > 0).order_by(visit.c.id)
    )
    with connection.execute(rows.execution_options(yield_per=2000)) as found:
        for reference, latest in found:
            yield from ((reference, version) for version in range(1, latest + 1))
