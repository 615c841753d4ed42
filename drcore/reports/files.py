"""The pages on disk: one for each version of a visit's report, and the index."""

from collections.abc import Mapping
from pathlib import Path

from drcore.clinical.report import Report
from drcore.reports.paths import INDEX, report_path
from drcore.reports.render import embedded_pair, render
from drcore.store import archives, overview
from drcore.store.database import Database
from drcore.store.disk import write_text

_VISITS_LISTED = 500
_FILES_LISTED = 50  # of each outcome


def write_report(
    home: Path,
    report: Report,
    version: int,
    pictures: Mapping[int, tuple[bytes, bytes]],
    *,
    replaced: bool = False,
) -> None:
    sources = {result_id: embedded_pair(*stored) for result_id, stored in pictures.items()}
    successor = Path(report_path(report.reference, version + 1)).name if replaced else None
    page = render(
        "report.html", report=report, version=version, sources=sources, successor=successor
    )
    write_text(home / report_path(report.reference, version), page)


def write_index(database: Database, home: Path) -> None:
    with database.read() as connection:
        files = overview.file_counts(connection)
        attention = overview.needing_attention(connection, _FILES_LISTED)
        page = render(
            "index.html",
            files=files,
            missing=overview.missing_count(connection),
            urgencies=overview.visit_counts(connection),
            look_back=overview.look_back_count(connection),
            visits=overview.most_urgent(connection, _VISITS_LISTED),
            attention=attention,
            unlisted=sum(files[outcome] for outcome in overview.ATTENTION) - len(attention),
            archives=archives.all_archives(connection),
            report_path=report_path,
        )
    write_text(home / INDEX, page)


def delete_reports(home: Path, reference: str) -> None:
    versions = (home / report_path(reference, 1)).parent.glob(f"{reference}-*")
    left_by_a_crash = (home / INDEX).parent.glob("*.partial")
    for path in (*versions, *left_by_a_crash):
        path.unlink(missing_ok=True)
