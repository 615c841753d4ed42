"""The pages on disk: one for each version of a visit's report, and the index.

They follow from the database, and are written outside any lock.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from drcore.clinical.report import Report
from drcore.errors import JobError
from drcore.reports.paths import INDEX, report_path
from drcore.reports.render import embedded, render
from drcore.settings.rules import Letterhead
from drcore.store import archives, evidence, lists, overview, pages, site
from drcore.store.database import Database
from drcore.store.disk import UNFINISHED, write_text
from drcore.store.evidence import Pictures
from drcore.store.lists import Filter, Listing
from drcore.store.pages import Page

_BATCH = 64
_VISITS_LISTED = 500
_FILES_LISTED = 50  # of each outcome


def write_due(database: Database, home: Path) -> int:
    """Writes one batch of reports, deletes those of erased visits, and returns how many."""
    with database.read() as connection:
        if not (due := pages.due(connection, _BATCH)):
            return 0
        shown = [each for page in due if page.report for each in page.report.pictured]
        pictures = evidence.pictures(connection, shown)
        letterhead = site.letterhead(connection)
    for page in {(page.reference, page.version): page for page in due}.values():
        if page.report:
            write_text(
                home / report_path(page.reference, page.version),
                _render(page, page.report, pictures, letterhead),
            )
        else:
            _delete(home, page.reference)
    with database.write() as connection:
        pages.finish(connection, due)
    return len(due)


def find_lost(database: Database, home: Path) -> None:
    """Makes any report whose file has been deleted due again."""
    with database.read() as connection:
        # Counting is much quicker than comparing, and they nearly always agree.
        if sum(1 for _ in _on_disk(home)) == pages.count(connection):
            return
        there = set(_on_disk(home))
        versions = pages.every_version(connection)
        lost = [each for each in versions if report_path(*each).rpartition("/")[2] not in there]
    with database.write() as connection:
        pages.request(connection, lost)


def write_index(database: Database, home: Path, alarms: Sequence[str]) -> None:
    while True:
        with database.read() as connection:
            erasure = site.fact(connection, "last erasure")
            files = overview.file_counts(connection)
            attention = overview.needing_attention(connection, _FILES_LISTED)
            facts = {
                "alarms": alarms,
                "overdue": lists.page(connection, Filter(listing=Listing.OVERDUE), 0),
                "most_overdue": lists.PAGE,
                "letterhead": site.letterhead(connection),
                "missing": overview.missing_count(connection),
                "urgencies": overview.visit_counts(connection),
                "look_back": overview.look_back_count(connection),
                "visits": overview.most_urgent(connection, _VISITS_LISTED),
                "archives": archives.all_archives(connection),
                "unlisted": sum(files[outcome] for outcome in overview.ATTENTION) - len(attention),
            }
        page = render(
            "index.html", files=files, attention=attention, report_path=report_path, **facts
        )
        write_text(home / INDEX, page)
        with database.read() as connection:
            # Or a patient who was erased meanwhile would be back on it.
            if site.fact(connection, "last erasure") == erasure:
                return


def _render(
    page: Page, report: Report, pictures: Mapping[int, Pictures], letterhead: Letterhead
) -> str:
    ids = (each.result_id for each in report.pictured if each.result_id)
    mine = {key: pictures[key] for key in ids if key in pictures}
    sources = {
        key: embedded(each.preview, each.heatmap, each.lesions) for key, each in mine.items()
    }
    replaced = page.version != page.latest
    successor = Path(report_path(page.reference, page.version + 1)).name if replaced else None
    return render(
        "report.html",
        report=report,
        version=page.version,
        sources=sources,
        successor=successor,
        letterhead=letterhead,
    )


def _delete(home: Path, reference: str) -> None:
    versions = (home / report_path(reference, 1)).parent.glob(f"{reference}-*")
    left_by_a_crash = (home / INDEX).parent.glob(f"*{UNFINISHED}")
    for path in (*versions, *left_by_a_crash):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise JobError(f"{path} cannot be deleted: {error.strerror}.") from error


def _on_disk(home: Path) -> Iterator[str]:
    for folder in (home / INDEX).parent.glob("??"):
        with suppress(OSError):
            yield from (name for name in os.listdir(folder) if name.endswith(".html"))
