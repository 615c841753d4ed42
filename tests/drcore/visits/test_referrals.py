"""No referral drops out of sight."""

from datetime import date, timedelta

import cv2
import pytest

from drcore.clinical.identity import Eye
from drcore.clinical.reading import Quality
from drcore.errors import Overtaken
from drcore.visits import following
from tests.pictures import SICK, TODAY, dataset, dicom, eye, saved

LONG_AGO = TODAY - timedelta(days=200)
SOON = TODAY + timedelta(days=3)


def signed_visit(site, right=4, patient="P1", seed=0, **facts):
    site.visit(patient, seed, **facts)
    site.screen()
    day = str(facts.get("day", TODAY))
    (visit,) = [
        each for each in site.visits() if (each["patient_id"], each["taken_on"]) == (patient, day)
    ]
    site.sign(visit, right, 0)
    return next(each for each in site.visits() if each["visit"] == visit["visit"])


def states(site):
    return [(each["patient_id"], each["state"]) for each in site.visits()]


def blurred(side):
    return saved(dataset(cv2.GaussianBlur(eye(7), (0, 0), 16), side=side))


LATER_VISITS = {
    "a cut file": lambda site: site.put("cut.dcm", dicom(5, side="R")[:-5000]),
    "an ungradable photograph": lambda site: site.put("poor.dcm", blurred("R")),
    "the other eye": lambda site: site.put("left.dcm", dicom(5, side="L")),
    "another person": lambda site: site.visit(seed=4, PatientName="Roe^Al"),
    "the model's all-clear": lambda site: site.visit(seed=4),
}


@pytest.mark.parametrize("later", LATER_VISITS)
def test_a_held_immediate_visit_stays_listed_after(site, later):
    held = signed_visit(site, day=LONG_AGO)
    LATER_VISITS[later](site)
    site.screen()
    assert len(site.visits()) == 2
    assert [(each["visit"], each["state"]) for each in site.look_back()] == [
        (held["visit"], "open")
    ]


@pytest.mark.parametrize("shown", [True, False])
def test_a_grader_who_was_shown_the_held_visit_can_answer_it(any_site, shown):
    held = signed_visit(any_site, day=LONG_AGO)
    any_site.visit(seed=4)
    any_site.screen()
    keys = (any_site.record(held).report.key,) * shown
    any_site.sign(any_site.visits()[1], 0, 0, visits_shown=keys)
    assert len(any_site.look_back()) == len(any_site.referrals()) == (not shown)


def test_a_superseded_visit_returns_when_its_successor_was_someone_elses(site):
    signed_visit(site, 2, day=LONG_AGO)
    site.visit(seed=4)
    site.screen()
    assert site.look_back() == []
    site.reassign("P1-4/a.dcm", patient_id="P2")
    assert [each["state"] for each in site.look_back()] == ["open"]


def test_a_booked_visit_is_never_superseded(site):
    site.follow(signed_visit(site, 2, day=LONG_AGO), "booked", SOON)
    site.visit(seed=4)
    site.screen()
    assert [each["state"] for each in site.look_back()] == ["booked"]


@pytest.mark.parametrize(
    "clock",
    [
        {"day": date(2000, 1, 1)},
        {"AcquisitionDateTime": "20000101000412"},
        {"AcquisitionDate": f"{LONG_AGO:%Y%m%d}"},
        {"day": date(1980, 1, 1)},
        {"day": date(2010, 1, 1), "PatientBirthDate": "20110101"},
        {"day": TODAY + timedelta(days=400)},
    ],
)
def test_a_wrong_clock_gives_a_referral_now_with_the_doubt_stated(site, relay, clock):
    site.visit("WELL")
    site.screen()
    relay.take()
    site.visit("SICK", 2, SICK, **clock)
    site.screen()
    visit = site.visits()[0]
    assert (visit["patient_id"], visit["held"], len(site.visits())) == ("SICK", "false", 2)
    assert str(TODAY) < visit["due_on"] <= str(TODAY + timedelta(days=28))
    assert "date is not trusted" in site.report(visit)
    assert [visit["visit"] in each["Subject"] for each in relay.take()] == [True]


def test_a_reset_clock_does_not_pool_two_days(site):
    for seed, side in enumerate("RL"):
        site.put(side, dicom(seed, side=side, day=date(2000, 1, 1), StudyInstanceUID=f"1.{seed}"))
    site.screen()
    assert [each["urgency"] for each in site.visits()] == ["review", "review"]


def test_a_late_upload_is_told_and_a_very_late_one_is_an_alarm(any_site, relay):
    any_site.visit("WELL")
    any_site.screen()
    relay.take()
    any_site.visit("LATE", 2, SICK, day=TODAY - timedelta(days=34))
    any_site.visit("LATER", 4, SICK, day=LONG_AGO)
    any_site.screen()
    visits = {each["patient_id"]: each for each in any_site.visits()}
    assert [visits["LATE"]["visit"] in each["Subject"] for each in relay.take()] == [True]
    assert sum("long after they were taken: 1." in each for each in any_site.alarms()) == 1
    any_site.follow(visits["LATER"], "closed")
    assert not any("long after" in each for each in any_site.alarms())


@pytest.mark.parametrize("placeholder", ["ANONYMOUS", "0"])
def test_a_placeholder_is_no_id(site, placeholder):
    site.visit(placeholder)
    site.screen()
    assert [each["patient_id"] for each in site.visits()] == ["", ""]


def test_one_study_with_two_ids_is_a_doubt_for_both_until_it_is_settled(any_site):
    any_site.visit("1041", StudyInstanceUID="1.2")
    any_site.screen()
    any_site.put("third.dcm", dicom(4, patient="1014", StudyInstanceUID="1.2"))
    any_site.screen()
    assert any_site.urgencies() == {"1041": "review", "1014": "review"}
    assert all("another patient ID" in any_site.report(each) for each in any_site.visits())
    any_site.reassign("third.dcm", patient_id="1041", patient_name="Doe, Jo")
    assert any_site.urgencies() == {"1041": "routine"}


def test_more_urgency_reopens_a_booked_referral_and_keeps_the_booking_on_record(any_site):
    any_site.follow(signed_visit(any_site, 2), "booked", SOON)
    any_site.sign(any_site.visits()[0], 2, 1)
    assert states(any_site) == [("P1", "booked")]
    any_site.sign(any_site.visits()[0], 4, 0)
    assert states(any_site) == [("P1", "open")]
    assert [(each.step, each.day) for each in any_site.events(any_site.visits()[0])] == [
        ("opened", None),
        ("booked", SOON),
        ("reopened", None),
    ]


def test_a_patients_referrals_are_one_and_a_review_is_apart(any_site):
    first = signed_visit(any_site, 2, day=TODAY - timedelta(days=9))
    signed_visit(any_site, 3, seed=2, day=TODAY - timedelta(days=5))
    any_site.put("one eye.dcm", dicom(6))
    any_site.screen()
    listed = [(each["urgency"], len(each["visits"].split())) for each in any_site.referrals()]
    assert listed == [("urgent", 2), ("review", 1)]
    any_site.follow(any_site.visits()[2], "closed")
    any_site.follow(first, "booked", SOON)
    assert [state for _, state in states(any_site)] == ["booked", "booked", "closed"]


def test_being_seen_does_not_answer_a_photograph_taken_afterwards(site):
    first = signed_visit(site, 2, day=TODAY - timedelta(days=9))
    signed_visit(site, 2, seed=2)
    site.follow(first, "seen", TODAY - timedelta(days=5))
    assert [state for _, state in states(site)] == ["seen", "open"]


def test_a_step_is_refused_if_another_visit_has_joined_the_referral(site):
    first = signed_visit(site, 2, day=TODAY - timedelta(days=9))
    shown = following.standing(site.record(first), [])
    signed_visit(site, 4, seed=2)
    request = following.Request(step=following.Step.CLOSE, actor="me", expected=shown, note="No")
    with pytest.raises(Overtaken):
        following.follow(site.database, first["visit"], request)


def test_naming_the_issuer_keeps_the_visit_whole_and_tells_nobody(any_site, relay):
    before = signed_visit(any_site)
    any_site.follow(before, "booked", SOON)
    any_site.screen()
    relay.take()
    any_site.configure_archive('issuer = "St Mary"')
    any_site.screen()
    (after,) = any_site.visits()
    facts = [after[name] for name in ("visit", "issuer", "urgency", "signed", "state")]
    assert facts == [before["visit"], "St Mary", "immediate", "true", "booked"]
    assert relay.take() == []
    assert any_site.erase("P1", "St Mary") == 1
    assert "No patient" in any_site.command("erase", "P1", "--yes", status=1).stderr


@pytest.mark.parametrize(
    ("step", "name", "state"),
    [
        ("booked", "Doe^Jo", "booked"),
        ("seen", "Doe^Jo", "seen"),
        ("booked", "", "booked"),
        ("seen", "", "open"),
        ("booked", "Roe^Al", "open"),
    ],
)
def test_a_signature_follows_a_corrected_id_and_a_booking_follows_the_person(
    any_site, step, name, state
):
    any_site.follow(signed_visit(any_site), step)
    for seed, (file, side) in enumerate(zip("ab", "RL", strict=True)):
        any_site.put(f"P1-0/{file}.dcm", dicom(seed, 0, "P2", side, PatientName=name))
        any_site.screen()
    (visit,) = any_site.visits()
    facts = [visit[name] for name in ("patient_id", "urgency", "signed", "state")]
    assert facts == ["P2", "immediate", "true", state]
    assert len(any_site.referrals()) == 1


def test_a_later_signature_survives_the_photographs_going_back(site):
    signed_visit(site, 0)
    for patient in ("P2", "P1"):
        for file in "ab":
            site.reassign(f"P1-0/{file}.dcm", patient_id=patient)
        if patient == "P2":
            site.sign(site.visits()[0], 4, 0)
    assert [(each["urgency"], each["signed"]) for each in site.visits()] == [("immediate", "true")]


def test_a_visit_of_two_eyes_and_no_id_can_be_signed(site):
    for seed, side in enumerate("RL"):
        site.put("IMG1.dcm", dicom(seed, patient="", side=side))
        site.screen()
    (visit,) = site.visits()
    assert site.record(visit).report.eyes == [Eye.RIGHT, Eye.LEFT]
    site.sign(visit, Quality.UNGRADABLE, 0)
    assert [(each["urgency"], each["signed"]) for each in site.visits()] == [("review", "true")]
