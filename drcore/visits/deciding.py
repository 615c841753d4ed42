"""Turns a stale visit into its decision and its report. Nothing else writes either."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from drcore.clinical.identity import Eye
from drcore.clinical.policy import Urgency
from drcore.clinical.referral import State, state_after
from drcore.clinical.report import Report, digests
from drcore.reports.files import write_report
from drcore.settings import Settings
from drcore.store import outbox, visits
from drcore.store.columns import Row, now
from drcore.store.database import Database
from drcore.visits.drafting import draft
from drcore.visits.routing import clinic_of

_BATCH = 32  # few, because SQLite's other writers wait meanwhile
_OTHER_FILES = timedelta(seconds=10)
_OTHER_FILES_IN_BACKLOG = timedelta(minutes=15)
_MAIL_AFTER = timedelta(minutes=10)
_MAIL_WITHOUT_AN_EYE_AFTER = timedelta(hours=4)


def settle(database: Database, settings: Settings, *, more_coming: bool = False) -> int:
    """Decides one batch of stale visits, and returns how many.

    While more files are coming, a visit waits a little for its other photographs.
    """
    waits = (now() - _OTHER_FILES, now() - _OTHER_FILES_IN_BACKLOG) if more_coming else None
    with database.alone() as connection:
        rows = visits.stale(connection, _BATCH, waits)
        decide(connection, settings, rows)
    return len(rows)


def decide(connection: Connection, settings: Settings, rows: Sequence[Row]) -> None:
    evidence = defaultdict(list)
    for file in visits.evidence(connection, [row.id for row in rows]):
        evidence[file.visit_id].append(file)
    for row in rows:
        files = evidence[row.id]
        facts: dict[str, Any] = {"superseded": visits.is_superseded(connection, row)}
        if files:
            report = draft(connection, row, files, settings.policy)
            facts |= _record(connection, settings, row, report)
            if (clinic := clinic_of(files, settings.clinics)) != row.clinic:
                facts |= {"clinic": clinic, "mail_due_at": _mail_time(connection, row, report)}
            if not row.report:
                found_at = min(file.found_at for file in files)
                facts["seconds_to_result"] = (now() - found_at).total_seconds()
        elif row.report:
            facts |= _record(connection, settings, row, replace(row.report, exhibits=()))
        visits.change(connection, row.id, stale_since=None, **facts)


def _record(connection: Connection, settings: Settings, row: Row, report: Report) -> dict[str, Any]:
    """Writes pages before the commit. After a crash the visit is still stale, so both repeat."""
    if report == row.report:
        return {}
    facts: dict[str, Any] = {"version": row.version, "search": report.search_text}
    if row.report and report.says_the_same(row.report):
        visits.relabel(connection, row.id, row.version, report)
    else:
        facts |= (
            {"version": row.version + 1} | _summary(row, report) | _news(connection, row, report)
        )
        visits.add_decision(connection, row.id, facts["version"], report)
        if row.report:
            pictures = visits.pictures(connection, row.report)
            write_report(settings.home, row.report, row.version, pictures, replaced=True)
    write_report(settings.home, report, facts["version"], visits.pictures(connection, report))
    return facts


def _summary(row: Row, report: Report) -> dict[str, Any]:
    urgency = None if report.withdrawn else report.assessment.urgency
    added = digests(report.exhibits) - digests(row.report.exhibits if row.report else ())
    return {
        "taken_on": report.identity.taken_on,
        "urgency": urgency,
        "grade": report.grade,
        "due_on": None if report.withdrawn else report.due_on,
        "signed": report.signed,
        "needs_review": bool(report.assessment.reasons) and not (report.withdrawn or report.signed),
        "state": state_after(State(row.state), row.urgency, urgency, new_photograph=bool(added)),
    }


def _news(connection: Connection, row: Row, report: Report) -> dict[str, Any]:
    """What a new model changes goes to no clinic until a person releases it."""
    if not (row.report and report.is_rescreen_of(row.report)):
        return {"rescreened_from": None, "mail_due_at": _mail_time(connection, row, report)}
    before = row.urgency if row.rescreened_from is None else row.rescreened_from
    return {"rescreened_from": None if before == report.assessment.urgency else before}


def _mail_time(connection: Connection, row: Row, report: Report) -> datetime | None:
    if row.held:
        return None
    if report.signed or (row.report and outbox.has_mail(connection, row.id)):
        return now()  # a correction waits for nothing
    eyes = {exhibit.eye for exhibit in report.exhibits}
    awaited = report.identity.patient and len(eyes) == 1 and eyes < set(Eye)
    can_wait = awaited and report.assessment.urgency is not Urgency.IMMEDIATE
    return now() + (_MAIL_WITHOUT_AN_EYE_AFTER if can_wait else _MAIL_AFTER)
