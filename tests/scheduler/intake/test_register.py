"""An archive keeps its results when its folder changes."""

import shutil

from tests.pictures import SICK, jpeg


def test_a_renamed_folder_is_the_same_archive(any_site):
    any_site.put("a.jpg", jpeg(0, SICK))
    any_site.screen()
    before = any_site.visits()
    renamed = any_site.archive.rename(any_site.folder / "renamed")
    assert "does not exist" in any_site.sweep()[0]
    any_site.archive = renamed
    any_site.screen()
    assert (any_site.visits(), any_site.alarms()) == (before, [])
    assert any_site.images()["a.jpg"]["archive"] == str(renamed)


def test_other_files_with_the_same_names_are_another_archive_and_the_old_can_be_forgotten(site):
    site.put("a.jpg", jpeg(0, SICK))
    site.screen()
    site.put("unscreened.jpg", jpeg(2))
    site.sweep()
    shutil.rmtree(old := site.archive)
    site.sweep()
    site.archive = site.folder / "new"
    site.put("a.jpg", jpeg(1))
    assert "Alarm: The folder" in site.command("run", site.archive).stdout
    assert "is not one of" in site.command("forget", "typo", status=1).stderr
    site.command("forget", old)
    site.screen()
    assert (len(site.visits()), site.alarms()) == (2, [])
    assert site.images()["unscreened.jpg"]["missing_since"]


def test_an_archive_in_the_settings_is_not_forgotten(site):
    site.configure_archive("")
    site.screen()
    assert "out of the settings" in site.command("forget", "main", status=1).stderr
