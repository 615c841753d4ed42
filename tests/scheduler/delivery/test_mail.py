"""Delivery, against a real SMTP server."""

import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from drcore.settings.mail import Mail
from scheduler.delivery.mail.relay import tls_for
from tests.pictures import SICK, dicom
from tests.servers import Relay, free_port
from tests.site import COMMAND

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")


@pytest.fixture
def urgent(site):
    site.visit("P1")
    site.screen(mail=False)
    site.sign(site.visits()[0], 4, 0)


def outbox(site):
    return [row for row in site.outbox() if row["kind"] != "digest"]


def states(site):
    return [row["state"] for row in outbox(site)]


def secured(site, monkeypatch, tls, certified="127.0.0.1", trusted=True, password="hunter2"):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(certified).configure_cert(context)
    authority.cert_pem.write_to_path(site.home / "ca.pem")
    (site.home / "password").write_text(f"{password}\n")
    site.configure(
        f'[mail]\ntls = "{tls}"\nusername = "u"\npassword_file = "password"\n'
        + 'ca_file = "ca.pem"' * trusted
    )
    options = (
        {"tls_context": context}
        if tls == "starttls"
        else {"ssl_context": context, "auth_require_tls": False}
    )
    relay = Relay(
        auth_required=True,
        authenticator=lambda *given: AuthResult(
            success=given[-1].password == b"hunter2", handled=False
        ),
        **options,
    )
    site.mail_to(relay, monkeypatch)
    return relay


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_mail_goes_over_tls_with_a_login(site, urgent, monkeypatch, tls):
    with secured(site, monkeypatch, tls) as relay:
        site.send()
        assert (len(relay.take()), states(site), site.alarms()) == (2, ["sent"], [])


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"trusted": False}, "CERTIFICATE"),
        ({"certified": "other.example"}, "mismatch"),
        ({"password": "hunter3"}, "535"),
    ],
)
def test_a_bad_certificate_or_password_sends_nothing(site, urgent, monkeypatch, tls, fault, cause):
    with secured(site, monkeypatch, tls, **fault) as relay:
        site.send()
        assert (relay.take(), states(site)) == ([], ["waiting"])
    (alarm,) = site.alarms()
    assert cause in alarm
    assert "hunter" not in alarm + str(outbox(site))


def test_only_loopback_goes_without_tls(site, urgent, relay, monkeypatch):
    hosts = ("localhost", "127.0.0.1", "::1", "mail.example", "127.0.0.1.example", "192.0.2.1")
    assert [tls_for(Mail(host=each, sender="a@b")) for each in hosts] == [None] * 3 + [
        "starttls"
    ] * 3
    monkeypatch.setenv("DRSCREEN_MAIL__TLS", "starttls")
    site.send()
    assert (relay.take(), "STARTTLS" in site.alarms()[0]) == ([], True)


def test_one_refused_recipient_is_an_alarm_and_the_other_is_served(site, urgent, relay):
    site.configure(
        '[[clinics]]\nname = "c"\nto = ["bad@example.org", "good@example.org"]\nfolders = "P1-0"'
    )
    relay.on_rcpt = lambda address: "550 no such user" if "bad" in address else None
    site.screen(), site.send()
    assert [(row["state"], row["reply"], row["attempts"]) for row in outbox(site)] == [
        ("failed", "550 no such user", "1"),
        ("sent", "250 queued", "1"),
    ]
    assert "refused" in site.alarms()[0]


@pytest.mark.parametrize("stage", ["on_rcpt", "on_data"])
def test_a_temporary_failure_backs_off_but_a_run_tries_at_once(site, urgent, relay, stage):
    setattr(relay, stage, lambda _: "451 try later")
    site.send()
    setattr(relay, stage, lambda _: None)
    site.send(at_once=False)
    assert (states(site), site.alarms()) == (["waiting"], [])
    site.send()
    assert states(site) == ["sent"]


def test_a_refused_message_can_be_previewed_and_sent_again(site, urgent, relay):
    relay.on_data = lambda _: "554 looks like spam"
    site.send()
    relay.on_data = lambda _: None
    assert "1,failed,report" in site.command("mail", "list").stdout
    site.command("mail", "preview", 1, "one.eml")
    assert b"Subject: Immediate: screening report" in (site.folder / "one.eml").read_bytes()
    assert "is sent" in site.command("mail", "resend", 1).stdout
    site.command("mail", "dismiss", 2)
    site.command("mail", "test", "me@example.org")
    assert [each["To"] for each in relay.take()] == ["fallback@example.org", "me@example.org"]
    assert site.alarms() == []


def test_a_drop_after_data_is_unknown_and_is_not_sent_again(site, urgent, relay):
    relay.on_data = lambda server: server.transport.abort()
    site.send()
    assert len(relay.take()) == 2
    site.send()
    assert (relay.take(), states(site)) == ([], ["unknown"])
    assert "may not have arrived" in site.alarms()[0]


def test_a_kill_in_mid_send_is_unknown_and_is_not_sent_again(site, urgent, relay):
    started = threading.Event()
    relay.on_data = lambda _: started.wait() and run.kill()
    run = subprocess.Popen([*COMMAND, "run", site.archive])
    started.set()
    run.wait()
    relay.on_data = lambda _: None
    site.send()
    assert (len(relay.take()), states(site)) == (2, ["unknown"])


def test_two_senders_send_each_mail_once(any_site, relay):
    for number in range(12):
        any_site.put(f"{number}.dcm", dicom(0, SICK, f"P{number}", mark=number))
    any_site.screen(mail=False)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(any_site.send, [True] * 2))
    subjects = [each["Subject"] for each in relay.take()]
    assert len(subjects) == len(set(subjects)) == 13


def test_a_dead_relay_does_not_stop_a_run(site, relay, monkeypatch):
    monkeypatch.setenv("DRSCREEN_MAIL__PORT", str(free_port()))
    site.visit("P1", 0, SICK)
    assert "Alarm: The mail relay" in site.command("run", site.archive).stdout
    monkeypatch.setenv("DRSCREEN_MAIL__PORT", str(relay.port))
    site.command("run", site.archive)
    assert (len(relay.take()), site.alarms()) == (2, [])


@pytest.mark.parametrize(
    ("stage", "reply", "visits"),
    [
        ("on_rcpt", "554 no service", 1),
        ("on_rcpt", "550 5.7.1 denied", 1),
        ("on_rcpt", "550 relay not permitted", 1),
        ("on_data", "554 5.3.0 filter down", 1),
        ("on_rcpt", "550 no", 2),
        ("on_data", "554 no", 2),
    ],
)
def test_a_fault_of_the_relay_is_retried_and_is_an_alarm(site, relay, stage, reply, visits):
    setattr(relay, stage, lambda _: reply)
    for number in range(visits):
        site.visit(f"P{number}", 2 * number, SICK)
    site.screen(), site.send()
    assert (states(site), "is refusing" in site.alarms()[0]) == (["waiting"] * visits, True)
    setattr(relay, stage, lambda _: None)
    site.send()
    assert (len(relay.take()), site.alarms()) == (visits + 1, [])


def test_a_resent_mail_has_a_new_id_and_the_first_stays_on_record(site, urgent, relay):
    site.send()
    first, _ = relay.take()
    site.command("mail", "resend", 1)
    (again,) = relay.take()
    assert again["Subject"] == first["Subject"]
    assert (again["Message-ID"] != first["Message-ID"], states(site)) == (True, ["sent", "sent"])
    site.sign(site.visits()[0], 2, 0)
    assert "corrected" in site.command("mail", "resend", 1, status=1).stderr


def test_the_relay_has_longer_to_accept_the_text(site, urgent, relay, monkeypatch):
    monkeypatch.setattr("scheduler.delivery.mail.relay.TIMEOUT", 1)
    pauses = iter([1.5, 0])
    relay.on_data = lambda _: time.sleep(next(pauses))
    site.send()
    assert states(site) == ["sent"]
