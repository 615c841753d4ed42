"""What is left when screening costs nothing: the work that more workers cannot share."""

import os
import shutil
import time
from dataclasses import replace

from benchmarks.inputs import archive_of
from benchmarks.measure import Row, use_home
from drcore.clinical.identity import Eye
from drcore.model.bundle import open_bundle
from drcore.model.screener import Screener
from drcore.settings import load_settings
from drcore.site.home import open_site
from scheduler.collector import Collector
from scheduler.intake.sweep import sweep_or_note
from tests.servers import Postgres
from worker.loop import Worker

COUNT = 3000


class Replaying(Screener):
    """Gives real findings again, each as a new photograph of a visit with two."""

    def __init__(self, originals):
        super().__init__(open_bundle())
        self.findings = list(super().screen(originals))

    def screen(self, paths):
        for number in (int(path.stem) for path in paths):
            found = self.findings[number % len(self.findings)]
            who = replace(found.header.identity, patient_id=f"P{number // 2}")
            header = replace(found.header, identity=who, eyes=(list(Eye)[number % 2],))
            yield replace(found, header=header, result=replace(found.result, digest=str(number)))


def ceiling(originals, work):
    screener = Replaying(sorted(archive_of("JPEG", 28, originals, work).iterdir()))
    shutil.rmtree(archive := work / "replayed", ignore_errors=True)
    archive.mkdir()
    for number in range(COUNT):
        (archive / f"{number:05}.jpg").touch()
    yield _rates("SQLite", screener, archive, work)
    with Postgres() as postgres:
        os.environ["DRSCREEN_DATABASE_URL"] = postgres.new_database()
        yield _rates("PostgreSQL", screener, archive, work)
        del os.environ["DRSCREEN_DATABASE_URL"]


def _rates(name, screener, archive, work):
    use_home(work / "home", empty=True)
    settings = load_settings()
    site, archives = open_site(settings, leading=True), settings.archives_for(str(archive))
    assert not sweep_or_note(site, *archives)
    started = time.perf_counter()
    Worker(settings, site.database, screener, "benchmark:1:1").drain(lambda: False)
    stored = time.perf_counter()
    Collector(site, archives).finish()
    reported = time.perf_counter()
    assert len(list(settings.home.glob("reports/*/*.html"))) == COUNT // 2
    site.database.engine.dispose()
    return Row(
        f"{name} and reports alone, {COUNT:,} photographs",
        f"storing {COUNT / (stored - started):.0f}/s, "
        f"reporting {COUNT / (reported - stored):.0f}/s",
        "",
        f"{COUNT / (reported - started):.0f}/s in turn",
        "",
    )
