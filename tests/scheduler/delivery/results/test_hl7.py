import socket
import ssl
from dataclasses import replace

import pytest
import trustme

from drcore.store import outbox
from drcore.store.messages import Status
from scheduler.delivery.results import acting
from tests.pictures import SICK
from tests.records import Hl7Record, destination, photographed


@pytest.fixture(autouse=True)
def _configured(site, hl7):
    site.configure(destination("ehr", hl7=hl7.address, timeout=0.3, receiving_facility="St Mary"))


def test_result_is_preliminary_then_final_then_corrected(site, hl7):
    photographed(site, PatientBirthDate="19600229", IssuerOfPatientID="NORTH")
    site.screen()
    [first] = hl7.take()
    assert (first["MSH-6"], first["MSH-9"]) == ("St Mary", "ORU^R01^ORU_R01")
    assert [first[f"PID-{n}"] for n in (3, 5, 7)] == ["P1^^^NORTH^MR", "Doe^Jo", "19600229"]
    assert (first["OBR-18"], first["OBR-25"]) == ("A0", "P")
    assert first.observation("71491-5") == ("LA18643-9^No apparent retinopathy^LN", "N", "P")
    site.sign(site.visits()[0], 0, 0)
    site.send()
    site.sign(site.visits()[0], 4, 0)
    site.send()
    final, corrected = hl7.take()
    assert (final["OBR-25"], corrected["OBR-25"], corrected["OBR-3"]) == ("F", "C", first["OBR-3"])
    assert corrected.observation("71491-5") == ("LA18648-8^Proliferative retinopathy^LN", "AA", "C")
    assert corrected.observation("urgency")[:2] == ("immediate^Immediate^99DRSCREEN", "AA")
    assert "Urgency: now Immediate; was Routine." in corrected.observation("18748-4")[0]


def test_delimiters_in_names_and_notes_stay_text(site, hl7):
    photographed(site, patient="P|1^2", PatientName="O|Neil~&^Jo\rOBX|9\x1c", AccessionNumber="A~1")
    site.screen()
    site.sign(site.visits()[0], 0, 0, reason="a\\.br\\b ^ é")
    site.send()
    _, message = hl7.take()
    assert [each[0] for each in message.segments] == ["MSH", "PID", "OBR", *["OBX"] * 6]
    assert message["PID-3"] == r"P\F\1\S\2^^^^MR"
    assert message["PID-5"] == r"O\F\Neil\R\\T\^Jo OBX\F\9"
    assert message["OBR-18"] == r"A\R\1"
    assert r"a\E\.br\E\b \S\ é" in message.observation("18748-4")[0]


@pytest.mark.parametrize("answer", [None, "MSA|AA|another", "garbage"])
def test_unacknowledged_message_goes_again_unchanged(site, hl7, listed, answer):
    hl7.answer = lambda _: answer
    photographed(site)
    site.screen()
    site.send(at_once=False)  # it backs off
    assert listed("state", "attempts") == ["unknown 1"]
    del hl7.answer
    site.send()
    first, again = hl7.take()
    assert (first.text, listed("state")) == (again.text, ["sent"])


@pytest.mark.parametrize(("code", "state"), [("AE", "failed"), ("AR", "waiting")])
def test_refusal_is_an_alarm_and_its_words_are_not_kept(site, hl7, listed, code, state):
    hl7.answer = lambda key: f"MSA|{code}|{key}|No Doe\rERR||PID^1^3|204^Unknown P1|E"
    photographed(site)
    site.screen()
    assert listed("state", "reply") == [f"{state} {code}, error 204, in PID-3"]
    assert site.alarms() == ["Results that a destination refused: 1. See `drscreen results list`."]
    del hl7.answer
    acting.resend(site.database, 1, "me")
    site.send(at_once=False)
    assert (listed("state"), site.alarms()) == (["sent"], [])


def test_silent_receiver_costs_three_timeouts_and_no_more(site, hl7, listed):
    hl7.answer = lambda _: None
    for number in range(4):
        site.visit(f"P{number}", 2 * number)
    site.screen()
    assert sorted(listed("state")) == ["unknown"] * 3 + ["waiting"]
    assert ["gave no acknowledgement" in each for each in site.alarms()] == [True]


def test_result_in_doubt_is_corrected_and_not_repeated(site, hl7, listed):
    hl7.answer = lambda _: None
    photographed(site, lesions=SICK)
    site.screen()
    del hl7.answer
    site.sign(site.visits()[0], 0, 0)
    site.send()
    assert [each["OBR-25"] for each in hl7.take()] == ["P", "C"]
    assert listed("state", "kind") == ["dismissed report", "sent correction"]


def test_sender_that_was_killed_mid_send_leaves_nothing_lost(site, hl7, listed):
    hl7.__exit__()
    photographed(site)
    site.screen()
    hl7.__enter__()
    with site.database.write() as connection:
        message = outbox.get(connection, 1, mail=False)
        dead = f"{socket.gethostname()}:{2**22 + 1}:1"
        assert outbox.claim(connection, message, outbox.contents(connection, 1), dead)
        assert not outbox.claim(
            connection, replace(message, state=Status.SENDING), outbox.contents(connection, 1), dead
        )
    site.send()
    assert (len(hl7.take()), listed("state")) == (1, ["sent"])


def test_tls_is_verified(site, listed):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(site.home / "ca.pem")
    with Hl7Record(context) as record:
        site.configure(destination("ehr", hl7=record.address, tls=True))
        photographed(site)
        site.screen()
        assert "certificate is not trusted" in site.alarms()[0]
        site.configure(destination("ehr", hl7=record.address, ca_file="ca.pem"))
        site.send()
    assert (len(record.take()), listed("state")) == (1, ["sent"])
