"""Changing the model."""

import pytest

from drcore.errors import JobError
from drcore.model.bundle import open_bundle
from drcore.model.screener import Screener
from drcore.site import model as site_model
from drcore.visits import releasing
from tests.pictures import SICK
from tests.records import Hl7Record, destination
from tests.servers import wait_for
from worker.process import WorkerProcess


@pytest.fixture(scope="module")
def lenient(tmp_path_factory):
    """The default model, shifted so that it finds nothing."""
    card = open_bundle().card
    calibration = card.calibration.model_copy(update={"shift": (-40.0,) * 4})
    shifted = open_bundle().changed(calibration=calibration)
    bundle = shifted.copied_to(tmp_path_factory.mktemp("model") / "lenient")
    return Screener(bundle)


def move_to(site, screener, monkeypatch):
    monkeypatch.setenv("DRSCREEN_MODEL", str(screener.bundle.folder))
    site_model.choose(site.database, screener.bundle)
    site.screener = screener
    site_model.rescreen(site.database, site.settings)
    site.screen()


def test_a_new_model_never_lowers_what_was_sent_or_signed(any_site, lenient, relay, monkeypatch):
    any_site.visit("sent", 0, SICK), any_site.visit("signed", 2)
    any_site.screen()
    any_site.sign(any_site.visits()[1], 4, 0)
    any_site.screen()
    any_site.visit("unsent", 4, SICK)
    any_site.screen(mail=False)
    before = any_site.urgencies()
    relay.take()
    move_to(any_site, lenient, monkeypatch)
    assert any_site.urgencies() == before | {"unsent": "routine"}
    assert {row["grade"] for row in any_site.images().values()} == {"0"}
    (_, change) = any_site.command("export", "changes").stdout.splitlines()
    assert ",unsent," in change
    assert relay.take() == []


def test_a_new_model_sends_a_destination_only_released_corrections(
    site, lenient, screener, monkeypatch
):
    site.visit("earlier", 2, SICK)
    move_to(site, lenient, monkeypatch)
    with Hl7Record() as record:
        site.configure(destination("ehr", hl7=record.address))
        site.visit("P1", 0, SICK)
        site.screen()
        assert len(record.take()) == 1
        move_to(site, screener, monkeypatch)
        assert record.take() == []
        releasing.release_changes(site.database, [], "me")
        site.send()
    assert [each["PID-3"] for each in record.take()] == ["P1^^^^MR"]


def test_a_new_models_corrections_are_held_until_released(
    site, lenient, screener, relay, monkeypatch
):
    site.visit("P1", 0, SICK)
    move_to(site, lenient, monkeypatch)
    relay.take()
    move_to(site, screener, monkeypatch)
    assert (relay.take(), "more urgent" in site.alarms()[0]) == ([], True)
    releasing.release_changes(site.database, [], "me")
    site.screen()
    assert [each["Subject"][:15] for each in relay.take()] == ["Correction, now"]
    assert site.alarms() == []


def test_a_worker_that_lacks_the_sites_model_does_no_work_and_says_so(site, lenient):
    site.visit("P1")
    site.sweep()
    process = WorkerProcess(site.settings, "cpu", 1)
    process.drain(lambda: True)
    site.command("model", "use", lenient.bundle.folder)
    with pytest.raises(JobError, match=lenient.bundle.version):
        process.drain(lambda: False)
    assert set(site.outcomes().values()) == {"waiting"}
    wait_for(lambda: any("The site's model is" in each for each in site.alarms()))
    site.command("status", "--check", status=1)
    assert "model use" in site.command("run", site.archive, status=1).stderr


def test_a_laptop_follows_its_model_and_says_so(site, lenient, monkeypatch):
    site.visit("P1", 0, SICK)
    site.command("run", site.archive)
    monkeypatch.setenv("DRSCREEN_MODEL", str(lenient.bundle.folder))
    assert "The model has changed" in site.command("run", site.archive).stdout
    assert "Queued 2 files" in site.command("rescreen").stdout


def test_a_photograph_that_was_taken_for_something_else_gets_its_preview(
    site, screener, tmp_path, monkeypatch
):
    thresholds = open_bundle().card.thresholds.model_copy(update={"not_fundus": 0})
    doubting = open_bundle().changed(thresholds=thresholds).copied_to(tmp_path / "doubting")
    site.visit("P1")
    move_to(site, Screener(doubting), monkeypatch)
    assert set(site.outcomes().values()) == {"not_fundus"}
    move_to(site, screener, monkeypatch)
    assert (site.home / site.visits()[0]["report"]).read_text().count("<img") == 4
