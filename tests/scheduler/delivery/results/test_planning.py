"""Which destination gets which result, and when."""

from datetime import timedelta

import pytest

from drcore.clinical.policy import Urgency
from drcore.errors import JobError
from drcore.monitoring import alarms
from drcore.store import audit, columns, outbox
from drcore.visits.releasing import release_look_back
from drscreen.doctor import examine
from scheduler.delivery import resending
from scheduler.delivery.results import acting
from tests.pictures import SICK, TODAY, dicom, jpeg
from tests.records import Hl7Record, destination, photographed
from tests.servers import free_port


def told(hl7):
    return [f"{it['PID-3'].split('^')[0]} {it.observation('urgency')[2]}" for it in hl7.take()]


def test_new_destination_gets_earlier_visits_only_when_a_person_asks(any_site, hl7):
    site = any_site
    site.visit("early", 0)
    site.visit("held", 2, SICK, day=TODAY - timedelta(days=400))
    site.screen()
    site.configure(destination("ehr", hl7=hl7.address))
    site.visit("new", 4)
    site.screen()
    assert told(hl7) == ["new P"]
    declined = site.command("results", "send-earlier", "ehr", input="n\n", status=1)
    assert ("lacks 1 earlier visit." in declined.stdout, told(hl7)) == (True, [])
    route = acting.route_named(site.database, "ehr")
    assert acting.earlier_visits(site.database, route, TODAY + timedelta(days=1)) == []
    ids = acting.earlier_visits(site.database, route, None)
    for _ in range(2):
        acting.queue_earlier(site.database, route, ids, "me")
        site.send()
    assert told(hl7) == ["early P"]
    assert acting.earlier_visits(site.database, route, None) == []
    release_look_back(site.database, [], Urgency.REFERRAL, "me")
    site.send()
    assert told(hl7) == ["held P"]
    with site.database.read() as connection:
        sent = [each.detail for each in audit.trail(connection, None) if each.action == "sent"]
    assert sent == ["report, version 1, to ehr"] * 3


def test_watcher_waits_for_more_photographs_but_a_correction_does_not(
    site, relay, hl7, monkeypatch
):
    site.configure(destination("ehr", hl7=hl7.address))
    site.visit()
    site.screen(mail=False)
    site.send(at_once=False)
    assert told(hl7) == []
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "now", lambda: columns.now() + timedelta(seconds=31))
        site.send(at_once=False)
    site.put("late.dcm", dicom(5, SICK, side="R"))
    site.screen(mail=False)
    site.send(at_once=False)
    assert [each.observation("urgency")[1] == "N" for each in hl7.take()] == [True, False]
    assert not any("report" in each["Subject"] for each in relay.take())  # mail has its own wait


def test_mail_and_results_do_not_hold_each_other_up(site, relay, hl7, listed):
    site.configure("mail.hold_until_signed = true\n" + destination("ehr", hl7=hl7.address))
    site.visit(lesions=SICK)
    site.screen()
    assert (told(hl7), relay.take()) == (["P1 P"], [])
    hl7.__exit__()
    site.sign(site.visits()[0], 4, 3)
    site.send()
    assert "Immediate: screening report" in relay.take()[0]["Subject"]
    assert {row["state"] for row in site.outbox()} == {"sent"}
    with pytest.raises(JobError, match="no mail 1"):
        resending.dismiss(site.database, 1, "me")
    hl7.__enter__()
    site.send()
    assert (told(hl7), relay.take()) == (["P1 C"], [])


def test_limits_choose_the_first_result_and_never_stop_a_correction(site, hl7):
    with Hl7Record() as signed:
        site.configure(
            '[[clinics]]\nname = "North"\nfolders = "north"\n'
            + destination("a", hl7=hl7.address, clinics="North", urgencies=["routine"])
            + destination("b", hl7=signed.address, signed_only=True)
        )
        site.visit("well", 0, folder="north")
        site.visit("sick", 2, SICK, folder="north")
        site.visit("away", 4, folder="south")
        site.screen()
        assert (told(hl7), told(signed)) == (["well P"], [])
        site.sign(next(it for it in site.visits() if it["patient_id"] == "well"), 0, 0)
        site.send()
        assert told(hl7) == told(signed) == ["well F"]
        site.put("north/late.dcm", dicom(7, SICK, "well"))
        site.screen()
        assert told(hl7) == told(signed) == ["well C"]


def test_visit_goes_into_no_record_until_its_identity_is_settled(any_site, hl7):
    site = any_site
    site.configure(destination("ehr", hl7=hl7.address))
    site.visit()
    site.screen()
    site.put("other.dcm", dicom(3, SICK, PatientName="Roe^Al"))
    site.put("nobody.jpg", jpeg(5, SICK))
    site.screen()
    assert told(hl7) == ["P1 P", "P1 W"]
    assert ["settles whose they are: 2." in each for each in site.alarms()] == [True]
    site.sign(next(it for it in site.visits() if it["patient_id"]), 0, 3)
    site.reassign("nobody.jpg", patient_id="P7")
    site.send()
    assert (sorted(told(hl7)), site.alarms()) == (["P1 F", "P7 P"], [])


def test_only_what_is_still_true_leaves_and_withdrawals_go_first(any_site, hl7, listed):
    site = any_site
    site.configure(destination("ehr", hl7=hl7.address))
    photographed(site, lesions=SICK)
    site.screen()
    hl7.__exit__()
    for grade in (1, 4):
        site.sign(site.visits()[0], grade, 0)
        site.send()
    for path in ("0/a.dcm", "0/b.dcm"):
        site.reassign(path, patient_id="P2")
    site.send()
    hl7.__enter__()
    site.send()
    assert told(hl7) == ["P1 P", "P1 W", "P2 F"]
    assert listed("state").count("cancelled") == 2


def test_result_waits_behind_its_own_withdrawal(site, hl7, listed):
    site.configure(destination("ehr", hl7=hl7.address))
    photographed(site)
    site.screen()
    hl7.answer = lambda key: f"MSA|AE|{key}"
    photographed(site, lesions=SICK, AccessionNumber="B1")
    site.screen()
    assert listed("state", "kind", "accession")[1:] == ["failed withdrawal A0", "waiting report B1"]
    del hl7.answer
    acting.dismiss(site.database, 2, "me")
    site.send()
    assert told(hl7) == ["P1 P", "P1 W", "P1 P"]


def test_erased_patient_is_sent_nowhere_and_kept_nowhere(site, hl7, listed):
    site.configure(destination("ehr", hl7=hl7.address, timeout=0.2))
    hl7.answer = lambda _: None
    photographed(site, "ERASE-ME", PatientName="Zebedee^Jo", AccessionNumber="ACCESSION9")
    site.screen()
    hl7.take()
    site.erase("ERASE-ME")
    site.send()
    assert (told(hl7), listed("state"), site.alarms()) == ([], ["dismissed"], [])
    held = b"".join(each.read_bytes() for each in site.home.rglob("*") if each.is_file())
    assert [word for word in (b"ERASE-ME", b"Zebedee", b"ACCESSION9") if word in held] == []


def test_removed_destination_is_owed_its_corrections(site, hl7, listed, monkeypatch):
    site.configure(destination("ehr", hl7=hl7.address))
    site.visit()
    site.screen()
    site.configure("")
    site.send()
    assert ["list no destinations" in each for each in site.alarms()] == [True]
    site.configure("destinations = []")
    site.visit("P2", 2)
    site.screen()
    site.sign(next(it for it in site.visits() if it["patient_id"] == "P1"), 3, 0)
    site.send()
    monkeypatch.setattr(alarms, "_LONGEST_WAIT_FOR_A_RESULT", timedelta())
    assert ["have not arrived" in each for each in site.alarms()] == [True]
    assert acting.dismiss(site.database, "ehr", "me") == 1
    assert (listed("state"), site.alarms()) == (["sent", "dismissed"], [])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (destination("a"), "exactly one of"),
        (destination("a", hl7="h:1", fhir="https://h"), "exactly one of"),
        (destination("a", hl7="h:1") * 2, "same name"),
        (destination("a", hl7="h:1", clinics="Nowhere"), "not among the clinics"),
        (
            destination("a", hl7="h:1", identifier_system="urn:a"),
            "only for a destination with fhir",
        ),
    ],
)
def test_wrong_destination_is_refused_by_name(site, text, error):
    site.configure(text)
    with pytest.raises(JobError, match=error):
        site.opened()


def test_doctor_tries_each_destination_and_sends_nothing(site, orthanc, hl7, fhir):
    site.configure(
        destination("a", dicom=orthanc.dicom)
        + destination("b", dicomweb=orthanc.dicomweb)
        + destination("c", hl7=hl7.address)
        + destination("d", fhir=fhir.url)
        + destination("e", dicom=orthanc.dicom.replace("ORTHANC", "OTHER"))
        + destination("f", dicomweb=orthanc.url)
        + destination("g", hl7=f"127.0.0.1:{free_port()}")
        + destination("h", fhir=orthanc.url)
    )
    found = [(name[-1], ok, said) for name, ok, said in examine() if "destination" in name]
    assert [name for name, ok, said in found if ok and "must" in said] == list("abcd")
    assert [name for name, ok, _ in found if not ok] == list("efgh")
    assert (orthanc.datasets(), hl7.received, fhir.received) == ([], [], [])
