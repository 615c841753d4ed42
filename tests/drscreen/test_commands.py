import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import requests

from tests.pictures import SICK, dicom, jpeg
from tests.servers import Service, free_port, listening, wait_for

ROOT = Path(__file__).parents[2]


def test_grade_prints_an_object_a_line_and_needs_no_database(site):
    site.put("a/eye.jpg", jpeg(0, SICK)), site.put("b/eye.jpg", jpeg()), site.put("c.jpg", b"")
    done = site.command("grade", "archive", "--json", "--heatmaps", "maps")
    ill, well, empty = map(json.loads, done.stdout.splitlines())
    assert (ill["path"], ill["grade"] >= 2, well["grade"]) == ("archive/a/eye.jpg", True, 0)
    assert ill["referable_probability"] == pytest.approx(sum(ill["probabilities"][2:]))
    assert all(0 <= each < 768 for each in ill["heatmap_peak"])
    assert (empty["outcome"], empty["grade"]) == ("unreadable", None)
    assert site.command("grade", "maps").stdout.count("a heatmap that drscreen drew") == 3
    assert list(site.home.iterdir()) == []


def test_onnx_runtimes_telemetry_never_starts(site, monkeypatch):
    """When it does, it keeps a device ID and a queue of events under the user's cache."""
    for name in ("ORT_DISABLE_TELEMETRY", "CI", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(site.home))
    site.command("grade", site.put("a.jpg", jpeg()))
    assert list(site.home.iterdir()) == []


def test_evaluate_measures_a_labels_file(site):
    site.put("1.jpg", jpeg(0, SICK)), site.put("2.jpg", jpeg()), site.put("3.jpg", b"")
    labels = site.put("labels.csv", b"id_code;diagnosis\n1;3\n2;0\n3;0\n")
    results = json.loads(site.command("evaluate", labels, "--json").stdout)
    assert (results["referable_auc"], results["outcomes"]) == (1, {"graded": 2, "unreadable": 1})
    assert "quadratic kappa" in site.command("evaluate", labels).stdout


def test_reassign_and_erase(site):
    site.put("a.dcm", dicom())
    site.screen()
    site.command("reassign", "a.dcm", status=2)
    site.command("reassign", site.archive / "a.dcm", "--patient", "P2", "--taken-on", "2020-02-03")
    assert [(each["patient_id"], each["taken_on"]) for each in site.visits()] == [
        ("P2", "2020-02-03")
    ]
    assert "No patient has that ID" in site.command("erase", "P3", "--yes", status=1).stderr
    site.command("erase", "P2", input="n\n", status=1)
    assert site.visits()
    site.command("erase", "P2", input="y\n")
    assert site.visits() == []


def test_the_demo_leaves_other_folders_alone(site):
    site.put("a.jpg", jpeg())
    assert "holds other files" in site.command("demo", site.archive, status=1).stderr


def test_the_demo_runs_from_a_wheel_without_torch(site, monkeypatch):
    source, installed = site.folder / "source", site.folder / "installed"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "drscreen-*")
    )
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(site.folder.glob("*.whl"))) as wheel:
        wheel.extractall(installed)
        shipped = {
            re.sub("drcore/(templates|migrations)", r"\1", name) for name in wheel.namelist()
        }
    for package in ("drcore", "drscreen", "scheduler", "worker", "templates", "migrations"):
        wanted = [each for each in (ROOT / package).rglob("*.*") if each.suffix != ".pyc"]
        assert {str(each.relative_to(ROOT)) for each in wanted} <= shipped
    for name in ("torch", "sklearn", "onnx"):
        (installed / f"{name}.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(installed))
    said = site.command("demo").stdout
    assert "synthetic" in said
    assert "4 visits" in said
    assert list(site.home.iterdir()) == []
    assert (
        "Synthetic, Many lesions" in (site.folder / "drscreen-demo/reports/index.html").read_text()
    )


def test_the_demo_ends_with_a_command_and_a_login_of_its_own(site, monkeypatch):
    monkeypatch.setenv("DRSCREEN_DATABASE_URL", f"sqlite:///{site.home}/the-sites.sqlite")
    said = site.command("demo", "my demo").stdout
    command = shlex.split(re.search("referral queue: (.*)", said)[1])
    name, password = re.search(r"Log in as (\w+), with the password (\w+)", said).groups()
    with Service([*command, "--port", port := free_port()], site.folder / "log"):
        wait_for(lambda: listening(port))
        browser, address = requests.Session(), f"http://127.0.0.1:{port}/login"
        browser.trust_env = False
        token = re.search(r'csrf_token" value="(.*?)"', browser.get(address).text)[1]
        form = {"name": name, "password": password, "csrf_token": token}
        assert "Many lesions" in browser.post(address, form).text
    assert list(site.home.iterdir()) == []
