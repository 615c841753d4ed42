"""`drscreen run`, as a user's shell calls it."""

import json
import shutil
import subprocess

import psutil
import pytest

from drcore.model.bundle import DEFAULT_BUNDLE
from tests.pictures import SICK, dicom, encoded, eye, jpeg
from tests.servers import wait_for
from tests.site import COMMAND, POISON


def fill(site, count):
    for number in range(count):
        site.put(f"{number}.jpg", encoded(eye()[: 768 - number]))


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*.*")}


def test_one_command_screens_fresh_files_and_a_second_changes_nothing(site, monkeypatch):
    monkeypatch.delenv("DRSCREEN_COPY_WAIT")
    site.put("a.jpg", jpeg(0, SICK)), site.put("b.dcm", dicom(1)), site.put("c.jpg", jpeg()[:5000])
    archive = snapshot(site.archive)
    assert f"Open {site.home}/reports/index.html" in site.command("run", site.archive).stdout
    assert site.outcomes() == {"a.jpg": "graded", "b.dcm": "graded", "c.jpg": "unreadable"}
    before = snapshot(site.home / "reports"), site.images(), site.command("export", "visits").stdout
    assert "Nothing new" in site.command("run", "archive").stdout
    after = snapshot(site.home / "reports"), site.images(), site.command("export", "visits").stdout
    assert (after, snapshot(site.archive)) == (before, archive)
    status = json.loads(site.command("status", "--json").stdout)
    assert (status["files"]["graded"], sum(status["files"].values()), status["backlog"]) == (
        2,
        3,
        0,
    )


def test_files_that_crash_or_hang_the_decoder_are_set_aside_and_the_rest_finish(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", POISON)
    monkeypatch.setenv("DRSCREEN_FILE_TIMEOUT", "2")
    fill(site, 10)
    for fault in ("crash", "hang"):
        site.put(f"3-{fault}.jpg", encoded(eye(), comment=fault))
    site.command("run", site.archive)
    failed = {
        path: row["reason"] for path, row in site.images().items() if row["outcome"] != "graded"
    }
    assert failed == dict.fromkeys(["3-crash.jpg", "3-hang.jpg"], "it crashed or hung the decoder")
    graded = site.command("grade", site.archive, "--json").stdout.splitlines()
    assert [json.loads(line)["outcome"] for line in graded].count("graded") == 10 == len(graded) - 2


def test_a_killed_run_is_carried_on_without_waiting_for_its_leases(site, monkeypatch):
    monkeypatch.setenv("DRSCREEN_FILE_TIMEOUT", "9999")  # so a lease outlasts the test
    fill(site, 120)
    first = psutil.Popen([*COMMAND, "run", site.archive])
    wait_for(lambda: "graded" in site.outcomes().values())
    children = first.children(recursive=True)
    first.kill(), first.wait()
    wait_for(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
    assert "waiting" in site.outcomes().values()
    site.command("run", site.archive)
    assert list(site.outcomes().values()) == ["graded"] * 120
    assert len(site.visits()) == 120
    assert all((site.home / visit["report"]).exists() for visit in site.visits())


def test_two_runs_at_once_do_no_harm(any_site):
    fill(any_site, 40)
    runs = [subprocess.Popen([*COMMAND, "run", any_site.archive]) for _ in range(2)]
    assert [each.wait() for each in runs] == [0, 0]
    assert list(any_site.outcomes().values()) == ["graded"] * 40
    assert len(any_site.visits()) == len(list(any_site.home.glob("reports/*/*"))) == 40


def test_one_lost_archive_does_not_stop_another(site):
    site.configure_archive('[[archives]]\nname = "lost"\npath = "/no/such/share"')
    site.put("a.jpg", jpeg())
    assert "Alarm: The folder /no/such/share" in site.command("run", status=1).stdout
    assert site.outcomes() == {"a.jpg": "graded"}


def test_a_deleted_archive_with_waiting_files_does_not_fail_a_run_of_another(site):
    site.put("a.jpg", jpeg())
    site.sweep()
    site.archive.rename(site.folder / "other")
    assert "1 graded" in site.command("run", "other").stdout


def test_a_dry_run_counts_and_writes_nothing(site):
    (
        site.put("a.dcm", dicom(Manufacturer="Topcon")),
        site.put("b.jpg", jpeg()),
        site.put("c", b"%PDF"),
    )
    said = " ".join(site.command("run", site.archive, "--dry-run").stdout.split())
    for fact in (
        "3 files",
        "1 DICOM",
        "1 unsupported: a PDF",
        "1 Topcon",
        "1 a patient ID",
        "1 an eye",
    ):
        assert fact in said
    assert list(site.home.iterdir()) == []


def damage_bundle(site):
    shutil.copytree(DEFAULT_BUNDLE, site.home / "model")
    (site.home / "model/grader.onnx").write_bytes(b"cut")
    site.configure('model = "model"')


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (lambda site: site.archive.rmdir(), "does not exist"),
        (lambda site: site.configure("workers = 0"), "workers: Input should be greater"),
        (lambda site: site.configure("wrokers = 2"), "wrokers: no such name"),
        (lambda site: site.configure_archive('pattern = "{patient_id}*"'), "separator"),
        (lambda site: site.configure("workers ="), "not TOML"),
        (lambda site: site.configure_archive('pattern = "{who}"'), "{patient_id}"),
        (lambda site: site.configure_archive('manifest = "none.csv"'), "none.csv cannot be read"),
        (lambda site: site.configure('database_url = "mysql://u:hunter2@h/d"'), "database_url"),
        (lambda site: (site.home / "drscreen.sqlite").write_text("x" * 999), "not a database"),
        (lambda site: site.configure('model = "nowhere"'), "not a model bundle"),
        (damage_bundle, "checksum"),
    ],
)
def test_bad_input_ends_with_one_line(site, prepare, cause):
    prepare(site)
    (line,) = site.command("run", site.archive, status=1).stderr.splitlines()
    assert cause in line
    assert "hunter2" not in line
