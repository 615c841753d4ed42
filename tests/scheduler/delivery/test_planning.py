"""Who is told what, and when."""

import re
from datetime import date, timedelta

import pytest

from drcore.errors import JobError
from drcore.store import columns, outbox, unsent
from drcore.visits import deciding
from scheduler.delivery import planning, resending
from tests.pictures import SICK, TODAY, dicom
from tests.site import reports, said

YEAR = timedelta(days=365)
CLINICS = """
[[clinics]]
name = "North"
to = ["n1@example.org", "n2@example.org"]
folders = "north"
[[clinics]]
name = "South"
to = "s@example.org"
stations = "SOUTH1"
"""


def subjects(messages):
    return [re.sub(r" \w{12}$| \d{4}.*", "", each["Subject"]).lower() for each in messages]


def test_a_referral_goes_alone_and_every_visit_goes_in_one_digest(any_site, relay):
    any_site.visit("WELL"), any_site.visit("ILL", 2, SICK)
    any_site.screen()
    report, digest = relay.take()
    first = any_site.visits()[0]
    assert (
        report["Subject"] == f"{first['urgency'].capitalize()}: screening report {first['visit']}"
    )
    assert all(report[name] for name in ("Date", "Message-ID"))
    html = report.get_body(["html"]).get_content()
    pictures = {
        each["Content-ID"][1:-1] for each in report.walk() if each.get_content_maintype() == "image"
    }
    assert set(re.findall(r'src="cid:(.*?)"', html)) == pictures
    assert (len(pictures), "data:" in html, "<style" in html) == (5, False, False)
    assert "not a cleared medical device" in report.get_body(["plain"]).get_content()
    assert said(digest).index("ILL") < said(digest).index("WELL")
    assert "<img" not in digest.get_body(["html"]).get_content()
    any_site.visit("LATER", 4)
    any_site.screen()
    assert relay.take() == []


def test_no_clinic_gets_anothers_patient(any_site, relay):
    any_site.configure(CLINICS)
    any_site.visit("PNORTH", 0, SICK, folder="north")
    any_site.visit("PSOUTH", 2, SICK, StationName="south1")
    any_site.visit("PBOTH", 4, SICK, folder="north", StationName="SOUTH1")
    any_site.visit("PNONE", 6, SICK, folder="northern", InstitutionAddress="x@example.org")
    any_site.screen()
    heard = {}
    for message in relay.take():
        heard.setdefault(message["To"], set()).update(re.findall(r"\bP[A-Z]{4,5}\b", said(message)))
    assert heard == {
        "n1@example.org": {"PNORTH"},
        "n2@example.org": {"PNORTH"},
        "s@example.org": {"PSOUTH"},
        "fallback@example.org": {"PBOTH", "PNONE"},
    }


def test_a_visit_with_nowhere_to_go_is_an_alarm_until_it_has(site, relay, monkeypatch):
    monkeypatch.delenv("DRSCREEN_MAIL__FALLBACK_TO")
    site.visit("P1", 0, SICK, folder="north")
    site.screen()
    assert (relay.take(), "no clinic" in site.alarms()[0]) == ([], True)
    site.configure(CLINICS)
    site.screen()
    assert (len(reports(relay.take())), site.alarms()) == (2, [])


@pytest.mark.parametrize(("both", "minutes"), [(True, 10), (False, 240)])
def test_the_watcher_waits_for_a_visits_other_files(site, relay, monkeypatch, both, minutes):
    site.put("a.dcm", dicom(0, 14, side="R"))
    if both:
        site.put("b.dcm", dicom(1))
    site.screen(mail=False)
    for later, expected in ((minutes - 1, 0), (minutes + 1, 1)):
        monkeypatch.setattr(
            unsent, "now", lambda later=later: columns.now() + timedelta(minutes=later)
        )
        site.send(at_once=False)
        assert len(reports(relay.take())) == expected


def test_a_change_of_urgency_is_corrected_and_a_mere_new_version_is_not(site, relay):
    site.visit("P1")
    site.screen()
    assert subjects(relay.take()) == ["screening digest"]
    site.put("more.dcm", dicom(4))
    site.screen()
    assert relay.take() == []
    site.put("worse.dcm", dicom(5, SICK))
    site.screen()
    (correction,) = relay.take()
    assert correction["Subject"].startswith("Correction, now")
    assert f"replaces version 1 of report {site.visits()[0]['visit']}" in said(correction)


def test_a_corrected_patient_is_retracted_without_naming_the_new_one(any_site, relay):
    any_site.configure(CLINICS)
    any_site.put("a.dcm", dicom(0, SICK, "WRONG", StationName="SOUTH1"))
    any_site.screen()
    relay.take()
    any_site.put("a.dcm", dicom(0, SICK, "RIGHT"))
    any_site.screen()
    messages = {each["To"]: each for each in reports(relay.take())}
    assert "disregard version 1" in said(messages["s@example.org"])
    assert "RIGHT" not in said(messages["s@example.org"])
    assert "RIGHT" in said(messages["fallback@example.org"])


def test_a_mail_that_has_not_left_is_not_sent_once_it_is_wrong(any_site, relay):
    relay.on_rcpt = lambda _: "451 later"
    any_site.put("a.dcm", dicom(0, SICK, "WRONG")), any_site.put("b.dcm", dicom(1, SICK, "GONE"))
    any_site.screen()
    any_site.reassign("a.dcm", patient_id="RIGHT")
    any_site.erase("GONE")
    relay.on_rcpt = lambda _: None
    any_site.screen()
    assert re.findall("WRONG|RIGHT|GONE", " ".join(map(said, relay.take()))) == ["RIGHT"] * 2


def test_a_wrong_id_is_erased_only_after_its_withdrawal_has_left(site, relay):
    site.put("a.dcm", dicom(0, SICK, "WRONG"))
    site.screen()
    relay.take()
    site.reassign("a.dcm", patient_id="RIGHT")
    relay.on_rcpt = lambda _: "451 later"
    for _ in ("not yet planned", "waiting for the relay"):
        with pytest.raises(
            JobError, match=r"sent to fallback@example\.org has yet to be withdrawn"
        ):
            site.erase("WRONG")
        site.screen()
    relay.on_rcpt = lambda _: None
    site.screen()
    assert "disregard version 1" in " ".join(map(said, relay.take()))
    assert site.erase("WRONG") == 1


def test_a_withdrawal_that_cannot_leave_does_not_forbid_erasure(site, relay):
    site.put("a.dcm", dicom(0, SICK, "WRONG"))
    site.screen()
    site.reassign("a.dcm", patient_id="RIGHT")
    assert "Erased 1 visit" in site.command("erase", "WRONG", "--yes", "--drop-withdrawals").stdout


def test_a_backlog_mails_nobody_until_it_is_released(site, relay):
    site.visit("P1", 0, SICK, day=date(2015, 1, 1)), site.visit("P1", 2, SICK, day=date(2016, 1, 1))
    site.screen()
    assert (relay.take(), site.alarms()) == ([], [])
    assert "in no mail or alarm: 2 visits" in site.command("status").stdout
    (_, latest) = site.command("export", "look-back").stdout.splitlines()
    assert "2016-01-01" in latest
    assert "Released 1 visit." in site.command("mail", "release", "look-back", "--yes").stdout
    (report,) = reports(relay.take())
    assert "1 Jan 2016" in said(report)


def test_a_notice_holds_no_patient_data(site, relay):
    site.configure(CLINICS + "notice_only = true")
    site.visit("ZX81", 0, SICK, StationName="SOUTH1")
    site.screen()
    messages = relay.take()
    assert len(messages) == 2
    for message in messages:
        assert not re.search(r"ZX81|Doe|\.dcm|proliferative", said(message))
        assert not any(each.get_content_maintype() == "image" for each in message.walk())
        assert site.visits()[0]["visit"] in said(message)


def test_reports_can_wait_for_a_signature(site, relay, monkeypatch):
    monkeypatch.setenv("DRSCREEN_MAIL__HOLD_UNTIL_SIGNED", "true")
    site.visit("P1", 0, SICK)
    site.screen()
    assert relay.take() == []
    site.sign(site.visits()[0], 4, 0)
    site.screen()
    assert "Reviewed and signed by grader" in said(relay.take()[0])


def test_an_overdue_urgent_referral_is_an_alarm_and_heads_every_digest(site, relay, monkeypatch):
    site.visit("LATE", day=TODAY - timedelta(days=20))
    site.screen(mail=False)
    site.sign(site.visits()[0], 4, 0)
    site.screen()
    assert relay.take()[-1]["Subject"].endswith("1 overdue")
    assert site.alarms() == ["Urgent referrals that are overdue: 1."]
    monkeypatch.setattr(
        planning, "date", type("Tomorrow", (date,), {"today": lambda: TODAY + timedelta(days=1)})
    )
    site.screen()
    (digest,) = relay.take()
    assert re.search("Overdue urgent referrals.*LATE", said(digest))


@pytest.mark.filterwarnings("ignore")
def test_markup_and_line_breaks_from_files_stay_text(site, relay):
    nasty = "<script>x</script>\r\nBcc: a@b.org\r\n.\r\n=?utf-8?q?=0D=0A?="
    fields = ("PatientName", "IssuerOfPatientID", "InstitutionName", "StationName", "Manufacturer")
    site.put("<i>\nBcc: a@b.org.dcm", dicom(0, SICK, nasty, **dict.fromkeys(fields, nasty)))
    site.screen()
    messages = relay.take()
    assert len(messages) == 2
    for message in messages:
        assert "a@b.org" not in str(message.items())
        assert not re.search("<script|<i>", message.get_body(["html"]).get_content())
        text = message.get_body(["plain"]).get_content()
        assert "<script>x</script> Bcc" in text
        assert "\nBcc" not in text


def test_large_visits_and_long_digests_stay_under_100_kb(site, relay):
    for number in range(30):
        site.put(f"{'long' * 50}{number}.dcm", dicom(0, SICK, mark=number))
    for number in range(30, 90):
        site.put(
            f"{number}.dcm", dicom(patient=f"{number}{'x' * 60}", mark=number, PatientName="y" * 64)
        )
    site.screen()
    messages = relay.take()
    assert [each["Subject"].count("part") for each in messages] == [0, 1, 1]
    assert all(len(each.get_body(["html"]).get_content().encode()) < 100_000 for each in messages)


@pytest.mark.parametrize("reply", ["451 later", "550 no such user"])
def test_mail_that_has_not_arrived_follows_corrected_settings(any_site, relay, reply):
    any_site.configure(CLINICS)
    any_site.visit("P1", 0, SICK, StationName="SOUTH1")
    relay.on_rcpt = lambda _: reply
    any_site.screen()
    relay.on_rcpt = lambda _: None
    any_site.configure(CLINICS.replace("s@example", "south@example"))
    any_site.screen()
    assert ([each["To"] for each in relay.take()], any_site.alarms()) == (["south@example.org"], [])


def test_the_watcher_corrects_at_once_and_a_dismissed_mail_counts_as_told(site, relay):
    site.visit("P1", 0, SICK)
    relay.on_rcpt = lambda _: "451 later"
    site.screen()
    resending.dismiss(site.database, 1, "me")
    relay.on_rcpt = lambda _: None
    site.reassign("P1-0/a.dcm", patient_id="P2")
    site.send(at_once=False)
    assert subjects(relay.take()) == ["correction, now review: screening report"]


def test_a_released_look_back_referral_is_not_superseded(site, relay):
    site.visit("P1", 0, SICK, day=date(2015, 1, 1))
    site.screen()
    site.command("mail", "release", "look-back", site.visits()[0]["visit"])
    site.visit("P1", 2)
    site.screen()
    assert site.visits()[0]["superseded"] == "false"


def test_mail_goes_on_after_the_clock_is_set_a_year_on_and_back(site, relay, monkeypatch):
    with monkeypatch.context() as wrong:
        wrong.setattr(planning, "date", type("Ahead", (date,), {"today": lambda: TODAY + YEAR}))
        for module in (outbox, deciding):
            wrong.setattr(module, "now", lambda: columns.now() + YEAR)
        relay.on_rcpt = lambda _: "451 later"
        site.visit("BACKING OFF", 0, SICK)
        site.screen()
        site.visit("NOT YET DUE", 2, SICK)
        site.screen(mail=False)
    relay.on_rcpt = lambda _: None
    site.send(at_once=False)
    messages = relay.take()
    assert (len(reports(messages)), "NOT YET DUE" in said(messages[-1])) == (2, True)
