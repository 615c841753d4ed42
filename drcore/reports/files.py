"""The pages on disk: one for each version of a visit's report, and the index."""

import os
from collections.abc import Mapping
from pathlib import Path

from drcore.errors import Problem
from drcore.reports.paths import INDEX, report_path
from drcore.reports.render import embedded_pair, render
from drcore.screening.report import Report
from drcore.store import archives, overview
from drcore.store.database import Database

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
    write_page(home / report_path(report.reference, version), page)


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
    write_page(home / INDEX, page)


def delete_reports(home: Path, reference: str) -> None:
    versions = (home / report_path(reference, 1)).parent.glob(f"{reference}-*")
    left_by_a_crash = (home / INDEX).parent.glob("*.partial")
    for path in (*versions, *left_by_a_crash):
        path.unlink(missing_ok=True)


def write_page(path: Path, page: str) -> None:
    """Whole or not at all, and not at all if nothing changed."""
    data = page.encode()
    try:
        if path.exists() and path.read_bytes() == data:
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}.partial")
        unfinished.write_bytes(data)
        unfinished.replace(path)
    except OSError as error:
        raise Problem(f"{path} cannot be written: {error.strerror}.") from error
