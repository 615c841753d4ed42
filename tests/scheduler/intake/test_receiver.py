"""DCMTK's programs stand in for a camera."""

import errno
import os
import socket
import subprocess
import time

import pytest
import trustme

from drcore.errors import JobError
from drscreen import doctor
from scheduler.intake.receiver import Listener
from scheduler.intake.sweep import sweep_or_note
from scheduler.intake.tidying import tidy
from tests.conftest import require
from tests.orthanc import photograph
from tests.servers import free_port, listening, wait_for

PORT = free_port()


@pytest.fixture(autouse=True)
def _receiving(site):
    require("storescu")
    configure(site)


def configure(site, more=""):
    site.configure(
        f'[receiver]\nport = {PORT}\nsenders = ["CAMERA"]\nleast_free_mb = 1\n{more}\n'
        f'[[archives]]\npath = "{site.archive}"'
    )


def call(program, *options, files=(), calling="CAMERA", called="DRSCREEN"):
    # pynetdicom installs programs of the same names beside Python.
    command = [f"/usr/bin/{program}", "-v", "-aet", calling, "-aec", called, *options]
    command += ["127.0.0.1", PORT, *files]
    return subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=30)


def send(site, data, *options, **titles):
    (path := site.folder / "sent.dcm").write_bytes(data)
    return call("storescu", "-xy", *options, files=[path], **titles)


def screen(site):
    sweep_or_note(site.opened(), site.settings.received)
    site.screen()
    tidy(site.opened())


def held(site):
    return [path for path in (site.home / "received").rglob("*") if path.is_file()]


def test_only_listed_senders_are_answered(site, caplog):
    with Listener(site.settings):
        assert call("echoscu").returncode == 0
        assert "Calling AE Title Not Recognized" in call("echoscu", calling="OTHER").stderr
        assert send(site, photograph(1), calling="OTHER").returncode
        assert send(site, photograph(1), called="PACS").returncode
    assert held(site) == []
    assert "turned away 'OTHER'" in caplog.text


def test_received_photograph_is_the_same_as_in_a_folder_and_is_kept_once(site):
    site.put("a.dcm", data := photograph(1, "SECRET7"))
    with Listener(site.settings):
        assert send(site, data).returncode == send(site, data).returncode == 0
    screen(site)
    assert sorted(site.outcomes().values()) == ["duplicate", "graded"]
    assert ["SECRET7" in str(path) or "1.2.4" in str(path) for path in held(site)] == [False]


def test_correction_replaces_its_file_but_a_reused_uid_loses_no_picture(site):
    with Listener(site.settings):
        send(site, photograph(1, "WRONG"))
        screen(site)
        send(site, photograph(1, "RIGHT"))
        send(site, photograph(2, "P2", study=2, SOPInstanceUID="1.2.4.1"))
    screen(site)
    assert sorted(site.urgencies()) == ["P2", "RIGHT"]
    assert len(held(site)) == 2


def test_full_disk_is_refused_with_the_standard_status(site, monkeypatch):
    def full(handle):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with Listener(site.settings) as listener:
        listener.check()
        with monkeypatch.context() as patch:
            patch.setattr("scheduler.intake.received._flush", lambda folder: None)
            patch.setattr(os, "fsync", full)
            assert "Refused: OutOfResources" in send(site, photograph(1)).stderr
        with pytest.raises(JobError, match="No space left"):
            listener.check()
    monkeypatch.setenv("DRSCREEN_RECEIVER__LEAST_FREE_MB", str(10**12))
    with Listener(site.settings):
        assert "Refused: OutOfResources" in send(site, photograph(1)).stderr
    assert held(site) == []


def test_files_stay_until_erased_or_screened_and_past_their_age(site):
    configure(site, "keep_days = 30")
    with Listener(site.settings):
        send(site, photograph(1, "OLD"))
        os.utime(*held(site), (time.time() - 31 * 86400,) * 2)
        send(site, photograph(2, "ERASED", study=2))
        send(site, photograph(3, "KEPT", study=3))
        sweep_or_note(site.opened(), site.settings.received)
        tidy(site.opened())
        assert len(held(site)) == 3
        screen(site)
        site.command("erase", "ERASED", "--yes")
        assert [b"KEPT" in path.read_bytes() for path in held(site)] == [True]
        send(site, photograph(2, "ERASED", study=2))
    screen(site)
    assert len(held(site)) == 1
    assert sorted(site.urgencies()) == ["KEPT", "OLD"]
    assert site.alarms() == []


def test_tls_admits_only_callers_with_a_trusted_certificate(site):
    authority, pem = trustme.CA(), {}
    for name, blob in {
        "ca": authority.cert_pem,
        "good": authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem,
        "bad": trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem,
    }.items():
        blob.write_to_path(str(pem.setdefault(name, site.folder / f"{name}.pem")))
    configure(site, f'ca_file = "{pem["ca"]}"\ncert_file = "{pem["good"]}"')
    with Listener(site.settings), socket.create_connection(("127.0.0.1", PORT)):  # a silent caller
        assert send(site, photograph(1)).returncode
        assert send(site, photograph(1), "+tls", *[pem["bad"]] * 2, "+cf", pem["ca"]).returncode
        assert held(site) == []
        assert not send(
            site, photograph(1), "+tls", *[pem["good"]] * 2, "+cf", pem["ca"]
        ).returncode
    assert len(held(site)) == 1


def test_what_a_killed_receiver_acknowledged_is_screened(site):
    assert "CAMERA must call it DRSCREEN" in doctor._receiver(site.settings)
    with site.service("watch"):
        wait_for(lambda: listening(PORT))
        assert send(site, photograph(1)).returncode == 0
    site.command("run")
    assert list(site.outcomes().values()) == ["graded"]
