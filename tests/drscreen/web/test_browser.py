"""A grader's day, in Chromium, against `drscreen serve`."""

from datetime import timedelta

from playwright.sync_api import expect

from tests.pictures import TODAY
from tests.servers import free_port, listening, wait_for
from tests.site import PASSWORD


def test_a_grader_filters_overrides_signs_books_and_closes(clinics, browser):
    port, page, complaints = free_port(), browser.new_page(), []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on(
        "console",
        lambda said: (
            "Policy" in said.text and "favicon" not in said.text and complaints.append(said.text)
        ),
    )
    with clinics.service("serve", "--port", port):
        wait_for(lambda: listening(port))
        page.goto(f"http://127.0.0.1:{port}/")
        page.get_by_label("Name").fill("grader")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        expect(page.locator("a.row")).to_have_count(3)
        page.get_by_label("Clinic").select_option("North")
        page.get_by_role("button", name="Filter").click()
        expect(page.locator("a.row")).to_have_count(2)

        page.wait_for_load_state()
        for key in ("j", "Enter"):
            page.keyboard.press(key)
        expect(page.get_by_text("Lovelace").first).to_be_visible()
        page.wait_for_load_state()
        page.keyboard.press("h")
        expect(page.locator(".heat").first).to_be_visible()
        page.keyboard.press("z")
        expect(page.locator("#viewer img").first).to_have_js_property("naturalWidth", 768)
        for key in ("Escape", "l", "4", "Control+Enter"):
            page.keyboard.press(key)
        expect(page.get_by_role("alert")).to_have_text("A change needs a reason.")
        page.wait_for_load_state()
        page.keyboard.type("New vessels at the disc"), page.keyboard.press("Control+Enter")
        expect(page.get_by_text("NORTH2", exact=True)).to_be_visible()
        assert clinics.urgencies()["NORTH1"] == "immediate"
        wait_for(lambda: "Proliferative" in (clinics.home / "reports/index.html").read_text())

        page.get_by_label("Search").fill("ada love")
        page.keyboard.press("Enter")
        page.locator("a.row").click()
        assert "NORTH" not in page.url
        for button, state in (
            ("Book", "booked"),
            ("Missed the appointment", "open"),
            ("Book", "booked"),
        ):
            page.get_by_label("Appointment").fill(str(TODAY + timedelta(days=2)))
            page.get_by_role("button", name=button, exact=True).click()
            expect(page.get_by_role("heading", name=f"Referral: {state}")).to_be_visible()
        page.get_by_role("button", name="Close referral").click()
        expect(page.get_by_role("alert")).to_contain_text("reason")
        page.get_by_label("reason for closing").fill("Already under hospital care")
        page.get_by_role("button", name="Close referral").click()
        expect(page.get_by_role("heading", name="Referral: closed")).to_be_visible()

        page.set_viewport_size({"width": 360, "height": 700})
        for link in (None, "Programme", "Queue"):
            if link:
                page.get_by_role("link", name=link, exact=True).click()
            page.wait_for_load_state()
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
        expect(page.locator("a.row")).to_have_count(2)
    assert complaints == []
