import re
import shutil
import subprocess
from datetime import timedelta

import pytest

from drcore.reports import files
from tests.conftest import require
from tests.pictures import SICK, TODAY, dicom, jpeg
from tests.site import words

MARKUP = "<script>alert(1)</script>"


def test_a_report_of_four_photographs_prints_on_one_page_and_fits_a_phone(site, browser):
    for seed, side in enumerate("RRLL"):
        name = f"a rather long folder name/{'1234567890.' * 6}{seed}.dcm"
        site.put(name, dicom(seed, SICK, side=side, PatientBirthDate=f"195{seed}0101"))
    site.screen()
    page = browser.new_page(viewport={"width": 360, "height": 700})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for path in ("reports/index.html", site.visits()[0]["report"]):
        page.goto((site.home / path).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].filter(each => each.naturalWidth).length") == 12
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1
    assert len(requests) == 2
    said = page.inner_text("main")
    for limit in (
        "automated result",
        "macular oedema",
        "not a cleared medical device",
        "Confidence",
    ):
        assert limit in said
    assert site.screener.bundle.version in said


def test_text_from_files_stays_text(site):
    site.put("<b>.dcm", dicom(patient=MARKUP, PatientName=MARKUP, IssuerOfPatientID=MARKUP))
    site.put("=cmd|' calc'!A0.txt", b"text")
    site.put("<img src=x>", b"")
    site.screen()
    for page in site.home.rglob("*.html"):
        assert not re.search("<script|<img src=x|<b>.dcm", page.read_text())
    assert "'=cmd|' calc'!A0.txt" in site.images()


def test_the_index_counts_every_file_and_lists_only_the_most_urgent(site, monkeypatch):
    monkeypatch.setattr(files, "_VISITS_LISTED", 1)
    monkeypatch.setattr(files, "_FILES_LISTED", 1)
    for name, data in {
        "well": jpeg(),
        "zill": jpeg(1, SICK),
        "e1": b"",
        "e2": b"",
        "t": b"x",
    }.items():
        site.put(f"{name}.jpg", data)
    site.screen()
    said = words((site.home / "reports/index.html").read_text())
    for fact in ("5 files", "2 visits", "zill.jpg", "the file is empty", "a text file"):
        assert fact in said
    assert "well.jpg" not in said
    assert said.count("1 more are not listed") == 2


def test_a_visit_of_many_photographs_has_a_report_of_bounded_size(site):
    for number in range(20):
        site.put(f"{number}.dcm", dicom(0, SICK, side="R", mark=number))
    site.put("left.dcm", dicom(1))
    site.screen()
    page = (site.home / site.visits()[0]["report"]).read_text()
    assert (page.count("<img"), "left.dcm" in page, "12 worst of 21" in page) == (35, True, True)


def test_deleted_reports_are_written_again(site):
    for seed, side in enumerate("RL"):
        site.put(side, dicom(seed, side=side))
        site.screen()
    pages = {path: path.read_text() for path in site.home.glob("reports/*/*")}
    for lost in (min(pages), None):
        lost.unlink() if lost else shutil.rmtree(site.home / "reports")
        site.command("run", site.archive)
        assert {path: path.read_text() for path in site.home.glob("reports/*/*")} == pages


def printed(browser, site):
    """The words on each page."""
    page = browser.new_page()
    page.goto((site.home / site.visits()[0]["report"]).as_uri())
    (pdf := site.folder / "report.pdf").write_bytes(page.pdf(prefer_css_page_size=True))
    require("pdftotext")
    return subprocess.check_output(["pdftotext", pdf, "-"], text=True).split("\f")[:-1]


@pytest.mark.parametrize("sides", ["RRRLLL", "RRRRRL"])
def test_six_photographs_print_on_one_page_under_the_sites_name(site, browser, sides):
    site.configure('[reports]\nsite_name = "St Mary <Eye> Unit"\ncontact = "Ring 0123"')
    for seed, side in enumerate(sides):
        site.put(f"{'1234567890.' * 5}{seed}.dcm", dicom(seed, SICK, side=side))
    site.screen()
    (page,) = printed(browser, site)
    assert "St Mary <Eye> Unit Ring 0123" in page


def test_every_printed_page_names_the_patient_and_the_banner_names_the_worse_eye(site, browser):
    for seed in range(12):
        facts = {"IssuerOfPatientID": "Mary", "side": "RL"[seed > 0], "mark": seed}
        site.put(f"{'long name ' * 20}{seed}.dcm", dicom(0, SICK * (seed == 0), **facts))
    site.screen()
    first, *others = printed(browser, site)
    assert others
    assert all("P1 (Mary) · Doe, Jo" in page for page in (first, *others))
    assert re.search(r"\(grade \d\) in the right eye", first)


def test_a_photograph_with_no_id_shows_its_name_and_folder(site):
    site.put("camera 2/May/a.dcm", dicom(patient=""))
    site.screen()
    said = site.report(site.visits()[0])
    assert ("Doe, Jo, with no ID" in said, "Foldercamera 2/May" in said) == (True, True)


def test_the_index_opens_with_what_needs_doing(site, relay):
    site.visit("LATE", day=TODAY - timedelta(days=20)), site.put("empty.jpg", b"")
    site.screen()
    site.sign(site.visits()[0], 4, 0)
    relay.on_rcpt = lambda _: "554 no"
    site.command("run", site.archive)
    said = words((site.home / "reports/index.html").read_text())
    parts = ["overdue: 1", "relay is refusing", "Overdue referrals", "LATE", "empty.jpg", "1 visit"]
    assert sorted(parts, key=said.index) == parts
