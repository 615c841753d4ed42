"""A viewer to grade with, on pages that everyone can use."""

import io
from datetime import timedelta

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from drscreen.web import originals
from tests.drscreen.web.browsing import open_visit, press
from tests.pictures import SICK, TODAY, dicom
from tests.servers import wait_for


@pytest.fixture
def viewing(site, tab):
    site.visit("P1", 0, SICK), site.visit("P1", 2, day=TODAY - timedelta(days=9))
    site.put("second.dcm", dicom(4, side="R", PatientName="Roe^Al"))
    site.screen()
    visit = open_visit(tab, site)
    tab.keyboard.press("z")
    expect(tab.locator(".pane .plain").first).to_have_js_property("naturalWidth", 768)
    return visit


def pixels(tab):
    wait_for(
        lambda: tab.evaluate("[...document.images].every(it => it.complete || !it.offsetParent)")
    )
    shot = tab.locator(".canvas").first.screenshot()
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"))[8:-8, 8:-8].astype(int)


def wait_for_view(tab, condition):
    """Of the first pane's transform: `a` is its scale, and `e` its shift to the right."""
    view = "new DOMMatrix(getComputedStyle(document.querySelector('.stack')).transform)"
    wait_for(lambda: tab.evaluate(f"(({{a, e}}) => {condition})({view})"), 10)


def test_it_zooms_and_pans_by_keys_wheel_and_touch(tab, viewing):
    tab.keyboard.press("+"), tab.keyboard.press("ArrowRight")
    wait_for_view(tab, "a > 1 && e < 0")
    tab.keyboard.press("0")
    wait_for_view(tab, "a === 1 && e === 0")
    tab.mouse.move(200, 300), tab.mouse.wheel(0, -100)
    wait_for_view(tab, "a > 1 && a < 1.2")
    touch = tab.context.new_cdp_session(tab)
    for kind, apart in (("touchStart", 20), ("touchMove", 60), ("touchMove", 150)):
        fingers = [{"x": 300 + side * apart, "y": 300} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    wait_for_view(tab, "a > 1.5")


def test_both_eyes_and_the_previous_visit_stand_side_by_side_with_labels(tab, viewing):
    def labels():
        return tab.locator(".pane:visible select").evaluate_all(
            "all => all.map(s => s.selectedOptions[0].text)"
        )

    assert [each.split(",")[0] for each in labels()] == ["Right eye", "Left eye"]
    tab.keyboard.press("z"), tab.keyboard.press("p")
    shown = labels()
    assert ("photograph 2 of 2" in shown[0], ["previous" in each for each in shown]) == (
        True,
        [False, False, True, True],
    )
    expect(tab.locator(".before .plain").last).to_have_js_property("naturalWidth", 768)


def test_layers_and_filters_change_the_picture_and_red_free_burns_nothing_out(tab, viewing):
    plain = pixels(tab)
    tab.keyboard.press("h")
    changed = (abs(pixels(tab) - plain) > 30).any(2).mean()
    assert 0.002 < changed < 0.6
    tab.keyboard.press("h"), tab.keyboard.press("g")
    grey = pixels(tab)
    assert np.ptp(grey, axis=2).max() <= 2
    assert (grey[..., 1] == 255).sum() <= (plain[..., 1] >= 250).sum()
    tab.keyboard.press("g")
    tab.get_by_label("Brightness").fill("1.5")
    assert pixels(tab).mean() > 1.15 * plain.mean()


def test_a_lost_original_gives_way_to_its_labelled_preview(site, tab):
    site.visit("P1", 0, SICK), site.screen()
    (site.archive / "P1-0/a.dcm").unlink()
    open_visit(tab, site)
    tab.keyboard.press("z"), tab.keyboard.press("h")
    expect(tab.get_by_text("Reduced copy").first).to_be_visible()
    for layer in ("plain", "heat"):
        expect(tab.locator(f".pane .{layer}").first).not_to_have_js_property("naturalWidth", 0)


def test_the_next_visits_originals_are_ready_before_they_are_asked_for(site, tab):
    site.visit("P1", 0, SICK), site.visit("P2", 2), site.screen()
    originals._decoded.cache_clear()
    open_visit(tab, site)
    wait_for(lambda: originals._decoded.cache_info().currsize == 2)
    (site.archive / "P2-2/a.dcm").unlink()
    with tab.expect_navigation():
        tab.keyboard.press("n")
    tab.keyboard.press("z")
    expect(tab.locator(".pane .plain").first).to_have_js_property("naturalWidth", 768)


def test_every_page_is_accessible_and_fits_a_phone(site, tab, viewing):
    def check():
        found = Axe().run(tab).response["violations"]
        assert [
            (each["id"], each["nodes"][0]["html"])
            for each in found
            if each["impact"] in ("serious", "critical")
        ] == []
        for part in tab.locator("html, #viewer").all():
            assert part.evaluate("it => it.scrollWidth") <= 360

    tab.set_viewport_size({"width": 360, "height": 700})
    check()
    site.sign(viewing, 4, 0)
    here = f"/visits/{viewing['visit']}"
    for address in (
        here,
        f"{here}/report",
        "/",
        "/programme",
        "/search",
        "/nowhere",
        (site.home / "reports/index.html").as_uri(),
    ):
        tab.goto(address)
        check()
    tab.goto("/"), press(tab, "Log out")
    check()
