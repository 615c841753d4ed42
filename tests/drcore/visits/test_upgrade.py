"""An upgrade screens what it can newly read, unasked, and leaves the rest as it was."""

from dataclasses import replace
from datetime import timedelta
from importlib import import_module

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import update

from drcore.clinical.finding import Finding
from drcore.clinical.grades import Grade, Outcome
from drcore.store import queue, tables
from drcore.store.columns import now
from tests.drcore.imaging.forms import deep
from tests.drcore.imaging.test_frames import frames, paged
from tests.pictures import SICK, TODAY, dicom, encoded, eye, saved

MIGRATION = import_module("drcore.migrations.versions.0004_every_photograph")


@pytest.fixture
def upgrade(site, monkeypatch):
    """Screens as version 0.1 did, then migrates and screens again. Returns the visits between."""
    screen = site.screener.screen

    def as_released(path):
        found = next(screen([path]))
        if found.corrected:
            scores = replace(found.result.scores, grade=Grade.NONE)
            digest = "black" if path.stem == "8" else found.result.digest
            dark = replace(found.result, scores=scores, digest=digest)
            return replace(found, outcome=Outcome.UNGRADABLE, result=dark, corrected=False)
        if found.colour or path.suffix == ".bmp" or (found.frames and path.suffix == ".dcm"):
            return Finding(outcome=Outcome.UNSUPPORTED, reason="not read", header=found.header)
        return replace(found.photographs[0], frame=None)

    def upgrade(days_later=0):
        with monkeypatch.context() as patch:
            patch.setattr(site.screener, "screen", lambda paths: map(as_released, paths))
            site.screen()
        before = site.visits()
        with site.database.write() as connection:
            found = {"found_at": now() - timedelta(days_later), "first_sweep": False}
            connection.execute(update(tables.file).values(found))
            with Operations.context(MigrationContext.configure(connection)):
                MIGRATION.queue_what_may_now_be_read()
        site.screen()
        with site.database.read() as connection:
            assert queue.backlog(connection) == 0
        return before

    return upgrade


def refers(visit):
    return visit["urgency"] in ("referral", "urgent", "immediate")


def test_refused_files_are_screened_and_old_ones_are_backlog(any_site, site, upgrade):
    site.configure_archive('pattern = "{patient_id}/{taken_on}/{eye}"')
    site.put(f"OLD/{TODAY - timedelta(100)}/left.bmp", encoded(eye(0, SICK), "BMP"))
    site.put(f"NEW/{TODAY}/left.dcm", saved(frames(eye(1), eye(2, SICK), PatientID="NEW")))
    site.put("video.dcm", dicom(patient="VIDEO", NumberOfFrames=99))
    assert upgrade() == []
    found = {each["patient_id"]: (refers(each), each["held"]) for each in site.visits()}
    assert found == {"OLD": (True, "true"), "NEW": (True, "false"), "VIDEO": (False, "false")}


def test_an_undated_file_is_as_old_as_the_day_it_was_found(site, upgrade):
    site.put("x.bmp", encoded(eye(0, SICK), "BMP"))
    upgrade(days_later=40)
    assert [each["held"] for each in site.visits()] == ["true"]


def test_a_tiffs_other_pages_join_its_visit(site, upgrade):
    site.put("x.tif", paged("TIFF", eye(0), eye(1, SICK)))
    [before] = upgrade()
    [after] = site.visits()
    assert (before["urgency"], refers(after), after["visit"]) == ("routine", True, before["visit"])


def test_a_picture_that_was_misread_is_graded_again(site, upgrade):
    for bits in (8, 12):
        made = deep(eye(bits, SICK), bits, said=16)
        made.PatientID, made.StudyInstanceUID = f"P{bits}", f"1.2.{bits}"
        site.put(f"{bits}.dcm", saved(made))
    assert [each["urgency"] for each in upgrade()] == ["review"] * 2
    assert [refers(each) for each in site.visits()] == [True] * 2


def test_what_reads_as_before_is_not_decided_again(site, upgrade):
    site.put("one.tif", encoded(eye(), "TIFF"))
    site.put("cut.dcm", dicom()[:9000])
    site.put("notes.txt", b"notes")
    assert upgrade() == site.visits()
    assert site.outcomes() == {
        "one.tif": "graded",
        "cut.dcm": "unreadable",
        "notes.txt": "unsupported",
    }
