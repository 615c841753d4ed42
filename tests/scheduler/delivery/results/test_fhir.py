import pytest

from scheduler.delivery.results import acting
from tests.pictures import SICK
from tests.records import STUDY, destination, photographed

SYSTEM = "https://hospital.example/mrn"


def value(observation):
    return [each["code"] for each in observation["valueCodeableConcept"].get("coding", ())]


def test_report_can_go_twice_and_is_corrected_and_withdrawn_in_place(site, fhir, monkeypatch):
    monkeypatch.setenv("EHR_TOKEN", "secret")
    settings = {"identifier_system": SYSTEM, "token_variable": "EHR_TOKEN"}
    site.configure(destination("ehr", fhir=fhir.url, **settings))
    photographed(site, lesions=SICK)
    site.screen()
    acting.resend(site.database, 1, "me")
    site.send()
    first, again = fhir.received
    assert first == again
    assert fhir.headers[0]["Authorization"] == "Bearer secret"
    assert not any("P1" in each["request"]["url"] for each in first["entry"])
    [report], (right, left) = fhir.all("DiagnosticReport"), fhir.all("Observation")
    assert (report["status"], len(fhir.resources)) == ("preliminary", 3)
    assert report["subject"]["identifier"].items() >= {"system": SYSTEM, "value": "P1"}.items()
    assert report["basedOn"][0]["identifier"]["value"] == "A0"
    assert report["imagingStudy"][0]["identifier"]["value"] == f"urn:oid:{STUDY}"
    assert [it["reference"] for it in report["result"]] == [
        it["fullUrl"] for it in first["entry"][:2]
    ]
    assert value(left) == ["LA18643-9"] != value(right)

    site.sign(site.visits()[0], 1, 3)
    site.send()
    assert {each["status"] for each in fhir.resources.values()} == {"corrected"}
    assert list(map(value, fhir.all("Observation"))) == [["LA18644-7"], ["LA18646-2"]]

    for path in ("0/a.dcm", "0/b.dcm"):
        site.reassign(path, patient_id="P2")
    site.send()
    reports = fhir.all("DiagnosticReport")
    assert [(it["subject"]["identifier"]["value"], it["status"]) for it in reports] == [
        ("P1", "entered-in-error"),
        ("P2", "final"),
    ]
    assert "valueCodeableConcept" not in fhir.all("Observation")[0]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (
            (422, {"issue": [{"code": "not-found", "diagnostics": "P1"}]}),
            "failed HTTP 422 not-found",
        ),
        ((500, {}), "unknown"),
        ((200, "Please log in"), "unknown"),
        ((200, {"resourceType": "Bundle", "entry": [{"response": {"status": "400"}}]}), "unknown"),
    ],
)
def test_only_a_transaction_response_counts_as_sent(site, fhir, listed, answer, expected):
    site.configure(destination("ehr", fhir=fhir.url))
    fhir.answer = lambda: answer
    photographed(site)
    site.screen()
    [said] = listed("state", "reply")
    assert said.startswith(expected)
    assert "P1" not in said


def test_patient_of_an_unlisted_issuer_is_not_filed_under_another_system(site, fhir, listed):
    site.configure(destination("ehr", fhir=fhir.url) + f'identifier_system.NORTH = "{SYSTEM}"')
    site.visit("P1", 0, IssuerOfPatientID="NORTH")
    site.visit("P1", 2, IssuerOfPatientID="SOUTH")
    site.screen()
    [report] = fhir.all("DiagnosticReport")
    assert report["subject"]["identifier"]["assigner"] == {"display": "NORTH"}
    assert sorted(listed("state")) == ["failed", "sent"]
