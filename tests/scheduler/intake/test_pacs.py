"""Sweeps of a real Orthanc."""

import logging
import threading
from datetime import datetime, timedelta
from io import BytesIO

import pytest
from pydicom import dcmread, uid

from drcore.errors import JobError
from drcore.imaging.own import own_uid
from drcore.store import lists, queue
from drscreen import doctor
from scheduler.intake import originals
from scheduler.intake.pacs import intake
from scheduler.intake.pacs.pool import Pool
from scheduler.intake.pacs.survey import take_inventory
from scheduler.intake.spool import Spool
from scheduler.intake.sweep import sweep_or_note
from scheduler.intake.tidying import tidy
from tests.orthanc import Orthanc, photograph, pull, use
from tests.pictures import SICK, TODAY
from tests.servers import free_port, wait_for

PROTOCOLS = ["get", "move", "web"]
LONG_AGO = TODAY - timedelta(days=900)


@pytest.fixture
def fetched(monkeypatch):
    """The UIDs of the instances that a PACS has sent."""
    uids, fetch = [], Pool.fetch

    def noting(self, study, series, instances, keep):
        def note(data):
            uids.append(dcmread(BytesIO(data)).SOPInstanceUID)
            keep(data)

        return fetch(self, study, series, instances, note)

    monkeypatch.setattr(Pool, "fetch", noting)
    return uids


def intake_of(site):
    return intake.Intake(site.opened(), site.settings.archives[0], threading.Event())


def copies(site):
    return [path for path in (site.home / "spool").rglob("*") if path.name != "lock"]


def lose_file(orthanc, key):
    """The PACS still lists the instance. Returns a function that brings its file back."""
    name = orthanc.call("GET", f"/instances/{key}").json()["FileUuid"]
    path = next(orthanc.folder.rglob(name))
    moved = path.rename(path.with_suffix(".away"))
    orthanc.restart()  # it caches what it has stored
    return lambda: moved.rename(path)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_only_photographs_are_fetched_once_and_as_stored(site, orthanc, fetched, protocol, caplog):
    caplog.set_level(logging.DEBUG)
    use(site, orthanc, protocol, f'[[archives]]\npath = "{site.archive}"')
    site.put("same.dcm", same := photograph(1, "SECRET7", side="R", lesions=SICK))
    orthanc.add(same)
    orthanc.add(photograph(2, "SECRET7", series=2))
    orthanc.add(photograph(3, "SECRET7", series=3, SOPClassUID=uid.EncapsulatedPDFStorage))
    orthanc.add(photograph(4, "SECRET7", SeriesInstanceUID=own_uid("a result"), Modality="OT"))
    orthanc.add(photograph(5, "P2", study=2, Modality="CT"))
    caplog.clear()
    assert pull(site) == pull(site) == []
    assert sorted(fetched) == ["1.2.4.1", "1.2.4.2"]
    assert site.outcomes() == {"1.2.4.1": "graded", "1.2.4.2": "graded"}
    assert "SECRET7" not in caplog.text
    assert copies(site) == site.alarms() == []
    sweep_or_note(site.opened(), site.settings.archives[1])
    pull(site)
    assert site.outcomes()["same.dcm"] == "duplicate"
    assert len(site.visits()) == 1


@pytest.mark.parametrize("protocol", ["get", "web"])
def test_later_sweep_finds_additions_corrections_and_deletions(
    any_site, orthanc, fetched, protocol
):
    use(site := any_site, orthanc, protocol)
    orthanc.add(photograph(1, day=LONG_AGO))
    wrong = orthanc.add(photograph(2, "WRONG", study=2))
    deleted = orthanc.add(photograph(3, "P3", study=3))
    swapped = orthanc.add(photograph(4, "P4", study=4))
    pull(site)
    fetched.clear()
    for each in (wrong, deleted, swapped):
        orthanc.call("DELETE", f"/instances/{each}")
    orthanc.add(photograph(2, "RIGHT", study=2))
    orthanc.add(photograph(5, "P4", study=4))
    orthanc.add(photograph(6, day=LONG_AGO, side="R"))
    assert pull(site) == []
    assert sorted(fetched) == ["1.2.4.2", "1.2.4.5", "1.2.4.6"]
    images = site.images()
    assert images["1.2.4.2"]["patient_id"] == "RIGHT"
    assert images["1.2.4.6"]["visit"] == images["1.2.4.1"]["visit"]
    assert [path for path in images if images[path]["missing_since"]] == ["1.2.4.3", "1.2.4.4"]
    assert "WRONG" not in site.urgencies()
    orthanc.reset()
    assert "lists no studies" in pull(site)[0]


@pytest.mark.parametrize("protocol", ["get", "web"])
def test_capped_pacs_gives_up_every_photograph(site, tmp_path, protocol):
    with Orthanc(tmp_path / "capped", LimitFindResults=2, LimitFindInstances=2) as orthanc:
        use(site, orthanc, protocol)
        studies = [
            *({"day": LONG_AGO + timedelta(days=200 * n)} for n in range(4)),
            *({"day": TODAY, "StudyTime": f"0{n}30", "patient": ""} for n in range(4)),
            *[{"day": LONG_AGO}] * 4,
            *[{"day": None}] * 4,
        ]
        for n, facts in enumerate(studies):
            orthanc.add(photograph(n, **{"patient": f"{n:X}7", "study": n} | facts))
        for n in range(16, 20):  # more than the cap in one series
            orthanc.add(photograph(n, "07", study=0, day=LONG_AGO))
        intake_of(site).sweep_if_due()
        assert len(site.images()) == 20
        assert site.alarms() == []
        for n in range(20, 25):
            orthanc.add(photograph(n, "", study=n, day=TODAY, StudyTime="1200"))
        intake_of(site).poll()
        assert "cuts off its answers" in site.alarms()[0]


def test_pacs_that_restarts_mid_sweep_is_waited_for(site, orthanc, fetched, monkeypatch):
    use(site, orthanc, more="connections = 1")
    for n in range(4):
        orthanc.add(photograph(n, f"P{n}", study=n))
    put, restart = Spool.put, threading.Timer(0.3, orthanc.__enter__)

    def put_then_crash(self, file, data):
        put(self, file, data)
        if len(fetched) == 2:
            orthanc.__exit__()
            restart.start()

    monkeypatch.setattr(Spool, "put", put_then_crash)
    assert pull(site) == []
    restart.join()
    assert list(site.outcomes().values()) == ["graded"] * 4
    assert len(fetched) == 4


def test_study_that_fails_every_query_hides_no_other(site, orthanc):
    use(site, orthanc, "web")
    orthanc.add(photograph(2, "P2", study=2))
    lose_file(orthanc, orthanc.add(photograph(1)))
    pull(site)
    assert site.outcomes() == {"1.2.4.2": "graded"}
    assert "Photographs may be missed" in site.alarms()[0]


def test_instance_that_will_not_come_counts_in_its_visit_until_it_does(site, orthanc):
    use(site, orthanc)
    lost = orthanc.add(photograph(1, side="R"))
    orthanc.add(photograph(2))
    bring_back = lose_file(orthanc, lost)
    assert pull(site) == []
    assert site.outcomes() == {"1.2.4.1": "unreadable", "1.2.4.2": "graded"}
    assert site.images()["1.2.4.1"]["visit"] == site.visits()[0]["visit"]
    assert site.urgencies() == {"P1": "review"}
    bring_back()
    assert pull(site) == []
    assert set(site.outcomes().values()) == {"graded"}


def test_pacs_that_sends_nothing_sets_nothing_aside(site, tmp_path):
    only_finds = {"AET": "DRSCREEN", "Host": "127.0.0.1", "Port": free_port(), "AllowGet": False}
    with Orthanc(tmp_path / "strict", DicomModalities={"drscreen": only_finds}) as orthanc:
        use(site, orthanc)
        orthanc.add(photograph(1))
        assert "allows C-GET for DRSCREEN" in pull(site)[0]
        assert site.outcomes() == {"1.2.4.1": "waiting"}
        assert "does not send" in site.alarms()[0]
        with pytest.raises(JobError, match="allows C-GET"):
            doctor._archive(site.settings.archives[0], site.settings)
        only_finds["AllowGet"] = True
        orthanc.restart()
        assert "sent a photograph" in doctor._archive(site.settings.archives[0], site.settings)
        assert pull(site) == site.alarms() == []
        assert site.outcomes() == {"1.2.4.1": "graded"}


def test_spool_is_bounded_and_only_a_cache(site, orthanc, monkeypatch):
    use(site, orthanc, more="connections = 1")
    monkeypatch.setenv("DRSCREEN_SPOOL_MB", "1")
    for n in range(5):
        orthanc.add(photograph(n, f"P{n}", study=n, ICCProfile=bytes(500_000)))
    (pacs := intake_of(site)).poll()
    assert pacs.fetcher.batch(backlog=True)
    assert not pacs.fetcher.batch(backlog=True)
    pacs.pool.close()
    assert len(copies(site)) == 2
    for each in copies(site):
        each.unlink()
    site.worker().drain(lambda: False)
    assert set(site.outcomes().values()) == {"waiting"}
    assert pull(site) == []
    assert list(site.outcomes().values()) == ["graded"] * 5


def test_erasure_reaches_the_spool_and_nothing_is_fetched_again(site, orthanc, fetched):
    use(site, orthanc)
    orthanc.add(photograph(1))
    pull(site)
    with site.database.write() as connection:
        queue.requeue_outdated(connection, "a newer model")
    (pacs := intake_of(site)).fetch()
    pacs.pool.close()
    assert len(copies(site)) == 1
    site.erase("P1")
    tidy(site.opened())
    assert copies(site) == []
    assert pull(site) == site.visits() == []
    assert len(fetched) == 2
    site.database.purge_log()
    assert b"1.2.3.1" not in (site.home / "drscreen.sqlite").read_bytes()


def test_backlog_waits_for_its_hours_and_recent_days_do_not(site, orthanc):
    start, end = (f"{datetime.now() + timedelta(hours=n):%H:%M}" for n in (2, 3))
    use(site, orthanc, more=f'backlog_hours = "{start}-{end}"')
    orthanc.add(photograph(1))
    orthanc.add(photograph(2, "P2", study=2, day=LONG_AGO))
    assert pull(site) == []
    assert site.outcomes() == {"1.2.4.1": "graded"}
    use(site, orthanc, more=f'backlog_hours = "{end}-{start}"')
    assert pull(site) == []
    assert [visit["patient_id"] for visit in site.look_back()] == ["P2"]


def test_dry_run_counts_without_fetching(site, orthanc, fetched):
    use(site, orthanc)
    orthanc.add(photograph(1, "", day=LONG_AGO))
    orthanc.add(photograph(2, study=2, Modality="CT"))
    inventory = take_inventory(site.settings, site.settings.archives[0], lambda done: None)
    assert list(inventory.kinds.values()) == [1, 1]
    assert (inventory.years, inventory.no_id, fetched) == ({str(LONG_AGO.year): 1}, 1, [])
    assert [path.name for path in site.home.iterdir()] == ["drscreen.toml"]


def test_killed_run_resumes_and_an_absent_pacs_is_an_error(site, orthanc):
    use(site, orthanc)
    for n in range(6):
        orthanc.add(photograph(n, f"P{n}", study=n, day=LONG_AGO + timedelta(days=n)))
    with site.service("run"):
        wait_for(lambda: copies(site))
    assert "6 graded" in site.command("run").stdout
    assert len(site.look_back()) == 6
    assert copies(site) == []
    orthanc.__exit__()
    assert "Connection refused" in site.command("run", status=1).stderr


def test_watcher_polls_and_passes_a_move_on_to_the_viewer(site, orthanc):
    use(site, orthanc, "move", "poll_seconds = 0.3")
    with site.service("watch"):
        wait_for(lambda: "Watching" in (site.folder / "watch.log").read_text())
        orthanc.add(sent := photograph(1))
        visit = site.record(wait_for(site.visits)[0])
        with site.database.read() as connection:
            original = lists.original(connection, visit.id, *visit.report.digests)
        with originals.opened(site.opened(), original) as path:
            assert dcmread(path).PixelData == dcmread(BytesIO(sent)).PixelData
        wait_for(lambda: not copies(site))
        orthanc.__exit__()
        assert "cannot be reached" in wait_for(site.alarms)[0]
        with pytest.raises(JobError, match="cannot be reached"):
            originals.opened(site.opened(), original).__enter__()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('[[archives]]\ndicom = "pacs:104"', r"AE@HOST:PORT[^;]*$"),
        ('[[archives]]\ndicom = "A@pacs:104"\npath = "x"', "one of path, dicom and dicomweb"),
        ('[[archives]]\ndicom = "A@pacs:104"\nretrieve = "move"', r"needs a \[receiver\]"),
        ('[[archives]]\ndicom = "A@pacs:104"\nbacklog_hours = "nights"', "19:00-07:00"),
        ("[receiver]\nport = 104", "needs senders"),
    ],
)
def test_wrong_settings_name_their_cause(site, settings, cause):
    site.configure(settings)
    with pytest.raises(JobError, match=cause):
        site.opened()
