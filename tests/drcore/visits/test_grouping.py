"""From files to visits, through the real model and both databases."""

import os
from datetime import date, timedelta
from functools import partial

import cv2
import pytest
import skimage.data

from drcore.clinical.identity import Eye
from drcore.errors import JobError
from drcore.store import archives, columns, grouping
from tests.pictures import SICK, TODAY, dataset, dicom, encoded, eye, jpeg, numbered, saved

REFERRED = ("referral", "urgent", "immediate")


def test_a_visit_is_one_patient_on_one_day(any_site):
    any_site.visit("well")
    any_site.visit("ill", 2, SICK)
    any_site.visit("well", 4, day=TODAY - timedelta(days=3))
    any_site.visit("well", 6, IssuerOfPatientID="elsewhere")
    any_site.screen()
    first, *others = any_site.visits()
    assert (first["patient_id"], first["urgency"] in REFERRED) == ("ill", True)
    assert [each["urgency"] for each in others] == ["routine"] * 3
    assert all(each["report"].endswith("-v1.html") for each in any_site.visits())


def test_empty_ids_are_never_pooled(site):
    site.visit("")
    site.screen()
    assert [each["urgency"] for each in site.visits()] == ["routine"] * 2
    assert "this photograph only" in site.report(site.visits()[0])


def test_undated_photographs_group_by_study_and_never_take_the_files_time(site):
    site.visit(day=None, StudyInstanceUID="1.2")
    site.visit(seed=2, day=None, StudyInstanceUID="1.3")
    site.visit(seed=4, day=None)
    site.screen()
    assert [(each["taken_on"], each["urgency"]) for each in site.visits()] == [("", "routine")] * 3
    assert "the day the file was found" in site.report(site.visits()[0])


def test_a_late_second_eye_makes_a_new_version_and_marks_the_old(any_site):
    any_site.put("a.dcm", dicom(side="R"))
    any_site.screen()
    (before,) = any_site.visits()
    assert before["urgency"] == "review"
    assert "The left eye has no photograph" in any_site.report(before)
    any_site.put("b.dcm", dicom(1, side="L"))
    any_site.screen()
    (after,) = any_site.visits()
    assert (after["visit"], after["urgency"]) == (before["visit"], "routine")
    assert "Replaced" in any_site.report(before)
    assert "Replaced" not in any_site.report(after)


def test_a_damaged_file_counts_in_its_visit_until_it_is_whole(any_site):
    any_site.visit()
    any_site.put("P1-0/b.dcm", dicom(1)[:-5000])
    any_site.screen()
    assert any_site.urgencies() == {"P1": "review"}
    assert "Unreadable" in any_site.report(any_site.visits()[0])
    any_site.put("P1-0/b.dcm", dicom(1))
    any_site.screen()
    assert any_site.urgencies() == {"P1": "routine"}


def test_an_ungradable_eye_never_reads_as_clear(site):
    site.put("blurred.jpg", encoded(cv2.GaussianBlur(eye(), (0, 0), 16)))
    site.screen()
    (visit,) = site.visits()
    assert visit["urgency"] == "review"
    assert "no apparent" not in site.report(visit).lower()
    assert "No apparent" not in (site.home / "reports/index.html").read_text()


def test_a_picture_of_something_else_counts_only_when_it_is_all_there_is(site):
    site.put("hand.dcm", saved(dataset(skimage.data.astronaut())))
    site.put("cat.jpg", encoded(skimage.data.chelsea()))
    site.put("oct.dcm", dicom(9, patient="P2", NumberOfFrames=40, Modality="OPT"))
    site.screen()
    assert site.urgencies() == {"P1": "review"}
    site.visit()
    site.screen()
    before = site.visits()
    assert site.urgencies() == {"P1": "routine"}
    site.put("cup.dcm", saved(dataset(skimage.data.coffee())))
    site.screen()
    assert site.visits() == before


@pytest.mark.parametrize("data", [jpeg, dicom])
def test_a_copied_renamed_touched_or_vanished_file_makes_no_new_referral(any_site, data):
    content = data(0, SICK)
    any_site.put("one", content)
    any_site.put("notes.txt", b"so that the folder is never empty")
    any_site.screen()
    before = any_site.visits()
    steps = [
        (lambda: any_site.put("copy", content), {"one": "graded", "copy": "duplicate"}),
        (lambda: any_site.put("one", content), None),
        ((any_site.archive / "one").unlink, {"copy": "graded"}),
        (
            lambda: (any_site.archive / "copy").rename(any_site.archive / "moved"),
            {"moved": "graded"},
        ),
        ((any_site.archive / "moved").unlink, {"moved": "graded"}),
    ]
    for step, outcomes in steps:
        step()
        any_site.screen()
        assert any_site.visits() == before
        assert not outcomes or any_site.outcomes() == outcomes | {"notes.txt": "unsupported"}
    assert any_site.images()["moved"]["missing_since"]
    assert "moved" in any_site.report(before[0])


@pytest.mark.parametrize("data", [jpeg, dicom])
def test_a_replaced_file_updates_its_visit(any_site, data):
    any_site.put("one", data())
    any_site.screen()
    (before,) = any_site.visits()
    any_site.put("one", data(1, SICK))
    any_site.screen()
    (after,) = any_site.visits()
    assert after["visit"] == before["visit"]
    assert after["urgency"] in REFERRED


def test_overwriting_a_referable_photograph_never_clears_it(any_site):
    any_site.put("named", dicom(0, SICK)), any_site.put("nameless", jpeg(1, SICK))
    any_site.screen()
    any_site.put("named", dicom(2)), any_site.put("nameless", jpeg(3))
    any_site.screen()
    first, named, other = any_site.visits()
    assert (first["urgency"] in REFERRED, named["urgency"], other["urgency"]) == (
        True,
        "review",
        "routine",
    )
    assert "graded worse has been overwritten" in any_site.report(named)


@pytest.mark.parametrize(
    "successor",
    [
        lambda: dicom(3, patient="P2"),
        lambda: b"",
        lambda: saved(dataset(eye(3) // 16)),
        lambda: dicom(3, side="R"),
    ],
)
def test_reusing_a_file_name_loses_no_referral(site, successor):
    site.put("IMG1.dcm", dicom(0, SICK))
    site.screen()
    site.put("IMG1.dcm", successor())
    site.screen()
    assert site.urgencies()["P1"] in REFERRED


def test_two_nameless_files_that_swap_names_keep_their_visits(site):
    site.put("a", jpeg(0, SICK)), site.put("b", jpeg(1))
    site.screen()
    before = site.visits()
    site.put("b", jpeg(0, SICK)), site.put("a", jpeg(1))
    site.screen()
    assert site.visits() == before


def test_a_corrected_id_moves_the_photograph(any_site):
    any_site.put("a.dcm", dicom(0, SICK, "wrong"))
    any_site.screen()
    (before,) = any_site.visits()
    any_site.put("a.dcm", dicom(0, SICK, "right"))
    any_site.screen()
    assert list(any_site.urgencies()) == ["right"]
    assert "Replaced" in any_site.report(before)
    assert "Withdrawn" in any_site.report({"report": before["report"].replace("-v1", "-v2")})


def test_the_same_pixels_under_two_patients_put_both_in_review(any_site):
    any_site.visit("A")
    any_site.screen()
    any_site.visit("B")
    any_site.screen()
    assert any_site.urgencies() == {"A": "review", "B": "review"}
    assert all("another patient" in any_site.report(each) for each in any_site.visits())
    for name in ("a", "b"):
        (any_site.archive / f"A-0/{name}.dcm").unlink()
    any_site.screen()
    assert any_site.urgencies() == {"B": "routine"}


def test_one_picture_under_many_patients_is_placed_without_revisiting_them(any_site, monkeypatch):
    for number in range(8):
        any_site.put(f"{number}.dcm", dicom(patient=f"P{number}"))
    any_site.screen()
    rivals, rivals_of = [], grouping.rivals_of
    monkeypatch.setattr(
        grouping, "rivals_of", lambda *given: rivals.extend(found := rivals_of(*given)) or found
    )
    any_site.put("8.dcm", dicom(patient="P8")), any_site.put("copy.dcm", dicom(patient="P5"))
    any_site.screen()
    assert [each.who.patient_id for each in rivals] == ["P0", "P1", "P5"]
    assert any_site.outcomes()["copy.dcm"] == "duplicate"
    assert all("another patient" in any_site.report(each) for each in any_site.visits())
    for path in set(any_site.archive.iterdir()) - {any_site.archive / "6.dcm"}:
        path.unlink()
    any_site.screen()
    [visit] = any_site.visits()
    assert visit["patient_id"] == "P6"
    assert "another patient" not in any_site.report(visit)


def test_one_id_with_two_birth_dates_puts_both_visits_in_review(any_site):
    any_site.visit(PatientBirthDate="19500101", day=TODAY - timedelta(days=1))
    any_site.screen()
    any_site.visit(seed=2, PatientBirthDate="19610101")
    any_site.screen()
    assert [each["urgency"] for each in any_site.visits()] == ["review"] * 2
    for each in any_site.visits():
        assert all(words in any_site.report(each) for words in ("date of birth", "1950", "1961"))


def test_a_later_visit_supersedes_a_look_back(any_site):
    any_site.visit(day=date(2015, 1, 1))
    any_site.screen()
    any_site.visit(seed=2)
    any_site.screen()
    flags = {
        each["taken_on"]: (each["look_back"], each["superseded"]) for each in any_site.visits()
    }
    assert flags == {"2015-01-01": ("true", "true"), str(TODAY): ("false", "false")}


def test_a_pattern_or_manifest_added_later_regroups_without_screening_again(any_site):
    any_site.put("7/x_left.jpg", jpeg()), any_site.put("7/x_right.jpg", jpeg(1, side="R"))
    any_site.screen()
    assert len(any_site.visits()) == 2
    any_site.configure_archive('pattern = "{patient_id}/*"')
    any_site.sweep(), any_site.collect()
    assert any_site.urgencies() == {"7": "routine"}
    (any_site.home / "m.csv").write_text("file;MRN\n7/x_left.jpg;8\n7/x_right.jpg;8\n")
    any_site.configure_archive('manifest = "m.csv"')
    any_site.sweep(), any_site.collect()
    assert any_site.urgencies() == {"8": "routine"}


def test_a_reassignment_survives_sweeps_and_renames(any_site):
    any_site.visit()
    any_site.put("stray.dcm", dicom(5, SICK, "P1", "L"))
    any_site.screen()
    any_site.reassign("stray.dcm", patient_id="P2", eye=Eye.RIGHT)
    (any_site.archive / "stray.dcm").rename(any_site.archive / "renamed.dcm")
    any_site.screen()
    assert any_site.urgencies()["P1"] == "routine"
    assert any_site.urgencies()["P2"] in REFERRED
    assert "Doe" not in any_site.report(any_site.visits()[0])


def test_an_erased_patient_leaves_no_trace_and_does_not_return(any_site):
    any_site.put(
        "ZX81SECRET/early.jpg",
        encoded(numbered(eye(0, SICK)[:, ::-1], 0), quality=93, subsampling="4:2:2"),
    )
    any_site.screen()
    any_site.visit("ZX81SECRET", lesions=SICK)
    any_site.put("ZX81SECRET/cut.dcm", dicom(7, patient="ZX81SECRET")[:-900])
    any_site.visit("other", 2)
    any_site.screen()
    assert any_site.erase("ZX81SECRET") == 2
    any_site.put("again.dcm", dicom(0, SICK, "ZX81SECRET", "R"))
    any_site.screen()
    assert any_site.urgencies() == {"other": "routine"}
    assert len(list(any_site.home.glob("reports/*/*"))) == 1
    for path in any_site.home.rglob("*"):
        assert path.is_dir() or b"ZX81SECRET" not in path.read_bytes(), path


def test_erasing_does_not_take_another_patients_photograph(site):
    site.visit("A"), site.visit("B")
    site.screen()
    with pytest.raises(JobError, match="another patient"):
        site.erase("A")
    assert set(site.urgencies()) == {"A", "B"}


def test_a_name_that_is_not_utf8_is_screened_once(any_site):
    any_site.put(os.fsdecode(b"caf\xe9.jpg"), jpeg())
    any_site.screen(), any_site.screen()
    assert any_site.outcomes() == {"caf\\xe9.jpg": "graded"}


def test_a_site_changes_actions_and_due_times(site):
    site.configure('[urgency.routine]\naction = "See again in two years"\ndays = 730')
    site.put("a.jpg", jpeg())
    site.screen()
    assert site.visits()[0]["due_on"] == str(TODAY + timedelta(days=730))
    assert "See again in two years" in site.report(site.visits()[0])


def days_pass(monkeypatch, days):
    monkeypatch.setattr(archives, "now", lambda: columns.now() + timedelta(days=days))


@pytest.mark.parametrize("data", [jpeg, partial(dicom, day=None)])
def test_a_new_photograph_is_never_held_with_the_backlog(site, data):
    site.put("IMG1", data())
    site.screen()
    site.put("IMG1", data(1, SICK))
    site.screen()
    assert [(each["urgency"] in REFERRED, each["held"]) for each in site.visits()] == [
        (True, "false")
    ]


def test_last_years_undated_photograph_does_not_clear_this_years_eye(any_site, monkeypatch):
    any_site.visit(day=None)
    any_site.screen()
    days_pass(monkeypatch, 365)
    any_site.put("P1-0/later.dcm", dicom(2, day=None))
    any_site.screen()
    assert [each["urgency"] for each in any_site.visits()] == ["review", "routine"]


def test_moving_undated_photographs_keeps_their_visit(any_site):
    any_site.visit(lesions=SICK, day=None)
    any_site.screen()
    before = any_site.visits()
    (any_site.archive / "P1-0").rename(any_site.archive / "done")
    any_site.screen()
    assert any_site.visits() == before


def test_a_late_correction_does_not_turn_a_referral_into_backlog(site, monkeypatch):
    site.put("a.dcm", dicom(0, SICK, "wrong"))
    site.screen()
    days_pass(monkeypatch, 40)
    site.put("a.dcm", dicom(0, SICK, "right"))
    site.screen()
    assert [(each["patient_id"], each["held"]) for each in site.visits()] == [("right", "false")]


def test_the_next_days_manifest_does_not_strip_earlier_patients(site):
    site.configure_archive('manifest = "m.csv"')
    for day in (1, 2):
        site.put(f"{day}.jpg", jpeg(day))
        (site.home / "m.csv").write_text(f"file,patient_id\n{day}.jpg,{'P' * day}\n")
        site.screen()
    assert set(site.urgencies()) == {"P", "PP"}


def test_erasing_reaches_the_report_that_a_photograph_was_wrongly_in(any_site):
    any_site.put("SECRET.dcm", dicom(0, SICK))
    any_site.screen()
    (wrong,) = any_site.visits()
    any_site.reassign("SECRET.dcm", patient_id="P2")
    any_site.erase("P2")
    page = (any_site.home / wrong["report"]).read_text()
    assert ("<img" in page, "SECRET" in page, "Replaced" in page) == (False, False, True)
