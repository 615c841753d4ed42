import re
import shutil

from drcore.reports import files
from tests.pictures import SICK, dicom, jpeg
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
    assert page.evaluate("[...document.images].filter(each => each.naturalWidth).length") == 8
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1
    assert len(requests) == 2
    said = page.inner_text("main")
    for limit in (
        "automated result",
        "Macular oedema",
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
    assert (page.count("<img"), "left.dcm" in page, "12 worst of 21" in page) == (24, True, True)


def test_deleted_reports_are_written_again(site):
    for seed, side in enumerate("RL"):
        site.put(side, dicom(seed, side=side))
        site.screen()
    pages = {path: path.read_text() for path in site.home.glob("reports/*/*")}
    for lost in (min(pages), None):
        lost.unlink() if lost else shutil.rmtree(site.home / "reports")
        site.command("run", site.archive)
        assert {path: path.read_text() for path in site.home.glob("reports/*/*")} == pages
