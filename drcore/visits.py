"""Turns a stale visit into its decision and its report. Nothing else writes either."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection

from drcore.reports.files import write_report
from drcore.screening.advice import Policy, due_date
from drcore.screening.grades import Grade, Outcome
from drcore.screening.identity import Identity
from drcore.screening.policy import assess, counted_from
from drcore.screening.report import Exhibit, Report, identity_doubts, shown
from drcore.settings import Settings
from drcore.store import visits
from drcore.store.columns import Row, now
from drcore.store.database import Database

_BATCH = 32  # few, because SQLite's other writers wait meanwhile
_OTHER_EYE = timedelta(seconds=10)
_OTHER_EYE_IN_BACKLOG = timedelta(minutes=15)


def settle(database: Database, settings: Settings, *, more_coming: bool = False) -> int:
    """Decides one batch of stale visits, and returns how many.

    While more files are coming, a visit waits a little for its other photographs.
    """
    waits = (_OTHER_EYE, _OTHER_EYE_IN_BACKLOG) if more_coming else (timedelta(days=-1),) * 2
    with database.alone() as connection:
        rows = visits.stale(connection, _BATCH, now() - waits[0], now() - waits[1])
        decide(connection, settings, rows)
    return len(rows)


def decide(connection: Connection, settings: Settings, rows: Sequence[Row]) -> None:
    files = defaultdict(list)
    for file in visits.evidence(connection, [row.id for row in rows]):
        files[file.visit_id].append(file)
    for row in rows:
        facts: dict[str, Any] = {"superseded": visits.is_superseded(connection, row)}
        if files[row.id]:
            report = _report(connection, row, files[row.id], settings.policy)
            facts |= _record(connection, settings, row, report)
        elif row.report:
            facts |= _record(connection, settings, row, replace(row.report, exhibits=()))
        visits.change(connection, row.id, stale_since=None, **facts)


def _record(connection: Connection, settings: Settings, row: Row, report: Report) -> dict[str, Any]:
    """Writes pages before the commit. After a crash the visit is still stale, so both repeat."""
    version = row.version
    if not (row.report and report.says_the_same(row.report)):
        version += 1
        visits.add_decision(connection, row.id, version, report)
        if row.report:
            pictures = visits.pictures(connection, row.report)
            write_report(settings.home, row.report, row.version, pictures, replaced=True)
    elif report != row.report:
        visits.relabel(connection, row.id, version, report)
    else:
        return {}
    write_report(settings.home, report, version, visits.pictures(connection, report))
    return {
        "version": version,
        "taken_on": report.identity.taken_on,
        "urgency": None if report.withdrawn else report.assessment.urgency,
        "due_on": None if report.withdrawn else report.due_on,
        "needs_review": bool(report.assessment.reasons) and not report.withdrawn,
    }


def _report(connection: Connection, row: Row, files: Sequence[Row], policy: Policy) -> Report:
    standing = [file for file in files if not file.overwritten] or files
    exhibits = shown([_exhibit(file) for file in standing])
    identities = [file.identity for file in standing if file.outcome != Outcome.NOT_FUNDUS]
    identities = identities or [standing[0].identity]
    worst_now = max(exhibit.grade or 0 for exhibit in exhibits)
    doubts = identity_doubts(
        identities,
        birth_dates=visits.birth_dates(connection, row),
        shared=any(file.shared and file.grade is not None for file in standing),
        overwritten=any((file.grade or 0) > max(worst_now, Grade.MILD) for file in files),
    )
    assessment = assess(exhibits, both_eyes=bool(row.patient_id), doubts=doubts)
    identity = _patient(identities)
    start = counted_from(identity.taken_on, row.found_on)
    return Report(
        reference=row.reference,
        identity=identity,
        counted_from=start,
        assessment=assessment,
        action=policy[assessment.urgency].action,
        due_on=due_date(assessment, start, policy),
        exhibits=exhibits,
    )


def _exhibit(file: Row) -> Exhibit:
    graded = file.grade is not None
    return Exhibit(
        eye=file.identity.eye,
        outcome=Outcome(file.outcome or Outcome.UNREADABLE),
        grade=Grade(file.grade) if graded else None,
        unsure=graded and file.scores.unsure,
        path=file.path,
        reason=file.reason,
        digest=file.digest or "",
        result_id=file.result_id,
        model=file.model or "",
        scores=file.scores if graded else None,
    )


def _patient(identities: Sequence[Identity]) -> Identity:
    """The fullest account of the patient, whichever order the files came in."""
    return replace(
        identities[0],
        patient_name=max(
            (each.patient_name for each in identities), key=lambda name: (len(name), name)
        ),
        birth_date=min((each.birth_date for each in identities if each.birth_date), default=None),
        eye=None,
        disputed=False,
    )
