"""Booking, searching, and each clinic's own patients."""

import re
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from drcore.accounts import logins
from tests.drscreen.web.browsing import log_in, open_visit, press
from tests.pictures import SICK, TODAY
from tests.site import PASSWORD


@pytest.fixture
def referred(site, tab):
    site.visit("P1", 0, SICK, PatientName="Müller^Søren", IssuerOfPatientID="St Mary")
    site.screen()
    return open_visit(tab, site)


def record(tab, button, day=None, note=""):
    if day:
        tab.get_by_label("Appointment").fill(day.isoformat())
    tab.get_by_label("reason for closing").fill(note)
    press(tab, button)


def test_each_step_is_confirmed_and_stays_on_the_timeline(tab, referred):
    first, second = TODAY + timedelta(days=1), TODAY + timedelta(days=9)
    for button, day, note in (
        ("Book", first, "Rang"),
        ("Missed", None, "Ill"),
        ("Book", second, "Wrote"),
    ):
        record(tab, button, day, note)
        expect(tab.get_by_role("status")).to_contain_text(f"Saved: {button.lower()}")
    steps = [
        "Opened",
        f"Booked for {first.day} .*Rang",
        "Missed. Ill",
        f"Booked for {second.day} .*Wrote",
    ]
    expect(tab.locator("#referral li")).to_contain_text([re.compile(each) for each in steps])


@pytest.mark.parametrize(
    ("day", "cause"),
    [
        (date(27, 3, 1), "before the photograph"),
        (TODAY - timedelta(days=1), "before the photograph"),
        (date(2207, 3, 1), "Check the year"),
    ],
)
def test_an_impossible_appointment_is_refused_and_its_note_is_kept(site, tab, referred, day, cause):
    record(tab, "Book", day, "Rang")
    expect(tab.get_by_role("alert")).to_contain_text(cause)
    expect(tab.get_by_label("Appointment")).to_be_focused()
    tab.get_by_label("Appointment").fill(str(TODAY))
    tab.get_by_label("reason for closing").press("Enter")
    tab.get_by_label("reason for closing").press("Control+Enter")
    expect(tab.get_by_label("reason for closing")).to_have_value("Rang")
    assert [(each["state"], each["signed"]) for each in site.visits()] == [("open", "false")]


def test_a_search_needs_no_accents_survives_back_and_is_audited(site, tab, referred):
    tab.get_by_label("Search").fill("soren muller")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    assert "muller" not in tab.url
    with tab.expect_navigation():
        tab.get_by_role("link", name="P1 (St Mary) · Müller, Søren").click()
    tab.go_back()
    expect(tab.locator("a.row")).to_have_count(1)
    trail = site.command("export", "audit", "--patient", "P1").stdout
    assert (f"ann,viewed in a search,{referred['visit']}" in trail, "ller" in trail) == (
        True,
        False,
    )


def test_an_account_follows_its_renamed_clinic_and_a_visit_of_two_stands_apart(site, tab):
    north = '[[clinics]]\nname = "{}"\nfolders = "{}"\n[[clinics]]\nname = "Van"\nstations = "VAN"'
    site.configure(north.format("North", "north"))
    site.visit("OURS", folder="north"), site.visit("BOTH", 2, folder="north", StationName="VAN")
    site.screen()
    logins.add(site.database, site.settings, "clerk", PASSWORD, "North", "test")
    site.configure(north.format("Northern", "north")), site.screen()
    tab.goto("/")
    tab.get_by_role("link", name="No clinic 1").click()
    expect(tab.locator("a.row")).to_contain_text(["BOTH"])
    press(tab, "Log out"), log_in(tab, "clerk")
    expect(tab.locator("a.row")).to_contain_text(["OURS"])
    site.configure(north.format("Other", "elsewhere")), site.screen()
    tab.reload()
    expect(tab.get_by_role("alert")).to_contain_text("no longer one of this site's clinics")
    assert "Accounts whose clinic" in site.alarms()[0]
