import re
from datetime import timedelta
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import delete, update

from drcore.accounts import logins
from drcore.store import columns, tables
from drscreen.web import create_app
from tests.drcore.imaging.test_frames import frames
from tests.pictures import dicom, eye, saved
from tests.site import PASSWORD


class Client:
    def __init__(self, site, name=None):
        self.app = create_app(site.opened())
        self.browser = self.app.test_client()
        self.get, self.name = self.browser.get, name
        if name:
            assert self.post("/login", name=name, password=PASSWORD).status_code == 303

    def post(self, path, follow=False, **form):
        token = re.search(r'csrf_token" value="(.*?)"', self.get("/login").text)[1]
        return self.browser.post(
            path, data=form | {"csrf_token": token}, follow_redirects=bool(follow)
        )

    def walk(self, reference, result_id):
        """Every route there is, so that a new one cannot be left unguarded."""
        values = {
            "reference": reference,
            "result_id": result_id,
            "view": "heatmap",
            "name": "page.css",
        }
        urls = self.app.url_map.bind("localhost")
        for rule in self.app.url_map.iter_rules():
            if rule.endpoint not in ("login.log_in", "login.log_out", "asset"):
                path = urls.build(rule.endpoint, {name: values[name] for name in rule.arguments})
                form = {
                    "search": "NORTH1",
                    "step": "closed",
                    "note": "x",
                    "standing": "1 open None",
                }
                yield (
                    path,
                    self.post(path, follow=rule.endpoint == "queue.search" and self.name, **form)
                    if "POST" in rule.methods
                    else self.get(f"{path}?clinic=North"),
                )


def north(site):
    reference = site.visits()[0]["visit"]
    page = Client(site, "grader").get(f"/visits/{reference}").text
    return reference, re.search(r"photographs/(\d+)", page)[1]


def test_every_route_needs_a_login(clinics):
    responses = dict(Client(clinics).walk(*north(clinics)))
    assert len(responses) >= 9
    assert {each.location for each in responses.values()} == {"/login"}


def test_a_clinic_sees_only_its_own_whatever_it_types(clinics):
    reference, result_id = north(clinics)
    south = Client(clinics, "south")
    for path, response in south.walk(reference, result_id):
        assert response.status_code == {"/": 200, "/search": 200, "/programme": 403}.get(path, 404)
        assert not re.search(f"Lovelace|NORTH2|{reference}", response.text)
    own = next(each["visit"] for each in clinics.visits() if each["clinic"] == "South")
    assert own in south.get("/").text
    assert south.get(f"/visits/{own}").status_code == 200
    assert south.get(f"/visits/{own}/photographs/{result_id}/preview").status_code == 404
    assert south.post(f"/visits/{own}/sign").status_code == 403
    assert clinics.visits()[0]["state"] == "open"


def test_a_grader_reaches_everything_and_nothing_is_cached(clinics):
    statuses = {"sign": 400, "withdraw": 400, "reassign": 409, "referral": 303}
    for path, response in Client(clinics, "grader").walk(*north(clinics)):
        assert response.status_code == statuses.get(path.split("/")[-1], 200)
        assert response.headers["Cache-Control"] == "no-store"
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert b"<b>Lovelace" not in response.data


def test_a_clinic_does_not_see_its_patients_visits_elsewhere(clinics):
    clinics.visit("SOUTH1", 6, folder="north", day=columns.now().date() - timedelta(days=5))
    clinics.screen()
    theirs = {
        each["clinic"]: each["visit"] for each in clinics.visits() if each["patient_id"] == "SOUTH1"
    }
    pages = [
        Client(clinics, name).get(f"/visits/{theirs['South']}").text for name in ("grader", "south")
    ]
    assert [theirs["North"] in page for page in pages] == [True, False]


def test_an_overwritten_original_is_never_shown_as_the_old_patients(clinics):
    reference, result_id = north(clinics)
    for name in "ab":
        clinics.put(f"north/NORTH1-0/{name}.dcm", dicom(9, patient="someone else"))
    assert (
        Client(clinics, "grader")
        .get(f"/visits/{reference}/photographs/{result_id}/original")
        .status_code
        == 410
    )


def test_each_frames_original_is_that_frame(site):
    pictures = [eye(), eye()[::-1]]
    site.put("two.dcm", saved(frames(*pictures)))
    site.screen()
    logins.add(site.database, site.settings, "grader", PASSWORD, None, "test")
    visit, client = site.record(site.visits()[0]), Client(site, "grader")
    assert {each.frame for each in visit.report.photographs} == {1, 2}
    for each in visit.report.photographs:
        sent = client.get(f"/visits/{visit.reference}/photographs/{each.result_id}/original")
        shown = np.asarray(Image.open(BytesIO(sent.data)), int)
        assert abs(shown - pictures[each.frame - 1]).mean() < 2


def test_a_form_without_its_token_is_refused(clinics):
    assert (
        Client(clinics, "grader").browser.post("/search", data={"search": "N"}).status_code == 400
    )


@pytest.mark.parametrize(
    "query", ["page=x", "page=99999999999999999999", "list=no", "urgency=%00", "clinic=%00"]
)
def test_a_mistyped_address_is_no_server_error(clinics, query):
    assert Client(clinics, "grader").get(f"/?{query}").status_code in (200, 400)


def test_guessing_is_throttled(clinics):
    client = Client(clinics)
    codes = [
        client.post("/login", name="Grader", password=each).status_code
        for each in [*"12345", PASSWORD]
    ]
    assert codes == [401] * 5 + [429]


def test_a_session_ends_by_logout_by_idleness_and_with_its_account(clinics, monkeypatch):
    first, second, third = (Client(clinics, name) for name in ("grader", "grader", "south"))
    stolen = first.browser.get_cookie("drscreen").value
    first.post("/logout")
    first.browser.set_cookie("drscreen", stolen)
    logins.remove(clinics.database, "south", "test")
    assert [each.get("/").status_code for each in (first, second, third)] == [302, 200, 302]
    monkeypatch.setattr(logins, "now", lambda: columns.now() + logins.IDLE * 1.1)
    assert second.get("/").status_code == 302


def test_with_no_account_the_form_says_how_to_add_one(site):
    assert "drscreen user add" in Client(site).get("/login").text
    assert "12 characters" in site.command("user", "add", "ann", input="short", status=1).stderr
    site.command("user", "add", "ann", input=f"{PASSWORD}\n")
    assert "No visits" in Client(site, "ann").get("/").text
    assert not any(PASSWORD.encode() in each.read_bytes() for each in site.home.glob("drscreen.*"))


def test_the_audit_trail_exports_for_one_patient_and_cannot_be_changed(clinics):
    reference, _ = north(clinics)
    Client(clinics, "grader").get(f"/visits/{clinics.visits()[1]['visit']}")
    for change in (update(tables.audit).values(actor="x"), delete(tables.audit)):
        with (
            pytest.raises(Exception, match=r"refused|append-only"),
            clinics.database.write() as connection,
        ):
            connection.execute(change)
    (_, row) = clinics.command("export", "audit", "--patient", "NORTH1").stdout.splitlines()
    assert row.endswith(f",grader,viewed,{reference},")
