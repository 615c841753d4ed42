"""IDs as clerks type them."""

import pytest

from drcore.clinical.identity import Header, Identity, identify
from drcore.errors import JobError
from drcore.store import lists
from drcore.visits import erasing
from tests.pictures import SICK, TODAY, dicom

BORN = {"PatientBirthDate": "19600102"}
DOUBT = "spaces, hyphens or letter case"


@pytest.mark.parametrize("together", [True, False])
def test_spellings_are_one_patient_when_name_and_birth_date_agree(together, any_site):
    any_site.put("a.dcm", dicom(0, 0, "AB-012 3", "R", **BORN))
    if not together:
        any_site.screen()
    any_site.put("b.dcm", dicom(1, 0, "ab0123", "L", PatientName="DOE^JO", **BORN))
    any_site.screen()
    before = any_site.visits()
    assert any_site.urgencies() == {"AB-012 3": "routine"}
    any_site.configure_archive('exclude = ["*.tmp"]\npattern = "x/{eye}"')
    any_site.screen()
    assert any_site.visits() == before
    with any_site.database.read() as connection:
        assert len(lists.search(connection, "ab 0123", None)) == 1


@pytest.mark.parametrize(
    "other", [{}, {"PatientBirthDate": "19600201"}, BORN | {"PatientName": "Roe^Al"}]
)
def test_otherwise_both_are_in_doubt_until_a_person_says(other, site):
    site.visit("AB-12", **BORN)
    site.screen()
    site.put("c.dcm", dicom(2, 0, "ab12", "R", **other))
    site.screen()
    assert site.urgencies() == {"AB-12": "review", "ab12": "review"}
    assert all(DOUBT in site.report(visit) for visit in site.visits())
    site.reassign("c.dcm", patient_id="AB-12")
    assert site.urgencies() == {"AB-12": "routine"}


def test_a_doubt_lowers_no_urgency_and_ends_with_an_erasure(any_site):
    any_site.visit("AB-12")
    any_site.visit("ab12", 2, SICK)
    any_site.screen()
    assert any_site.urgencies()["AB-12"] == "review" != any_site.urgencies()["ab12"]
    with pytest.raises(JobError, match="Did you mean AB-12 or ab12"):
        erasing.issuer_of(any_site.database, "AB12", None)
    any_site.erase("ab12")
    assert any_site.urgencies() == {"AB-12": "routine"}


def test_leading_zeros_and_issuers_keep_patients_apart(site):
    site.visit("012", 0, **BORN)
    site.visit("12", 2, **BORN)
    site.visit("1-2", 4, IssuerOfPatientID="Elsewhere", **BORN)
    site.screen()
    assert site.urgencies() == dict.fromkeys(["012", "12", "1-2"], "routine")


def test_stored_patients_are_merged_only_by_a_person(site):
    site.visit("AB-12", 0, **BORN)
    site.visit("ab12", 2)
    site.screen()
    site.put("c.dcm", dicom(4, 0, "ab12", "R", **BORN))
    site.screen()
    assert site.images()["c.dcm"]["patient_id"] == "ab12"


def test_a_file_stays_with_its_patient_when_another_takes_its_spelling(site):
    site.put("a.dcm", dicom(0, 0, "AB-12", "R", **BORN))
    site.put("b.dcm", dicom(1, 0, "ab12", "L", **BORN))
    site.screen()
    site.put("c.dcm", dicom(2, 0, "ab12", "R", PatientName="Roe^Al"))
    site.screen()
    site.configure_archive('pattern = "x/{eye}"')
    site.screen()
    assert site.images()["b.dcm"]["patient_id"] == "AB-12"


@pytest.mark.parametrize(("born", "disputed"), [(TODAY, False), (None, True)])
def test_a_manifest_may_spell_the_headers_id_otherwise(born, disputed):
    header = Header(identity=Identity(patient_id="AB-12", patient_name="Doe", birth_date=TODAY))
    listed = Identity(patient_id="ab12", patient_name="Doe", birth_date=born)
    found = identify("a", header, listed, Identity(), "")
    assert (found.patient_id, found.disputed) == ("AB-12", disputed)
