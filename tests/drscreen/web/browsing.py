"""What tests do in a browser."""

from tests.site import PASSWORD


def log_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button).first.click()


def open_visit(page, site, patient="P1"):
    visit = next(each for each in site.visits() if each["patient_id"] == patient)
    page.goto(f"/visits/{visit['visit']}")
    return visit


def grade(page, eye, number):
    page.locator(f"[name={eye}-grade]").select_option(str(number))
