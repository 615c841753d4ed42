"""What is signed is what was on screen, and it can be taken back."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from drcore.accounts import logins
from drcore.clinical.identity import Eye
from drcore.clinical.reading import Quality
from drcore.model.screener import Screener
from drcore.store import columns
from tests.drscreen.web.browsing import grade, log_in, open_visit, press
from tests.pictures import SICK, dicom
from tests.site import PASSWORD


@pytest.fixture
def opened(site, tab):
    site.visit("P1"), site.visit("P2", 2)
    site.screen()
    return open_visit(tab, site)


def current(site, patient="P1"):
    return next(each for each in site.visits() if each["patient_id"] == patient)


def readings(tab):
    return tab.locator("#readings li")


@pytest.mark.parametrize("change", ["a colleague", "a photograph"])
def test_back_and_sign_is_refused_once_the_visit_has_changed(site, tab, opened, change):
    grade(tab, "right", 1)
    tab.get_by_label("Reason for any change").fill("A dot")
    press(tab, "Sign and go on")
    if change == "a colleague":
        site.sign(current(site), 4, 0)
    else:
        site.put("more.dcm", dicom(6, SICK)), site.screen()
    before = current(site)
    tab.go_back()
    expect(tab.get_by_label("Reason for any change")).to_have_value("")
    press(tab, "Sign and go on")
    expect(tab.get_by_role("alert")).to_contain_text("nothing was signed")
    assert current(site) == before
    press(tab, "Sign and stay")
    assert (current(site)["urgency"], current(site)["signed"]) == (before["urgency"], "true")


def test_back_lets_a_grader_amend_their_own_signature_and_every_reading_is_shown(site, tab, opened):
    for number, reason in ((1, "A dot"), (2, "And a blot")):
        grade(tab, "right", number)
        tab.get_by_label("Reason for any change").fill(reason)
        press(tab, "Sign and go on")
        tab.go_back()
    expect(readings(tab)).to_have_text(
        [
            re.compile("ann.*Replaced.*grade 1.*A dot", re.S),
            re.compile("Signed.*grade 2.*a blot", re.S),
        ]
    )


def test_no_stray_key_signs_and_a_missing_reason_takes_the_focus(site, tab, opened):
    tab.keyboard.type("s4s \n")
    with tab.expect_navigation():
        tab.keyboard.press("Control+Enter")
    expect(tab.get_by_role("alert")).to_have_text("A change needs a reason.")
    expect(tab.get_by_label("Reason for any change")).to_be_focused()
    tab.keyboard.type("new vessels seen\n")
    assert {each["signed"] for each in site.visits()} == {"false"}
    with tab.expect_navigation():
        tab.keyboard.press("Control+Enter")
    assert [(each["urgency"], each["signed"]) for each in site.visits()] == [
        ("immediate", "true"),
        ("routine", "false"),
    ]
    assert "new vessels seen" in site.report(current(site))


def test_signing_twice_is_one_signature_and_the_page_says_so(site, tab, opened):
    form = tab.locator("#review")
    tab.request.post(
        form.get_attribute("action"),
        form=form.evaluate("it => Object.fromEntries(new FormData(it))"),
    )
    press(tab, "Sign and go on")
    expect(tab.get_by_role("status").first).to_have_text(f"Signed visit {opened['visit']}.")
    expect(tab.get_by_text("P2", exact=True)).to_be_visible()
    open_visit(tab, site)
    expect(readings(tab)).to_have_count(1)


def test_a_signature_is_withdrawn_with_a_reason_and_the_clinic_is_corrected(
    site, tab, opened, relay
):
    site.sign(opened, 2, 0), site.sign(current(site), 4, 0), site.screen(), relay.take()
    tab.reload()
    for stands in ("referral", "routine"):
        tab.get_by_text("Withdraw the signature").click()
        press(tab, "Withdraw")
        expect(tab.get_by_label("Why it is withdrawn")).to_be_focused()
        tab.keyboard.type("Wrong patient")
        press(tab, "Withdraw")
        site.screen()
        assert current(site)["urgency"] == stands
        assert relay.take()[0]["Subject"].startswith(f"Correction, now {stands}")
    assert current(site)["signed"] == "false"
    expect(readings(tab)).to_contain_text(
        ["Withdrawn", "Withdrawn", "Wrong patient", "Wrong patient"]
    )


@pytest.mark.parametrize("quality", list(Quality))
def test_an_eye_with_no_photograph_takes_no_grade(site, tab, quality):
    site.put("a.dcm", dicom(side="L")), site.screen()
    open_visit(tab, site)
    grade(tab, "right", 2)
    tab.locator("[name=right-quality]").select_option(quality)
    tab.get_by_label("Reason for any change").fill("Guessed")
    press(tab, "Sign and stay")
    expect(tab.get_by_role("alert")).to_have_text("An eye with no photograph cannot be graded.")


def test_a_photograph_that_came_after_signing_is_marked(site, tab, opened):
    site.sign(opened, 0, 0)
    site.put("more.dcm", dicom(6)), site.screen()
    tab.reload()
    expect(tab.locator(".photograph", has_text="Not yet seen")).to_contain_text(["more.dcm"])
    assert site.report(current(site)).count("Not yet seen by a grader") == 1


def test_the_form_says_which_photograph_gave_its_grade(site, tab, screener):
    strict = screener.bundle.card.thresholds.model_copy(update={"ungradable": 0})
    site.screener = Screener(screener.bundle.changed(thresholds=strict))
    site.put("dark.dcm", dicom(4, SICK)), site.screen()
    site.screener = screener
    site.visit("P1"), site.screen()
    report = site.record(open_visit(tab, site)).report
    poor = report.of_eye(Eye.LEFT)[0]
    assert (poor.path, poor.outcome, poor.grade > 0) == ("dark.dcm", "ungradable", True)
    expect(tab.locator("[data-eye=left] > p")).to_have_text(
        f"The model's grade {poor.grade.value} comes from left eye, photograph 1 of 2, "
        "which is too poor to trust."
    )


@pytest.mark.parametrize(("name", "kept"), [("ann", True), ("bob", False)])
def test_entries_outlast_an_expired_login_for_the_same_person(
    site, tab, opened, monkeypatch, name, kept
):
    logins.add(site.database, site.settings, "bob", PASSWORD, None, "test")
    grade(tab, "left", 3)
    tab.locator("[name=left-oedema]").check()
    tab.get_by_label("Reason for any change").fill("Venous beading")
    with monkeypatch.context() as later:
        later.setattr(logins, "now", lambda: columns.now() + timedelta(hours=1))
        press(tab, "Sign and go on")
    expect(tab.get_by_text("nothing was saved")).to_be_visible()
    log_in(tab, name)
    assert (opened["visit"] in tab.url, current(site)["signed"]) == (kept, "false")
    if kept:
        press(tab, "Sign and stay")
        expect(readings(tab)).to_contain_text([re.compile("grade 3.*oedema.*Venous beading", re.S)])


def test_conflicting_names_are_shown_by_file_and_settled_there(site, tab):
    site.visit("P1")
    site.put("stray.dcm", dicom(4, PatientName="Roe^Al"))
    site.screen()
    visit = open_visit(tab, site)
    assert "Names on fileDoe, Jo; and Roe, Al" in site.report(visit)
    stray = tab.locator("#identities li", has_text="stray.dcm")
    expect(stray).to_contain_text("Roe, Al, P1")
    stray.get_by_text("Say whose it is").click()
    stray.get_by_label("Patient ID").fill("P2")
    press(tab, "Save")
    assert site.urgencies() == {"P1": "routine", "P2": "review"}
    trail = site.command("export", "audit", "--patient", "P1").stdout
    assert f"{visit['visit']},to visit {current(site, 'P2')['visit']}" in trail
    assert not re.search("P2|Roe", re.sub(r"\b\w{12}\b", "", trail))
