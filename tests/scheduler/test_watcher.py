import json
import shutil
import signal
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from drcore.store import site as facts
from scheduler import watcher as module
from scheduler.watcher import Watcher
from tests.pictures import SICK, dicom
from tests.servers import wait_for


def watcher(site):
    return Watcher(site.opened(), site.archives(), wake=None)


@pytest.mark.parametrize(
    "start", [datetime(2026, 3, 27, 12, tzinfo=UTC), datetime(2026, 10, 23, 12, tzinfo=UTC)]
)
def test_each_night_is_swept_once_by_two_watchers_across_a_clock_change(
    any_site, monkeypatch, start
):
    any_site.configure('nightly_at = "02:30"')  # skipped in March, and repeated in October
    swept, pair = [], [watcher(any_site), watcher(any_site)]
    for step in range(3 * 48):
        moment = (start + timedelta(minutes=30 * step)).astimezone(ZoneInfo("Europe/Berlin"))
        for number, each in enumerate(pair if moment.hour < 5 or not step else []):
            monkeypatch.setattr(module, "this_process", lambda number=number: f"host:{number}:0")
            swept += [moment.day] * each.poll(moment.replace(tzinfo=None))
    assert swept == [start.day + days for days in range(4)]


def test_downtime_is_made_up_with_one_sweep(site):
    days = (datetime(2026, 1, 1, 12), datetime(2026, 1, 9, 12), datetime(2026, 1, 9, 13))
    assert [watcher(site).poll(each) for each in days] == [True, True, False]


def test_a_night_passes_on_only_when_its_watcher_is_dead(any_site):
    day = datetime.now().date()
    with any_site.database.write() as connection:
        facts.beat(connection, facts.Service(process_id="a:1:1", role="watcher"))
        assert [facts.claim_night(connection, day, each) for each in ("a:1:1", "b:1:1")] == [
            True,
            False,
        ]
        facts.leave(connection, "a:1:1")
        assert facts.claim_night(connection, day, "b:1:1")


def test_a_broken_manifest_is_an_alarm_and_its_files_wait_for_their_patients(site):
    site.configure_archive('manifest = "m.csv"')
    site.put("a.dcm", dicom(patient=""))
    site.screen()
    assert (site.visits(), "m.csv" in site.alarms()[0]) == ([], True)
    (site.home / "m.csv").write_text("file,patient_id\na.dcm,7")
    site.screen()
    assert (list(site.urgencies()), site.alarms()) == (["7"], [])


def test_watch_with_no_broker_screens_arrivals_and_survives_a_lost_mount(site, monkeypatch):
    monkeypatch.setenv("DRSCREEN_POLL_SECONDS", "0.2")
    monkeypatch.setenv("DRSCREEN_WORKERS", "1")
    site.visit("ZX81")
    with site.service("watch", site.archive) as service:
        wait_for(lambda: site.urgencies() == {"ZX81": "routine"})
        assert len(json.loads(site.command("status", "--json").stdout)["workers"]) == 1
        away = shutil.move(site.archive, site.folder / "away")
        site.archive.mkdir()
        wait_for(lambda: "Is the share mounted?" in str(site.alarms()))
        away.replace(site.archive)
        site.visit("ZX82", 2, SICK)
        wait_for(lambda: len(site.visits()) == 2 and not site.alarms())
        service.process.send_signal(signal.SIGTERM)
        assert service.process.wait(30) == 0
    assert "ZX8" not in service.log.read_text()


def test_a_poll_sees_an_id_corrected_by_renaming(site):
    site.configure_archive('pattern = "{patient_id}/*"')
    site.put("wrong/a.dcm", dicom(patient=""))
    polling = watcher(site)
    for name in ("wrong", "right"):
        (site.archive / "wrong").rename(site.archive / name)
        polling.poll()
        site.worker().drain(lambda: False)
        polling.collect()
        assert list(site.urgencies()) == [name]


def test_nights_go_on_after_the_clock_is_set_a_year_on_and_back(any_site):
    days = (datetime(2026, 1, 1, 12), datetime(2027, 1, 1, 12), *[datetime(2026, 1, 2, 12)] * 2)
    assert [watcher(any_site).poll(each) for each in days] == [True, True, True, False]
