"""On PostgreSQL a patient is locked, and never the site."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from drcore.accounts import logins
from drcore.monitoring import alarms
from drcore.store import columns, database, patients
from drcore.store.database import Unavailable
from drcore.visits import deciding
from tests.pictures import SICK, dicom
from tests.site import PASSWORD


@pytest.fixture
def hospital(site, postgres, relay, monkeypatch):
    monkeypatch.setenv("DRSCREEN_DATABASE_URL", postgres.new_database())
    site.visit("FROZEN")
    site.screen()
    relay.take()
    return site


def test_a_frozen_client_holds_up_only_its_own_patient(hospital, relay, monkeypatch):
    with hospital.database.write() as frozen:
        deciding.current(frozen, [hospital.visits()[0]["visit"]])
        hospital.visit("OTHER", 2, SICK), hospital.put("more.dcm", dicom(4, SICK, "FROZEN"))
        hospital.screen()
        logins.add(hospital.database, hospital.settings, "ann", PASSWORD, None, "me")
        assert logins.log_in(hospital.database, "ann", PASSWORD).name == "ann"
        other, waiting = hospital.visits()
        assert (other["patient_id"], waiting["urgency"]) == ("OTHER", "routine")
        assert other["visit"] in relay.take()[0]["Subject"]
        monkeypatch.setattr(alarms, "now", lambda: columns.now() + alarms.timedelta(hours=1))
        assert "frozen" in hospital.alarms()[0]
    hospital.screen()
    assert (hospital.urgencies()["FROZEN"] != "routine", hospital.alarms()) == (True, [])


def test_a_frozen_client_is_cut_off(hospital, monkeypatch):
    monkeypatch.setattr(database, "FROZEN_AFTER", 1)

    def freeze():
        with hospital.database.write() as frozen:
            patients.lock(frozen, [each.id for each in patients.with_id(frozen, "FROZEN")])
            time.sleep(1.5)

    with pytest.raises(Unavailable):
        freeze()


def test_collectors_side_by_side_see_each_others_conflicts(hospital):
    for number in range(240):
        patient, study = f"P{number % 120}", f"1.{number % 60}"
        side = "RL"[number // 120]
        hospital.put(
            f"{number:03}", dicom(0, 0, patient, side, mark=number + 1, StudyInstanceUID=study)
        )
    hospital.sweep()
    hospital.worker().drain(lambda: False)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: hospital.collect(), range(4)))
    hospital.collect()
    visits = [each for each in hospital.visits() if each["patient_id"] != "FROZEN"]
    assert len(visits) == 120
    for said in map(hospital.report, visits):
        assert ("another patient ID" in said, "No photograph" in said) == (True, False)
