"""Each photograph in a file counts in its visit, and so does a colour file that is refused."""

import csv
import io

import pytest

from drcore.clinical.identity import Identity
from drcore.errors import JobError
from drcore.reports import exports
from drcore.store import queue
from drcore.visits import correcting
from tests.drcore.imaging.test_frames import frames, paged
from tests.pictures import SICK, dicom, eye, saved

HEIC = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"
PATTERN = 'pattern = "{patient_id}/{eye}*"'


def several(*pictures, patient="P1"):
    return saved(frames(*pictures, PatientID=patient, ImageLaterality="R"))


def rows(site, *columns):
    with site.database.read() as connection:
        exports.export_images(connection, out := io.StringIO())
    found = csv.DictReader(io.StringIO(out.getvalue()))
    return sorted(tuple(row[name] for name in columns) for row in found if row["frame"])


@pytest.fixture
def stack(site):
    """Two healthy eyes, and a file whose second frame is not."""
    site.visit()
    site.put("x.dcm", several(eye(2), eye(3, SICK)))
    site.screen()
    return site


def test_each_frame_has_a_row_and_a_place_in_the_report(stack):
    stack.screen()
    [visit] = stack.visits()
    assert visit["urgency"] in ("referral", "urgent", "immediate")
    assert visit["report"].endswith("v1.html")
    assert rows(stack, "path", "frame", "outcome", "visit", "missing_since") == [
        ("x.dcm", frame, "graded", visit["visit"], "") for frame in "12"
    ]
    assert "x.dcm, frame 2" in stack.report(visit)


def test_frames_are_renamed_copied_and_lost_together(any_site, stack):
    before = stack.visits()
    (stack.archive / "x.dcm").rename(stack.archive / "y.dcm")
    stack.screen()
    assert rows(stack, "path", "frame") == [("y.dcm", "1"), ("y.dcm", "2")]
    stack.put("z.dcm", (stack.archive / "y.dcm").read_bytes())
    stack.screen()
    assert rows(stack, "path", "outcome")[2:] == [("z.dcm", "duplicate")] * 2
    for name in ("y.dcm", "z.dcm"):
        (stack.archive / name).rename(stack.folder / name)
    stack.screen()
    assert all(since for [since] in rows(stack, "missing_since"))
    (stack.folder / "y.dcm").rename(stack.archive / "y.dcm")
    stack.screen()
    assert rows(stack, "path", "missing_since") == [("y.dcm", "")] * 2
    assert stack.visits() == before


def test_a_frame_that_is_dropped_from_its_file_still_counts(stack):
    before = stack.urgencies()
    stack.put("x.dcm", several(eye(2)))
    stack.screen()
    assert (stack.urgencies(), rows(stack, "frame")) == (before, [])


def test_a_corrected_id_moves_every_frame(stack):
    sick = stack.urgencies()["P1"]
    stack.put("x.dcm", several(eye(2), eye(3, SICK), patient="P2"))
    stack.screen()
    assert stack.urgencies() == {"P1": "routine", "P2": sick}


def test_a_person_can_reassign_one_frame_or_all(stack):
    correcting.reassign(stack.database, "x.dcm", Identity(patient_id="P2"), "me", frame=2)
    stack.collect()
    assert rows(stack, "frame", "patient_id") == [("1", "P1"), ("2", "P2")]
    stack.reassign("x.dcm", patient_id="P3")
    assert rows(stack, "patient_id") == [("P3",)] * 2
    with pytest.raises(JobError, match="frame 3"):
        correcting.reassign(stack.database, "x.dcm", Identity(patient_id="P2"), "me", frame=3)


def test_no_frame_of_an_erased_patient_returns(stack):
    stack.erase("P1")
    stack.put("copy.dcm", several(eye(2), eye(3, SICK), eye(4)))
    stack.put("x.dcm", several(eye(2), eye(3, SICK)))
    stack.screen()
    assert (stack.visits(), list(stack.images())) == ([], [""])


def test_a_new_model_screens_every_frame_again(stack, monkeypatch):
    monkeypatch.setitem(vars(stack.screener.bundle), "version", "newer")
    assert stack.database.retrying(lambda it: queue.requeue_outdated(it, "newer")) == 3
    stack.screen()
    assert rows(stack, "frame", "model") == [("1", "newer"), ("2", "newer")]


def test_with_no_patient_a_files_pages_make_one_visit_that_no_other_file_ends(site):
    site.put("x.tif", paged("TIFF", eye(0), eye(1, SICK)))
    site.screen()
    [referred] = site.visits()
    site.put("x.tif", paged("TIFF", eye(2), eye(3)))
    site.screen()
    assert [each["urgency"] for each in site.visits()] == [referred["urgency"], "routine"]


def test_a_cut_page_is_a_failed_attempt_until_the_file_is_whole(site):
    site.configure_archive(PATTERN)
    whole = paged("TIFF", eye(0), eye(1, SICK))
    site.put("P1/right.tif", whole[: len(whole) * 3 // 4])
    site.screen()
    assert "unreadable" in site.report(site.visits()[0]).lower()
    site.put("P1/right.tif", whole)
    site.screen()
    assert rows(site, "outcome") == [("graded",)] * 2
    assert "unreadable" not in site.report(site.visits()[0]).lower()


def test_a_refused_colour_file_blocks_an_all_clear_until_that_eye_is_seen(any_site):
    any_site.configure_archive(PATTERN)
    any_site.put("P1/right.heic", HEIC)
    any_site.put("P2/right.dcm", dicom(patient="P2", side="R", NumberOfFrames=300))
    any_site.put("P3/right.dcm", dicom(patient="P3", side="R", ImageType=["A", "B", "FA"]))
    any_site.screen()
    assert any_site.urgencies() == {"P1": "review", "P2": "review"}
    assert set(any_site.outcomes().values()) == {"unsupported"}
    any_site.visit("P2")
    any_site.screen()
    [visit] = [each for each in any_site.visits() if each["patient_id"] == "P2"]
    assert visit["urgency"] == "routine"
    assert "a video" in any_site.report(visit)
