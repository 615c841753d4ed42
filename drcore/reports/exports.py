"""CSV exports, streamed."""

import csv
from collections.abc import Iterable, Sequence
from typing import TextIO

from sqlalchemy import Connection

from drcore.reports.paths import report_path
from drcore.screening.identity import Identity
from drcore.screening.policy import Urgency
from drcore.store import overview


def export_images(connection: Connection, out: TextIO) -> None:
    headings = "path outcome reason patient_id eye taken_on grade referable_probability visit"
    rows = (
        (
            *(row.path, row.outcome, row.reason),
            *((who := row.identity or Identity()).patient_id, who.eye, who.taken_on),
            *(row.grade, row.referable_probability and round(row.referable_probability, 4)),
            *(row.reference, who.issuer, row.archive, row.model),
            row.missing_since and row.missing_since.date(),
        )
        for row in overview.every_file(connection)
    )
    write_csv(out, f"{headings} issuer archive model missing_since".split(), rows)


def export_visits(connection: Connection, out: TextIO) -> None:
    headings = (
        "visit patient_id taken_on urgency due_on report issuer needs_review look_back superseded"
    )
    rows = (
        (
            *(row.reference, row.patient_id, row.taken_on, Urgency(row.urgency).key, row.due_on),
            *(report_path(row.reference, row.version), row.issuer),
            *(str(flag).lower() for flag in (row.needs_review, row.look_back, row.superseded)),
        )
        for row in overview.every_visit(connection)
    )
    write_csv(out, headings.split(), rows)


def write_csv(out: TextIO, headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(out)
    writer.writerow(headings)
    writer.writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip(" ").startswith(
        ("=", "+", "-", "@", "\t", "\r", "\n")
    ):
        return f"'{cell}"
    return cell
