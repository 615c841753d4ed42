"""Histories that chance seldom plays, each with the result that it must have."""

from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock

import pytest
from sqlalchemy import update

from drcore.clinical import supersession
from drcore.clinical.grades import Outcome
from drcore.clinical.identity import Eye, Identity
from drcore.clinical.reading import Quality
from drcore.errors import JobError
from drcore.store import erasure, tables
from drcore.store.columns import now
from drcore.visits import correcting
from tests.histories.archive import Described, DescribedScreener
from tests.pictures import TODAY


@pytest.fixture
def screener():
    return DescribedScreener(0)


def ago(days):
    return TODAY - timedelta(days=days)


def put(site, path, number, grade=0, **facts):
    """An even number is a right eye, and the next is the left eye of the same study."""
    eye, study = [*Eye][number % 2], f"1.{number // 2}"
    file = Described(number, "P1", "Doe, Jo", TODAY, eye, Outcome.GRADED, (grade, grade), study)
    site.put(path, replace(file, **facts).as_bytes())


def both_eyes(site, number, grade=0, **facts):
    put(site, f"{number}", number, grade, **facts)
    put(site, f"{number + 1}", number + 1, **facts | {"oedema": facts.get("oedema") and False})


def states(site):
    return sorted((each["patient_id"], each["urgency"], each["state"]) for each in site.visits())


def visit_on(site, day):
    return next(each for each in site.visits() if each["taken_on"] == str(day))


def let_days_pass(site, days):
    with site.database.write() as connection:
        connection.execute(update(tables.file).values(found_at=now() - timedelta(days=days)))
        connection.execute(update(tables.visit).values(found_on=ago(days)))


def test_a_clock_reset_to_a_likely_year_is_not_answered_by_last_years_visit(site):
    both_eyes(site, 0, day=ago(365))
    site.screen()
    let_days_pass(site, 360)
    both_eyes(site, 2, 2, day=ago(4000))
    site.screen()
    assert "referral" in [each["urgency"] for each in site.look_back()]
    assert any("long after" in each for each in site.alarms())
    both_eyes(site, 4)
    site.screen()
    assert (site.look_back(), site.alarms()) == ([], [])


@pytest.mark.parametrize("finding", ["a grader's", "oedema"])
def test_a_model_does_not_answer_what_it_did_not_look_for(site, finding):
    both_eyes(site, 0, day=ago(365), oedema=finding == "oedema")
    site.screen()
    if finding != "oedema":
        site.sign(site.visits()[0], 0, 0, other_finding="Melanoma?", refer=True)
    both_eyes(site, 2)
    site.screen()
    assert [each["urgency"] for each in site.look_back()] == ["referral"]
    both_eyes(site, 4, day=ago(1), oedema=False)
    site.screen()
    assert len(site.look_back()) == (finding != "oedema")


def test_an_id_that_is_photographed_daily_is_not_compared_with_every_day(site, monkeypatch):
    for day in range(40):
        put(site, f"{day}", 2 * day, day=ago(100 + day))
    site.screen()
    compared = Mock(wraps=supersession.supersedes)
    monkeypatch.setattr(supersession, "supersedes", compared)
    both_eyes(site, 100)
    site.screen()
    assert site.look_back() == []
    assert compared.call_count <= 2 * 40


def test_a_new_photograph_at_a_damaged_files_path_is_new(site):
    put(site, "IMG1", 0, day=ago(400), cut=True)
    site.screen()
    let_days_pass(site, 60)
    put(site, "IMG1", 2, 4, patient="P2")
    site.screen()
    (visit,) = site.visits()
    report = site.record(visit).report
    assert (visit["held"], report.doubts, report.counted_from) == ("false", (), TODAY)


def test_overwriting_signs_of_oedema_never_clears_them(site):
    both_eyes(site, 0, oedema=True)
    site.screen()
    put(site, "0", 2, oedema=False)
    site.screen()
    assert states(site) == [("P1", "review", "open")]


@pytest.mark.parametrize("finding", ["a grader's", "oedema"])
def test_a_reused_name_with_no_id_keeps_out_of_any_referral(site, finding):
    put(site, "IMG1", 0, patient="", oedema=finding == "oedema")
    site.screen()
    if finding != "oedema":
        site.sign(site.visits()[0], 2, Quality.IMPOSSIBLE)
    put(site, "IMG1", 2, patient="")
    site.screen()
    assert states(site) == [("", "referral", "open"), ("", "routine", "")]


def test_an_overwritten_photograph_counts_again_if_the_retake_was_someone_elses(site):
    both_eyes(site, 0, 4)
    site.screen()
    put(site, "0", 2)
    site.screen()
    site.reassign("0", patient_id="P2")
    assert site.urgencies()["P1"] == "immediate"


def test_a_booking_does_not_pass_to_a_patient_who_is_known_by_another_name(site):
    both_eyes(site, 0, 4)
    both_eyes(site, 2, patient="P2", name="Roe, Al", day=ago(5))
    site.screen()
    site.follow(visit_on(site, TODAY), "booked")
    for path in "01":
        site.reassign(path, patient_id="P2")
    assert states(site) == [("P2", "immediate", "open"), ("P2", "routine", "")]


@pytest.mark.parametrize("at_once", [True, False])
def test_a_reading_goes_with_photographs_that_were_swapped(site, at_once):
    both_eyes(site, 0, 2)
    both_eyes(site, 2, patient="P2")
    site.screen()
    first = next(each for each in site.visits() if each["patient_id"] == "P1")
    site.sign(first, 4, 0, other_finding="Melanoma?")
    for path, patient in zip("0123", ("P2", "P2", "P1", "P1"), strict=True):
        correcting.reassign(site.database, path, Identity(patient_id=patient), "me")
        if path == "3" or not at_once:
            site.collect()
    assert site.urgencies() == {"P1": "routine", "P2": "immediate"}
    assert [it["patient_id"] for it in site.visits() if "Melanoma?" in site.report(it)] == ["P2"]


@pytest.mark.parametrize("change", ["only a review", "another name"])
def test_closing_a_visit_that_no_longer_belongs_with_another_leaves_that_open(site, change):
    both_eyes(site, 0, 4, day=ago(5))
    both_eyes(site, 2, 2)
    site.screen()
    assert len(site.referrals()) == 1
    if change == "only a review":
        site.sign(visit_on(site, TODAY), Quality.UNGRADABLE, 0)
    else:
        both_eyes(site, 2, 2, name="Roe, Al")
        site.screen()
    site.follow(visit_on(site, TODAY), "closed")
    assert visit_on(site, ago(5))["state"] == "open"


def test_a_worse_finding_reopens_a_referral_that_another_visit_had_made_as_urgent(site):
    both_eyes(site, 0, 4, day=ago(5))
    both_eyes(site, 2, 2)
    site.screen()
    site.follow(visit_on(site, TODAY), "closed")
    site.sign(visit_on(site, TODAY), 0, 4)
    assert states(site) == [("P1", "immediate", "open")] * 2


def test_putting_the_issuer_right_withdraws_nothing(site, relay):
    both_eyes(site, 0, 4)
    both_eyes(site, 2, patient="P2")
    references = []
    for issuer in ("St Mray", "St Mary"):
        relay.take()
        site.configure_archive(f'issuer = "{issuer}"')
        site.screen()
        references.append([each["visit"] for each in site.visits()])
    assert references[0] == references[1]
    assert [each["kind"] for each in site.outbox()] == ["report", "digest", "correction"]


def test_naming_the_issuer_as_a_failed_attempt_ends_stops_nothing(site):
    put(site, "0", 0, cut=True)
    site.screen()
    with site.database.write() as connection:
        connection.execute(update(tables.file).values(outcome=Outcome.UNSUPPORTED))
    site.configure_archive('issuer = "St Mary"')
    site.screen()
    assert site.visits() == []


def test_a_study_put_right_in_the_archive_is_no_longer_a_doubt(site):
    both_eyes(site, 0)
    put(site, "2", 2, patient="P2", study="1.0")
    site.screen()
    assert site.urgencies()["P1"] == "review"
    put(site, "2", 2, patient="P2")
    site.screen()
    assert site.urgencies()["P1"] == "routine"


def test_a_repaired_file_does_not_bring_an_erased_patient_back(site):
    put(site, "0", 0, cut=True)
    site.screen()
    site.erase("P1")
    put(site, "0", 0)
    site.screen()
    assert site.visits() == []
    both_eyes(site, 2, 4)
    site.screen()
    assert site.urgencies() == {"P1": "immediate"}


def test_a_repaired_file_does_not_erase_another_patients_photograph(site):
    put(site, "0", 0, 4, cut=True)
    site.screen()
    site.erase("P1")
    put(site, "corrected", 0, 4, patient="P2")
    put(site, "0", 0, 4)
    site.screen()
    assert site.urgencies()["P2"] == "immediate"


@pytest.mark.parametrize("corrected", ["by a person", "in the archive"])
def test_erasing_does_not_take_a_photograph_that_is_on_its_way_to_another_patient(site, corrected):
    put(site, "0", 0, 4)
    site.screen()
    if corrected == "by a person":
        correcting.reassign(site.database, "0", Identity(patient_id="P2"), "me")
    else:
        put(site, "0", 0, 4, patient="P2")
        site.sweep()
        site.worker().drain(lambda: False)
    with pytest.raises(JobError, match="drscreen run"):
        site.erase("P1")
    site.collect()
    site.erase("P1")
    assert site.urgencies() == {"P2": "immediate"}


def test_a_patient_with_over_a_thousand_photographs_can_be_looked_for(site):
    put(site, "0", 0)
    site.screen()
    with site.database.read() as connection:
        found = erasure.showing(connection, {f"photograph{n:04}" for n in range(1200)})
    assert len(found) == 1
