"""CSV exports, streamed."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import TextIO

from sqlalchemy import Connection

from drcore.clinical import cover
from drcore.clinical.dates import Backlog
from drcore.clinical.grades import Grade
from drcore.clinical.identity import Eye, Header, Identity
from drcore.clinical.reading import Quality
from drcore.clinical.report import Report
from drcore.reports.paths import report_path
from drcore.store import audit, outbox, overview
from drcore.store.overview import VisitSummary

_FLAG = ("false", "true")


def export_images(connection: Connection, out: TextIO, since: datetime | None = None) -> None:
    headings = "path outcome reason patient_id eye taken_on grade referable_probability visit"
    rows = (
        (
            *(row.path, row.outcome, row.reason),
            *((who := row.identity or Identity()).patient_id, who.eye, who.taken_on),
            *(
                _number(row.grade),
                row.referable_probability and round(row.referable_probability, 4),
            ),
            *(row.reference, who.issuer, row.archive, row.model),
            row.missing_since and row.missing_since.date(),
            row.frame,
            *((header := row.header or Header()).accession, header.study, header.series),
            *(header.instance, header.camera),
        )
        for row in overview.every_file(connection, since)
    )
    headings += " issuer archive model missing_since frame"
    write_csv(out, f"{headings} accession study_uid series_uid instance_uid camera".split(), rows)


def export_visits(connection: Connection, out: TextIO, since: datetime | None = None) -> None:
    _write_visits(out, overview.every_visit(connection, since))


def export_look_back(connection: Connection, out: TextIO, since: datetime | None = None) -> None:
    _write_visits(out, overview.every_visit(connection, since, look_back=True))


def export_changes(connection: Connection, out: TextIO, since: datetime | None = None) -> None:
    _write_visits(out, overview.every_visit(connection, since, changed=True))


def export_referrals(connection: Connection, out: TextIO, since: datetime | None = None) -> None:
    def rows() -> Iterator[Iterable[object]]:
        for key, visits in groupby(
            overview.referred_visits(connection, since), lambda it: it.referral_id
        ):
            first, *_ = covered = list(visits)
            yield (
                *(
                    key,
                    first.patient.patient_id,
                    first.patient.issuer,
                    cover.urgency_of(covered).key,
                ),
                *(min(each.report.due_on for each in covered), first.state, first.state_on),
                *(first.clinic, _FLAG[all(each.held for each in covered)]),
                " ".join(each.reference for each in covered),
            )

    headings = "referral patient_id issuer urgency due_on state state_on clinic held visits"
    write_csv(out, headings.split(), rows())


def export_readings(connection: Connection, out: TextIO) -> None:
    """Each eye of each signed visit, beside what the model had proposed."""
    rows = (
        (
            *(visit.id, visit.reference, reading.grader, reading.signed_on, signed.eye),
            *(signed.quality, _number(signed.grade), _FLAG[signed.oedema]),
            *(proposed.quality, _number(proposed.grade)),
        )
        for visit in overview.signed_visits(connection)
        if (reading := visit.report.reading)
        for signed, proposed in zip(reading.eyes, reading.proposed, strict=True)
    )
    headings = "number visit grader signed_on eye quality grade oedema model_quality model_grade"
    write_csv(out, headings.split(), rows)


def export_labels(connection: Connection, out: TextIO) -> None:
    """Each photograph of a signed eye takes that eye's grade, as public sets do."""

    def rows() -> Iterator[Iterable[object]]:
        for row in overview.signed_files(connection):
            who = row.identity
            eye = who.eye or row.report.eye_of(row.path)  # the picture may have supplied it
            signed = row.report.signed_grade(eye) or row.report.signed_grade(who.eye)
            if signed and signed.quality is Quality.GRADABLE and signed.grade is not None:
                patient = f"{who.issuer}/{who.patient_id}" if who.patient else row.report.reference
                yield (
                    Path(row.location, row.path),
                    signed.grade.value,
                    patient,
                    eye,
                    row.camera,
                    row.report.reference,
                )

    write_csv(out, ["file", "grade", "patient", "eye", "source", "visit"], rows())


def export_audit(connection: Connection, out: TextIO, patient: tuple[str, str] | None) -> None:
    rows = (
        (row.at.isoformat(timespec="seconds"), row.actor, row.action, row.reference, row.detail)
        for row in audit.trail(connection, patient)
    )
    write_csv(out, ["at", "actor", "action", "visit", "detail"], rows)


def export_outbox(connection: Connection, out: TextIO) -> None:
    rows = (
        (
            *(row.id, row.state, row.kind, row.reference, row.urgency.key),
            *(row.to.clinic, row.to.recipient, row.attempts),
            *(row.tried_at and row.tried_at.isoformat(timespec="seconds"), row.reply),
        )
        for row in outbox.every_message(connection)
    )
    headings = "number state kind reference urgency clinic recipient attempts tried_at reply"
    write_csv(out, headings.split(), rows)


def write_csv(out: TextIO, headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(out)
    writer.writerow(headings)
    writer.writerows([_as_text(cell) for cell in row] for row in rows)


def _write_visits(out: TextIO, visits: Iterable[VisitSummary]) -> None:
    headings = "visit patient_id taken_on urgency due_on report issuer clinic state urgency_before"
    rows = (
        (
            *(row.reference, row.patient_id, row.taken_on, row.urgency.key, row.due_on),
            *(report_path(row.reference, row.version), row.issuer, row.clinic, row.state),
            None if row.rescreened_from is None else row.rescreened_from.key,
            *(_FLAG[row.needs_review], _FLAG[row.signed], _FLAG[row.backlog is not Backlog.NO]),
            *(_FLAG[row.backlog.held], _FLAG[row.superseded], row.note),
            *(_distinct(row.headers, fact) for fact in ("accession", "study", "camera")),
            *_eye_grades(row.report),
            *(row.version, row.decided_at.isoformat(timespec="seconds"), row.id, row.found_on),
            *(_number(row.report.grade), math.floor(row.seconds_to_result), row.state_on),
        )
        for row in visits
    )
    headings += " needs_review signed look_back held superseded note accession study_uid camera"
    headings += " right_grade left_grade version decided_at number found_on grade"
    write_csv(out, f"{headings} seconds_to_result state_on".split(), rows)


def _distinct(headers: Iterable[Header], fact: str) -> str:
    return "; ".join(sorted({getattr(header, fact) for header in headers} - {""}))


def _eye_grades(report: Report) -> list[int | None]:
    """Right, then left. An eye that was not seen well has none, unless it shows disease."""
    grades = {each.eye: each.grade for each in report.eye_grades}
    return [_number(grades.get(eye)) for eye in Eye]


def _number(grade: Grade | None) -> int | None:
    return None if grade is None else grade.value


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip(" ").startswith(
        ("=", "+", "-", "@", "\t", "\r", "\n")
    ):
        return f"'{cell}"
    return cell
