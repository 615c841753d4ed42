"""What a clinic last received is true."""

from datetime import timedelta

import pytest

from drcore.clinical.identity import Eye, Identity
from drcore.clinical.reading import Reading
from drcore.visits import correcting, signing
from tests.pictures import SICK, TODAY, dicom
from tests.site import reports, said


@pytest.fixture
def mailed(site, relay):
    site.visit("P1", 0, SICK)
    site.screen()
    relay.take()
    return site.record(site.visits()[0]).report


def swap_eyes(site, _):
    site.reassign("P1-0/a.dcm", eye=Eye.LEFT), site.reassign("P1-0/b.dcm", eye=Eye.RIGHT)


def restate(**elements):
    def change(site, _):
        site.visit("P1", 0, SICK, **elements)

    return change


def shorten_the_wait(site, told):
    site.configure(f"[urgency.{told.assessment.urgency.key}]\ndays = 3")
    site.put("more.dcm", dicom(4))


def sign(**facts):
    def change(site, told):
        reading = Reading(grader="ann", signed_on=TODAY, eyes=tuple(told.eye_grades), **facts)
        signing.sign(site.database, told.reference, 1, reading)

    return change


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (swap_eyes, "Right eye: now No apparent retinopathy"),
        (restate(PatientName="Roe^Al"), "Name: now Roe, Al; was Doe, Jo."),
        (restate(PatientBirthDate="19500203"), "Date of birth: now 3 Feb 1950; was none."),
        (shorten_the_wait, f"Due date: now {(TODAY + timedelta(days=3)).day} "),
        (sign(other_finding="Cupped disc"), "Other finding: now Cupped disc"),
    ],
)
def test_a_change_at_the_same_urgency_is_a_correction_that_says_what(
    site, relay, mailed, change, words
):
    change(site, mailed)
    site.screen()
    (correction,) = relay.take()
    assert correction["Subject"].startswith(f"Correction, now {mailed.assessment.urgency.key}")
    assert said(correction).count(words) == 2


def test_a_signature_that_agrees_sends_nothing(site, relay, mailed):
    sign()(site, mailed)
    site.screen()
    assert relay.take() == []


def test_a_notice_says_what_changed_and_not_to_what(site, relay):
    site.configure(
        '[[clinics]]\nname = "c"\nto = "c@example.org"\nfolders = "P1-0"\nnotice_only = true'
    )
    for name in ("Doe^Jo", "Roe^Al"):
        site.visit("P1", 0, SICK, PatientName=name)
        site.screen()
    notice = said(relay.take()[-1])
    assert ("What changed: name." in notice, "oe, " in notice) == (True, False)


@pytest.mark.parametrize("regrouped", [True, False])
def test_a_waiting_mail_never_leaves_with_another_patients_photograph(any_site, relay, regrouped):
    any_site.visit("P1", 0, SICK), any_site.put("stray.dcm", dicom(4))
    relay.on_rcpt = lambda _: "451 later"
    any_site.screen()
    relay.on_rcpt = lambda _: None
    correcting.reassign(any_site.database, "stray.dcm", Identity(patient_id="P2"), "me")
    if not regrouped:
        any_site.send()
        assert relay.take() == []
    any_site.screen()
    (report,) = reports(relay.take())
    assert ("stray" in said(report), "Correction" in said(report)) == (False, False)
