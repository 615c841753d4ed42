"""One site is one database and one home folder."""

import shutil
from datetime import timedelta

import pytest

from drcore.store.database import Database
from tests.pictures import SICK, TODAY, dicom
from tests.site import PASSWORD

NORTH = '[[clinics]]\nname = "North"\nto = "north@example.org"\nfolders = "north"\n'


@pytest.fixture
def hospital(site, postgres, relay, monkeypatch):
    monkeypatch.setenv("DRSCREEN_DATABASE_URL", postgres.new_database())
    site.configure_archive(f'issuer = "St Mary"\n{NORTH}[urgency.routine]\ndays = 700')
    site.visit("ILL", 0, SICK, folder="north"), site.visit("GONE", 2, SICK, folder="north")
    site.visit("WELL", 4, folder="north"), site.put("north/stray.dcm", dicom(6, patient="WELL"))
    site.screen()
    relay.take()
    return site


def test_another_machines_settings_reroute_nothing(hospital, relay, monkeypatch):
    before = {each["patient_id"]: each for each in hospital.visits()}
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("DRSCREEN_HOME", str(guest := hospital.folder / "guest"))
        assert "not the site's own" in hospital.command("erase", "GONE", "--yes").stdout
        hospital.command("reassign", "north/stray.dcm", "--eye", "right")
        hospital.command("run", hospital.archive)
        assert not guest.exists()
    hospital.screen()
    after = {each["patient_id"]: each for each in hospital.visits()}
    assert (after["ILL"], after["WELL"]["due_on"]) == (before["ILL"], before["WELL"]["due_on"])
    assert (after["WELL"]["clinic"], after["WELL"]["issuer"], relay.take()) == (
        "North",
        "St Mary",
        [],
    )
    assert not (hospital.home / before["GONE"]["report"]).exists()
    assert "v2" in after["WELL"]["report"]
    assert "Routine" in hospital.report(after["WELL"])


def test_settings_that_are_silent_about_clinics_keep_them_and_say_so(hospital, relay):
    hospital.configure_archive('issuer = "St Mary"')
    assert "clinics = []" in hospital.command("run").stdout
    assert ({each["clinic"] for each in hospital.visits()}, relay.take()) == ({"North"}, [])
    settings = hospital.home / "drscreen.toml"
    settings.write_text(f"clinics = []\n{settings.read_text()}")
    hospital.command("run")
    assert ({each["clinic"] for each in hospital.visits()}, hospital.alarms()) == ({""}, [])
    assert "applied settings,,clinics" in hospital.command("export", "audit").stdout


@pytest.mark.parametrize("has_id", [True, False])
def test_a_used_home_refuses_a_new_database(hospital, postgres, relay, monkeypatch, has_id):
    if not has_id:
        (hospital.home / "site-id").unlink()
    monkeypatch.setenv("DRSCREEN_DATABASE_URL", postgres.new_database())
    for _ in range(2):
        assert "belongs to another database" in hospital.command("run", status=1).stderr
    assert relay.take() == []


def test_a_lost_home_is_replaced_and_its_reports_return(hospital, relay, monkeypatch):
    (new := hospital.folder / "new").mkdir()
    shutil.copy(hospital.home / "drscreen.toml", new)
    with monkeypatch.context() as there:
        there.setenv("DRSCREEN_HOME", str(new))
        hospital.command("site", "adopt", "--yes"), hospital.command("run")
    for visit in hospital.visits():
        assert (new / visit["report"]).read_text() == (hospital.home / visit["report"]).read_text()
    assert "belongs to another" in hospital.command("status", status=1).stderr
    assert relay.take() == []


def test_a_site_moves_to_postgresql_whole(site, postgres, relay, monkeypatch):
    site.visit("ILL", 0, SICK), site.visit("GONE", 2)
    site.screen()
    site.sign(site.visits()[0], 4, 0)
    site.follow(site.visits()[0], "booked", TODAY + timedelta(days=2))
    site.erase("GONE")
    site.screen()
    site.command("user", "add", "ann", input=PASSWORD)
    listings = [("export", name) for name in ("images", "visits", "referrals")]
    listings += [("mail", "list"), ("user", "list")]
    before = [site.command(*each).stdout for each in listings]
    relay.take(), site.close()
    monkeypatch.setenv("DRSCREEN_DATABASE_URL", postgres.new_database())
    assert "drscreen site move" in site.command("status", status=1).stderr
    assert "Moved" in site.command("site", "move").stdout
    assert [site.command(*each).stdout for each in listings] == before
    assert "no SQLite database" in site.command("site", "move", status=1).stderr
    site._database = Database(site.settings)
    site.visit("NEW", 4, SICK), site.visit("GONE", 2)
    site.screen()
    assert set(site.urgencies()) == {"ILL", "NEW"}
    assert ["NEW" in each.get_body(["plain"]).get_content() for each in relay.take()] == [True]


def test_nothing_is_moved_into_a_database_in_use(hospital, monkeypatch):
    monkeypatch.setenv("DRSCREEN_HOME", str(hospital.folder / "laptop"))
    with monkeypatch.context() as laptop:
        laptop.delenv("DRSCREEN_DATABASE_URL")
        hospital.command("migrate")
    assert "not empty" in hospital.command("site", "move", status=1).stderr
