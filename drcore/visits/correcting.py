"""Reassigning a photograph, and erasing a patient."""

from dataclasses import replace

from drcore.archives.paths import printable
from drcore.clinical.identity import Identity
from drcore.errors import JobError
from drcore.reports.files import delete_reports, write_index, write_report
from drcore.settings import Settings
from drcore.store import audit, corrections, visits
from drcore.store.database import Database


def reassign(database: Database, path: str, correction: Identity, actor: str) -> None:
    with database.alone() as connection:
        files = corrections.files_at(connection, printable(path))
        if not files:
            raise JobError(f"No swept file is called {path}; `drscreen export images` lists them.")
        if len(files) > 1:
            raise JobError(f"{path} is in more than one archive. Give its whole path.")
        if not files[0].digest:
            raise JobError(f"{path} has no screened photograph to reassign.")
        corrections.reassign(connection, files[0].digest, correction)
        audit.record(connection, actor, "reassigned", files[0].reference or "")


def issuer_of(database: Database, patient_id: str, chosen: str | None) -> str:
    with database.read() as connection:
        issuers = corrections.issuers_of(connection, patient_id) if patient_id else []
    issuers = [issuer for issuer in issuers if chosen in (None, issuer)]
    if not issuers:
        raise JobError("No patient has that ID. It must match exactly, with any leading zeros.")
    if len(issuers) > 1:
        raise JobError(f"That ID has several issuers. Choose with --issuer from {issuers}.")
    return issuers[0]


def erase(database: Database, settings: Settings, issuer: str, patient_id: str, actor: str) -> int:
    with database.alone() as connection:
        references, elsewhere = corrections.erase(connection, issuer, patient_id)
        for row in elsewhere:
            pictures = visits.pictures(connection, row.report)
            left = tuple(
                each if each.result_id in pictures else replace(each, path="", scores=None)
                for each in row.report.exhibits
            )
            report = replace(row.report, exhibits=left)
            visits.relabel(connection, row.id, row.version, report)
            write_report(
                settings.home, report, row.version, pictures, replaced=row.version < row.latest
            )
        for reference in references:
            # Before the commit: after it, nothing would say which pages were theirs.
            delete_reports(settings.home, reference)
            audit.record(connection, actor, "erased", reference)
    database.purge_log()
    write_index(database, settings.home)
    return len(references)
