import threading

import pytest
from werkzeug.serving import make_server

from drcore.accounts import logins
from drscreen.web import create_app
from tests.drscreen.web.browsing import log_in
from tests.pictures import SICK
from tests.site import PASSWORD

CLINICS = (
    '[[clinics]]\nname = "North"\nfolders = "north"\n[[clinics]]\nname = "South"\nfolders = "south"'
)


@pytest.fixture
def clinics(any_site):
    any_site.configure(CLINICS)
    any_site.visit("NORTH1", 0, SICK, folder="north", PatientName="<b>Lovelace^Ada")
    any_site.visit("NORTH2", 2, folder="north")
    any_site.visit("SOUTH1", 4, folder="south")
    any_site.screen()
    for name, clinic in (("grader", None), ("south", "South")):
        logins.add(any_site.database, any_site.settings, name, PASSWORD, clinic, "test")
    return any_site


@pytest.fixture
def tab(site, browser):
    """A grader, logged in to the site's pages, which are served from this process."""
    logins.add(site.database, site.settings, "ann", PASSWORD, None, "test")
    server = make_server("127.0.0.1", 0, create_app(site.opened()), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    context = browser.new_context(base_url=f"http://127.0.0.1:{server.port}", has_touch=True)
    page, complaints = context.new_page(), []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda said: "Policy" in said.text and complaints.append(said.text))
    page.goto("/")
    log_in(page, "ann")
    yield page
    context.close(), server.shutdown()
    assert [each for each in complaints if "favicon" not in str(each)] == []
