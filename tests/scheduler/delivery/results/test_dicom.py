"""Results in a real PACS."""

import subprocess
from contextlib import contextmanager

import pytest
from pydicom import uid
from pynetdicom import AE, evt

from drcore.imaging.own import is_own_uid
from scheduler.delivery.results import acting
from tests.pictures import SICK, jpeg, saved
from tests.records import STUDY, destination, photographed
from tests.servers import free_port


def items(dataset):
    for item in dataset.get("ContentSequence", ()):
        yield item
        yield from items(item)


def coded(report):
    return {
        item.ConceptNameCodeSequence[0].CodeValue: item.ConceptCodeSequence[0].CodeValue
        for item in items(report)
        if item.ValueType == "CODE"
    }


def text(report):
    return " ".join(item.TextValue for item in items(report) if item.ValueType == "TEXT")


def referenced(studies):
    series = (each for study in studies for each in study.ReferencedSeriesSequence)
    return {it.ReferencedSOPInstanceUID for each in series for it in each.ReferencedSOPSequence}


@pytest.mark.parametrize("protocol", ["dicom", "dicomweb"])
def test_result_joins_its_study_and_is_corrected_and_withdrawn(
    site, orthanc, stored, listed, protocol
):
    letterhead = '[reports]\nsite_name = "St Mary"\n'
    site.configure(letterhead + destination("pacs", **{protocol: getattr(orthanc, protocol)}))
    facts = {"PatientName": "Müller^Jo^Ann", "PatientSex": "F", "StudyID": "7"}
    for data in photographed(site, lesions=SICK, **facts):
        orthanc.add(data)
    photographs = {each.SOPInstanceUID for each in orthanc.datasets()}
    site.screen()
    first = stored()
    assert set(first) == {"SR", "OT", "DOC"}
    assert len(orthanc.call("GET", "/studies").json()) == 1
    for each in first.values():
        assert {name: each.get(name) for name in facts} == facts
        assert (each.StudyInstanceUID, each.AccessionNumber) == (STUDY, "A0")
        assert is_own_uid(each.SeriesInstanceUID)
    report, [visit] = first["SR"], site.visits()
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    assert (report.VerificationFlag, report.PreliminaryFlag) == ("UNVERIFIED", "PRELIMINARY")
    assert coded(report)["urgency"] == visit["urgency"]
    assert coded(report)["71490-7"] == "LA18643-9" != coded(report)["71491-5"]
    assert next(iter(site.images().values()))["model"] in text(report)
    assert referenced(report.CurrentRequestedProcedureEvidenceSequence) == photographs
    assert first["OT"].pixel_array[..., 0].mean() > 40
    words = subprocess.check_output(
        ["pdftotext", "-", "-"], input=first["DOC"].EncapsulatedDocument
    )
    assert b"St Mary" in words

    site.sign(visit, 1, 0, oedema=True)
    site.send()
    second = stored()
    assert (second["SR"].VerificationFlag, second["SR"].PreliminaryFlag) == ("VERIFIED", "FINAL")
    assert coded(second["SR"]).items() >= {"71491-5": "LA18644-7", "oedema": "52101004"}.items()
    assert second["SR"].VerifyingObserverSequence[0].VerifyingOrganization == "St Mary"
    assert "Corrected result. It replaces version 1." in text(second["SR"])
    for kind in ("SR", "DOC"):
        assert referenced(second[kind].PredecessorDocumentsSequence) == {first[kind].SOPInstanceUID}

    for path in ("0/a.dcm", "0/b.dcm"):
        site.reassign(path, patient_id="P2")
    site.send()
    third = stored()
    note = third.pop("KO")
    assert (note.PatientID, note.StudyInstanceUID) == ("P1", STUDY)
    assert note.ConceptNameCodeSequence[0].CodeValue == "113037"
    sent = {each.SOPInstanceUID for each in (*first.values(), *second.values())}
    assert referenced(note.CurrentRequestedProcedureEvidenceSequence) == sent
    for each in third.values():  # nothing of the first patient's goes with the photographs
        assert (each.PatientID, each.AccessionNumber, each.PatientName) == ("P2", "", "")
        assert STUDY.encode() not in saved(each)
    assert ["PACS may still show: 1" in each for each in site.alarms()] == [True]
    [task] = [row.split()[0] for row in listed("number", "to_check") if "yes" in row]
    acting.mark_checked(site.database, [int(task)], "me")
    assert site.alarms() == []


def test_own_output_is_never_screened_and_is_no_failed_attempt(site, orthanc, stored, listed):
    site.configure(destination("pacs", dicom=orthanc.dicom))
    photographed(site)
    site.screen()
    before, ours = site.visits(), stored()
    for kind, each in ours.items():
        site.put(f"0/{kind}.dcm", saved(each))
    ours["OT"].SOPInstanceUID = uid.generate_uid()
    site.put("0/exported.dcm", saved(ours["OT"]))
    site.screen()
    reasons = [row["reason"] for row in site.images().values() if row["outcome"] == "unsupported"]
    assert reasons == ["a result that drscreen wrote"] * 4
    assert (site.visits(), listed("state")) == (before, ["sent"])


def test_jpeg_with_one_eye_gets_a_study_of_its_own_and_no_all_clear(site, orthanc, stored):
    pattern = 'pattern = "{patient_id}/{eye}.jpg"\n'
    site.configure_archive(pattern + destination("pacs", dicom=orthanc.dicom))
    site.put("keep/empty.txt", b"")
    site.screen()
    site.put("P9/left.jpg", jpeg())
    site.screen()
    made = stored()
    assert len({(each.PatientID, each.StudyInstanceUID) for each in made.values()}) == 1
    assert coded(made["SR"])["urgency"] == "review"
    assert "LA18643-9" not in coded(made["SR"]).values()


def test_odd_headers_give_valid_objects_and_stay_out_of_the_log(site, orthanc, stored, capfd):
    site.configure(destination("pacs", dicom=orthanc.dicom))
    odd = {"PatientSex": "X", "StudyTime": "10:15:00", "StudyDescription": "x" * 90}
    photographed(site, PatientName="Madonna", IssuerOfPatientID="NORTH", **odd)
    site.screen()
    assert {each.IssuerOfPatientID for each in stored().values()} == {"NORTH"}
    assert "Madonna" not in "".join(capfd.readouterr())


@contextmanager
def pacs(site, classes, status):
    """One that takes only some classes, in the oldest syntax, and answers `status(dataset)`."""
    entity, port = AE("PICKY"), free_port()
    for each in classes:
        entity.add_supported_context(each, uid.ImplicitVRLittleEndian)
    handlers = [(evt.EVT_C_STORE, lambda event: status(event.dataset))]
    server = entity.start_server(("127.0.0.1", port), block=False, evt_handlers=handlers)
    site.configure(destination("pacs", dicom=f"PICKY@127.0.0.1:{port}"))
    yield
    server.shutdown()


def test_full_pacs_gets_the_same_objects_again_and_what_it_cannot_take_is_left_out(site, listed):
    offered = []

    def status(dataset):
        offered.append(dataset)
        return 0xA700 if len(offered) == 2 else 0

    classes = (uid.ComprehensiveSRStorage, uid.SecondaryCaptureImageStorage)
    with pacs(site, (*classes, uid.KeyObjectSelectionDocumentStorage), status):
        photographed(site)
        site.screen()
        assert listed("state", "reply") == ["unknown The picture was refused with status A700."]
        assert "refused: 1" in site.alarms()[0]
        site.send()
        assert listed("reply") == ["Stored: structured report, picture. Not accepted: PDF."]
        assert (offered[:2], site.alarms()) == (offered[2:], [])
        for path in ("0/a.dcm", "0/b.dcm"):
            site.reassign(path, patient_id="P2")
        site.send()
    rejected = referenced(offered[4].CurrentRequestedProcedureEvidenceSequence)
    assert rejected == {each.SOPInstanceUID for each in offered[:2]}


@pytest.mark.parametrize("protocol", ["dicom", "dicomweb"])
def test_pacs_that_is_down_is_an_alarm_until_it_is_back(site, orthanc, listed, protocol):
    site.configure(destination("pacs", **{protocol: getattr(orthanc, protocol)}))
    photographed(site)
    orthanc.__exit__()
    site.screen()
    assert listed("state") == ["waiting"]
    assert ["Results cannot go to pacs" in each for each in site.alarms()] == [True]
    orthanc.reset()
    site.send()
    assert (listed("state"), site.alarms()) == (["sent"], [])


def test_study_with_a_malformed_uid_still_gets_its_result_and_no_log_names_it(site, orthanc):
    site.configure_archive(destination("pacs", dicomweb=orthanc.dicomweb))
    photographed(site, "SECRET" * 12, study="1.02.3.SECRET", AccessionNumber="SECRET" * 4)
    site.screen(mail=False)
    done = site.command("run")
    assert ("1 result: 1 sent" in done.stdout, done.stderr) == (True, "")
    assert {each.StudyInstanceUID for each in orthanc.datasets()} == {"1.02.3.SECRET"}
