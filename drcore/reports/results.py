"""The lists of results, as CSV."""

from typing import TextIO

from sqlalchemy import Connection

from drcore.clinical.entries import Order
from drcore.reports.exports import write_csv
from drcore.store import outbox, results
from drcore.store.messages import Kind


def export_results(connection: Connection, out: TextIO) -> None:
    rows = (
        (
            *(row.id, row.state, "withdrawal" if row.kind is Kind.RETRACTION else row.kind),
            *(row.reference, row.urgency.key, row.to.recipient, row.attempts),
            *(row.tried_at and row.tried_at.isoformat(timespec="seconds"), row.reply),
            *((order or Order()).accession, (order or Order()).study, "yes" * row.to_check),
        )
        for row, order in outbox.every_result(connection)
    )
    headings = "number state kind visit urgency destination attempts tried_at reply"
    write_csv(out, f"{headings} accession study_uid to_check".split(), rows)


def export_unsettled(connection: Connection, out: TextIO) -> None:
    rows = (
        (
            *(each.reference, each.report.assessment.urgency.key, each.patient.patient_id),
            " ".join(each.report.doubts) if each.patient.patient_id else "There is no patient ID.",
        )
        for each in results.kept_out(connection)
    )
    write_csv(out, ["visit", "urgency", "patient_id", "why"], rows)
