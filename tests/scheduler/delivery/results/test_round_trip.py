"""From a PACS to the PACS and the health record, through the real `watch`."""

from drcore.clinical.reading import Quality
from tests.orthanc import photograph, use
from tests.pictures import SICK
from tests.records import STUDY, destination
from tests.servers import wait_for


def test_photograph_comes_back_as_a_result_and_a_graders_change_corrects_all_three(
    site, orthanc, hl7, fhir, stored, listed
):
    addresses = {"dicom": orthanc.dicom, "hl7": hl7.address, "fhir": fhir.url}
    destinations = (destination(it, **{it: at}, wait_seconds=0) for it, at in addresses.items())
    use(site, orthanc, more="poll_seconds = 0.3\n" + "".join(destinations))
    orthanc.add(photograph(1, "ZX81", side="R", lesions=SICK, StudyInstanceUID=STUDY))
    site.opened()
    with site.service("watch") as service:
        wait_for(lambda: listed("state") == ["sent"] * 3)
        first, [message], [report] = stored(), hl7.take(), fhir.all("DiagnosticReport")
        assert {(each.PatientID, each.StudyInstanceUID) for each in first.values()} == {
            ("ZX81", STUDY)
        }
        statuses = first["SR"].PreliminaryFlag, message["OBR-25"], report["status"]
        assert statuses == ("PRELIMINARY", "P", "preliminary")

        site.sign(site.visits()[0], 1, Quality.UNGRADABLE)
        wait_for(lambda: listed("state") == ["sent"] * 6)
        second, [message], [report] = stored(), hl7.take(), fhir.all("DiagnosticReport")
        statuses = second["SR"].VerificationFlag, message["OBR-25"], report["status"]
        assert statuses == ("VERIFIED", "C", "corrected")
        assert len(orthanc.call("GET", "/studies").json()) == 1
    assert "ZX81" not in service.log.read_text()
    # A whole sweep now finds the results in the study, and screens none of them.
    assert "Nothing new" in site.command("run").stdout
    assert (len(site.images()), len(listed("state")), site.alarms()) == (1, 6, [])
