"""Large archives and large databases."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing
from functools import partial

from benchmarks.inputs import archive_of
from benchmarks.large import grow
from benchmarks.measure import Row, in_turn, timed, use_home
from drcore.reports.paths import report_path
from drcore.settings import load_settings
from drcore.store import pages
from drcore.store.database import Database
from tests.pictures import SICK, dicom
from tests.site import COMMAND

SMALL, LARGE, ROWS = 100_000, 1_000_000, 500_000
# `run` would go on to screen every file.
_SWEEP_ONLY = """
import sys
from drcore.settings import load_settings
from drcore.site.home import open_site
from scheduler.intake.sweep import sweep_or_note
site = open_site(load_settings(), leading=True)
sys.exit(sweep_or_note(site, *site.settings.archives_for(sys.argv[1])) or None)
"""


def sweeps(originals, work):
    for layout in ("nested", "in one folder"):
        first, again = {}, {}
        for count in (SMALL, LARGE):
            archive = _empty_files(work, layout, count)
            use_home(work / "home", empty=True)
            first[count] = timed([sys.executable, "-c", _SWEEP_ONLY, archive])
            with closing(sqlite3.connect(work / "home/drscreen.sqlite")) as database, database:
                database.execute("UPDATE file SET outcome = 'unsupported', due_at = NULL")
            trials = [[*COMMAND, "run", archive], ["find", archive, "-printf", "%p %s %T@\\n"]]
            again[count], find = in_turn(
                *(partial(timed, each) for each in trials), rounds=3 if count == SMALL else 1
            )
            if count == SMALL:
                yield Row(
                    f"`run`, {count:,} unchanged files, {layout}",
                    f"{again[count].seconds:.2f} s",
                    f"`find -printf`: {find.seconds:.2f} s",
                    f"{again[count].seconds / (3 * find.seconds + 1):.2f} of the target",
                    "3x, plus 1 s",
                )
        for name, costs in (("First sweep", first), ("`run`, unchanged", again)):
            path = f"{name}, {LARGE:,} files {layout}"
            yield _growth(path, costs[LARGE], f"{SMALL:,}", costs[SMALL], "12x; 1.5x")


def full_database(originals, work):
    for rows in (0, ROWS // 10, ROWS):
        _fill(work / f"home-{rows}", rows, work)

    def add_ten(rows):
        use_home(work / f"home-{rows}")
        return timed([*COMMAND, "run", next(tens[rows])])

    tens = {rows: _tens(originals, work) for rows in (0, ROWS)}
    empty, full = in_turn(partial(add_ten, 0), partial(add_ten, ROWS))
    yield Row(
        f"`run`, 10 new photographs on a database of {ROWS:,}",
        f"{full.seconds:.2f} s",
        f"on an empty one: {empty.seconds:.2f} s",
        f"{full.seconds / empty.seconds:.2f}x the time",
        "1.5x",
    )
    [status] = in_turn(partial(timed, [*COMMAND, "status"]))
    yield Row("`status` on that database", f"{status.seconds:.2f} s", "", "", "0.5 s")
    for what in ("images", "visits"):
        costs = {}
        for rows in (ROWS // 10, ROWS):
            use_home(work / f"home-{rows}")
            costs[rows] = timed([*COMMAND, "export", what])
        path = f"`export {what}` of that database"
        yield _growth(path, costs[ROWS], "a tenth", costs[ROWS // 10], "flat memory")


def _growth(path, large, name, small, target):
    return Row(
        path,
        f"{large.seconds:.1f} s, {large.megabytes:.0f} MB",
        f"{name}: {small.seconds:.1f} s, {small.megabytes:.0f} MB",
        f"{large.seconds / small.seconds:.1f}x the time, "
        f"{large.megabytes / small.megabytes:.2f}x the memory",
        target,
    )


def _empty_files(work, layout, count):
    """A sweep never opens a file. Nested, there are four to a visit's folder."""
    root = work / f"files-{count}-{layout}".replace(" ", "-")
    if not root.exists():
        unfinished = root.with_suffix(".partial")
        for number in range(count):
            folder = (
                f"{unfinished}/{number // 4000}/{number // 4}" if layout == "nested" else unfinished
            )
            if not number % 4:
                os.makedirs(folder, exist_ok=True)
            os.close(os.open(f"{folder}/{number}.dcm", os.O_CREAT))
        unfinished.rename(root)
    return root


def _fill(home, rows, work):
    use_home(home, empty=True)
    (seed := work / "one-visit").mkdir(exist_ok=True)
    for number, side in enumerate("RL"):
        (seed / f"{side}.dcm").write_bytes(dicom(number, SICK, "seed", side))
    timed([*COMMAND, "run", seed])
    if rows:
        grow(database := Database(load_settings()), rows)
        with database.read() as connection:  # or `run` would write them all again
            for page in (home / report_path(*each) for each in pages.every_version(connection)):
                page.parent.mkdir(exist_ok=True)
                page.touch()
        database.engine.dispose()


def _tens(originals, work):
    """A folder of ten photographs for each round."""
    paths = sorted(archive_of("JPEG DICOM", 600, originals, work).iterdir())
    for start in range(0, len(paths), 10):
        shutil.rmtree(folder := work / f"ten-{start}", ignore_errors=True)
        folder.mkdir()
        for path in paths[start : start + 10]:
            shutil.copy(path, folder)
        yield folder
