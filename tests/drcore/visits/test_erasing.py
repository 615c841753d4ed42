"""An erased patient stays erased."""

from pydicom import uid
from sqlalchemy import select

from drcore.store import tables
from tests.pictures import SICK, dicom


def traces(site, text):
    with site.database.read() as connection:
        rows = [connection.execute(select(each)).all() for each in tables.metadata.sorted_tables]
    return str(rows).count(text) + sum(
        text in each.read_text() for each in site.home.rglob("*.html")
    )


def test_damaged_and_unsupported_files_do_not_bring_a_patient_back(any_site):
    whole = dicom(0, SICK, "SECRET")
    files = {
        "cut.dcm": dicom(1, patient="SECRET")[:-900],
        "oct.dcm": dicom(2, patient="SECRET", SOPClassUID=uid.OphthalmicTomographyImageStorage),
    }
    for name, data in (files | {"whole.dcm": whole}).items():
        any_site.put(name, data)
    any_site.screen()
    any_site.erase("SECRET")
    for name, data in (files | {"whole.dcm": whole[:-900]}).items():
        any_site.put(name, data), any_site.put(f"copy of {name}", data)
    any_site.screen()
    assert (any_site.visits(), traces(any_site, "SECRET")) == ([], 0)
    any_site.put("cut.dcm", dicom(3, patient="NEXT")[:-900])
    any_site.screen()
    assert any_site.urgencies() == {"NEXT": "review"}


def test_erasing_reaches_what_was_filed_under_a_mistyped_id(site):
    for patient in ("MISTYPED", "RIGHT"):
        site.put("a.dcm", dicom(0, SICK, patient, PatientName="Secret^Jo"))
        site.screen()
        site.follow(site.visits()[0], "booked", note="Ring Secret at home")
    assert site.erase("RIGHT") == 2
    assert traces(site, "Secret") == traces(site, "MISTYPED") == 0


def test_erasing_reaches_the_header_of_a_photograph_that_was_someone_elses(site):
    site.put("a.dcm", dicom(0, SICK, "SECRET"))
    site.screen()
    site.reassign("a.dcm", patient_id="P2")
    before = site.visits()
    site.erase("SECRET")
    assert (site.visits(), traces(site, "SECRET")) == (before, 0)
