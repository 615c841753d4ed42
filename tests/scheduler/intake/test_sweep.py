import os
import shutil

import pytest

from scheduler.intake import walk
from scheduler.intake.walk import Walk
from tests.pictures import SICK, jpeg


def listed(site, exclude=(), listings=None):
    return sorted(entry.path for entry in Walk(site.archive, exclude, site.home, listings))


def test_links_are_followed_once_and_never_in_a_circle(site):
    site.put("a/1", b"x")
    (outside := site.folder / "outside").mkdir()
    (outside / "2").write_bytes(b"x")
    links = {"a/up": "..", "alias": "a", "top": site.folder, "out": outside, "home": site.home}
    for name, target in (links | {"out/self": outside, "loop": "loop"}).items():
        (site.archive / name).symlink_to(target)
    assert listed(site) == ["a/1", "loop", "out/2"]


def test_exclusions_match_names_and_paths_in_any_case(site):
    for name in ("keep.jpg", "a/Thumbs.db", "a/OCT/1.dcm", "b/old/1.jpg", "c/old/1.jpg"):
        site.put(name, b"x")
    assert listed(site, ["*.DB", "oct/", "b/old"]) == ["c/old/1.jpg", "keep.jpg"]


def test_its_own_output_is_never_screened(site, monkeypatch):
    site.home = site.archive / "drscreen-data"
    monkeypatch.setenv("DRSCREEN_HOME", str(site.home))
    site.put("a.jpg", jpeg())
    site.screen(), site.screen()
    assert site.outcomes() == {"a.jpg": "graded"}


def test_an_unchanged_file_is_not_opened_again(site, monkeypatch):
    site.put("a.jpg", jpeg()), site.put("bad.jpg", b"")
    site.screen()
    monkeypatch.setattr(site.screener, "screen", None)
    site.screen()
    assert site.outcomes() == {"a.jpg": "graded", "bad.jpg": "unreadable"}


def test_a_copy_that_keeps_an_old_time_is_found(site):
    site.put("a.jpg", jpeg())
    site.screen()
    os.utime(site.put("b.jpg", jpeg(1)), (0, 0))
    site.screen()
    assert site.outcomes()["b.jpg"] == "graded"


@pytest.mark.parametrize(("emptied", "cause"), [(True, "held 1 files"), (False, "does not exist")])
def test_a_lost_mount_is_an_error_that_changes_nothing(any_site, emptied, cause):
    any_site.put("a.jpg", jpeg(0, SICK))
    any_site.screen()
    before = any_site.images(), any_site.visits()
    shutil.rmtree(any_site.archive)
    if emptied:
        any_site.archive.mkdir()
    assert cause in any_site.sweep()[0]
    any_site.collect()
    assert (any_site.images(), any_site.visits()) == before


def test_an_unreadable_folder_is_reported_and_its_files_are_not_missing(site, monkeypatch):
    site.put("locked/a.jpg", jpeg()), site.put("b.jpg", jpeg(1))
    site.screen()
    scandir = os.scandir

    def refusing(path):  # permissions do not stop root, which CI runs as
        if "locked" in str(path):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    site.screen()
    assert "locked/: Permission denied" in (site.home / "reports/index.html").read_text()
    assert not site.images()["locked/a.jpg"]["missing_since"]


def test_a_file_that_could_not_be_opened_is_tried_at_the_next_sweep(any_site):
    target = any_site.folder / "elsewhere.jpg"
    (any_site.archive / "a.jpg").symlink_to(target)
    any_site.screen()
    assert any_site.outcomes() == {"a.jpg": "unreadable"}
    target.write_bytes(jpeg())
    any_site.screen()
    assert any_site.outcomes() == {"a.jpg": "graded"}


def test_a_quick_walk_lists_only_folders_that_changed(site, monkeypatch):
    site.put("a/1", b"x"), site.put("a/b/2", b"x")
    listings = {}
    assert listed(site, listings=listings) == listed(site, listings=listings) == ["a/1", "a/b/2"]
    monkeypatch.setattr(walk, "_STILL_CHANGING", -1)
    listed(site, listings=listings)
    assert listed(site, listings=listings) == []
    site.put("a/b/3", b"x")
    os.utime(site.archive / "a/b", (1, 1))  # the clock may not have ticked
    assert listed(site, listings=listings) == ["a/b/2", "a/b/3"]


def test_a_link_to_the_parent_of_another_links_folder_is_followed(site):
    for year in ("2023", "2024"):
        (site.folder / "share" / year).mkdir(parents=True)
        (site.folder / "share" / year / "1").touch()
    (site.archive / "a").symlink_to(site.folder / "share/2024")
    (site.archive / "b").symlink_to(site.folder / "share")
    assert listed(site) == ["a/1", "b/2023/1"]


def test_a_wild_modification_time_stops_nothing(any_site):
    os.utime(any_site.put("a.jpg", jpeg()), (10_500_000_000,) * 2)
    any_site.screen()
    assert any_site.outcomes() == {"a.jpg": "graded"}
