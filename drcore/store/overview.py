"""Counts and lists over everything, for the index page, `status` and the exports."""

from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, Connection, func, select

from drcore.clinical.grades import Outcome
from drcore.clinical.policy import Urgency
from drcore.store.archives import CURRENT
from drcore.store.columns import Row
from drcore.store.tables import archive, decision, file, result, visit
from drcore.store.visits import LATEST, REPORTS

DECIDED = visit.c.urgency.is_not(None)
RANKED = (visit.c.urgency.desc(), visit.c.superseded, visit.c.held, visit.c.due_on, visit.c.id)
LOOK_BACK = DECIDED & visit.c.held & ~visit.c.superseded
CHANGED = visit.c.rescreened_from.is_not(None)
ATTENTION = (Outcome.UNREADABLE, Outcome.UNGRADABLE, Outcome.NOT_FUNDUS, Outcome.UNSUPPORTED)


def file_counts(connection: Connection) -> dict[Outcome, int]:
    rows = select(file.c.outcome, func.count()).where(CURRENT).group_by(file.c.outcome)
    counts = dict(connection.execute(rows).all())
    return {outcome: counts.get(outcome, 0) for outcome in Outcome}


def missing_count(connection: Connection) -> int:
    rows = select(func.count()).where(CURRENT, file.c.missing_since.is_not(None))
    return connection.execute(rows).scalar_one()


def visit_counts(connection: Connection) -> dict[Urgency, int]:
    rows = select(visit.c.urgency, func.count()).where(DECIDED).group_by(visit.c.urgency)
    counts = dict(connection.execute(rows).all())
    return {urgency: counts.get(urgency, 0) for urgency in reversed(Urgency)}


def look_back_count(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(DECIDED, visit.c.held)).scalar_one()


def most_urgent(connection: Connection, most: int) -> Sequence[Row]:
    rows = REPORTS.where(DECIDED)
    return connection.execute(rows.order_by(*RANKED).limit(most)).all()


def needing_attention(connection: Connection, most_of_each: int) -> list[Row]:
    """A share for each outcome, so that stray files cannot crowd out damaged photographs."""
    rows = select(*file.c["path", "outcome", "reason"]).where(CURRENT).limit(most_of_each)
    rows = rows.order_by(file.c.archive_id, file.c.id)
    return [
        row for each in ATTENTION for row in connection.execute(rows.where(file.c.outcome == each))
    ]


def every_file(connection: Connection) -> Iterator[Row]:
    rows = (
        select(*file.c["path", "outcome", "reason", "identity", "missing_since"])
        .add_columns(*result.c["grade", "referable_probability", "model"])
        .add_columns(visit.c.reference, archive.c.name.label("archive"))
        .select_from(file.join(archive))
        .outerjoin(result, file.c.result_id == result.c.id)
        .outerjoin(visit, file.c.visit_id == visit.c.id)
        .where(CURRENT)
        .order_by(file.c.id)
    )
    yield from connection.execute(rows.execution_options(yield_per=1000))


def every_visit(connection: Connection, which: ColumnElement[bool]) -> Iterator[Row]:
    rows = select(visit).where(DECIDED, which).order_by(*RANKED)
    yield from connection.execute(rows.execution_options(yield_per=1000))


def signed_files(connection: Connection) -> Iterator[Row]:
    rows = (
        select(*file.c["path", "identity", "camera"], decision.c.report, archive.c.location)
        .select_from(
            visit.join(decision, LATEST).join(file, file.c.visit_id == visit.c.id).join(archive)
        )
        .where(visit.c.signed, CURRENT, file.c.missing_since.is_(None))
        .where(file.c.outcome.in_([Outcome.GRADED, Outcome.UNGRADABLE]))
        .order_by(file.c.id)
    )
    yield from connection.execute(rows.execution_options(yield_per=1000))
