import shutil

import pytest

from drcore.errors import JobError
from drcore.store import queue
from tests.pictures import jpeg
from tests.servers import wait_for


def test_a_file_still_being_copied_waits(site, monkeypatch):
    monkeypatch.setenv("DRSCREEN_COPY_WAIT", "1")
    site.put("whole.jpg", jpeg(1))
    site.put("growing.jpg", jpeg()[:9000])
    site.sweep()
    worker = site.worker()
    site.put("growing.jpg", jpeg()[:19000])
    worker.drain(iter([False, True]).__next__)
    assert site.outcomes() == {"growing.jpg": "waiting", "whole.jpg": "graded"}
    site.put("growing.jpg", jpeg())
    wait_for(lambda: not worker.drain(lambda: False) and site.outcomes()["growing.jpg"] == "graded")


def assert_stops_and_blames_no_file(site, worker, cause):
    for _ in range(queue.MOST_ATTEMPTS + 2):
        with pytest.raises(JobError, match=cause):
            worker.drain(lambda: False)
    with site.database.write() as connection:
        assert [each.attempt for each in queue.claim(connection, "a:1", 9, 1)] == [1, 1]


def test_a_lost_mount_sets_no_file_aside(any_site):
    any_site.put("a.jpg", jpeg()), any_site.put("b.jpg", jpeg(1))
    any_site.sweep()
    shutil.rmtree(any_site.archive)
    assert_stops_and_blames_no_file(any_site, any_site.worker(), "mounted")


def test_a_dead_model_sets_no_file_aside(site, monkeypatch):
    site.put("a.jpg", jpeg()), site.put("b.jpg", jpeg(1))
    site.sweep()
    worker = site.worker()
    monkeypatch.setattr(site.screener.gate, "session", None)
    assert_stops_and_blames_no_file(site, worker, "The model failed")


def test_a_decoder_that_fails_on_everything_sets_no_file_aside(site, monkeypatch):
    site.put("a.jpg", jpeg()), site.put("b.jpg", jpeg(1))
    site.sweep()
    worker = site.worker()
    monkeypatch.setattr("drcore.imaging.raster._upright_rgb", None)
    assert_stops_and_blames_no_file(site, worker, "cannot decode")


@pytest.mark.parametrize("one_opens", [False, True])
def test_files_that_cannot_be_opened_are_blamed_only_if_others_can(site, one_opens):
    for name in "ab":
        (site.archive / name).symlink_to("nowhere")
    if one_opens:
        site.put("c.jpg", jpeg())
        site.screen(), site.screen()
        assert list(site.outcomes().values()) == ["unreadable", "unreadable", "graded"]
    else:
        site.sweep()
        assert_stops_and_blames_no_file(site, site.worker(), "No file in")
