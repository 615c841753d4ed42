import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from pydantic import ValidationError

from drcore.settings.peers import Certificates, Peer
from scheduler.peers import PeerError
from scheduler.peers.dicom import echo
from scheduler.peers.tls import server_context
from scheduler.peers.web import web_client
from tests.conftest import require
from tests.orthanc import Orthanc
from tests.servers import free_port


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """TLS and a certificate of their own for DICOM callers, and a password for HTTP."""
    require("Orthanc")
    folder, authority = tmp_path_factory.mktemp("secure"), trustme.CA()
    authority.cert_pem.write_to_path(ca := str(folder / "ca.pem"))
    issued = authority.issue_cert("127.0.0.1")
    issued.private_key_and_cert_chain_pem.write_to_path(both := str(folder / "both.pem"))
    with Orthanc(
        folder,
        DicomTlsEnabled=True,
        DicomTlsCertificate=both,
        DicomTlsPrivateKey=both,
        DicomTlsTrustedCertificates=ca,
        AuthenticationEnabled=True,
        RegisteredUsers={"screening": "sésame"},
    ) as server:
        server.ca, server.both = ca, both
        yield server


def studies(**settings):
    with web_client(Peer(**settings)) as client:
        return client.request("GET", "/studies", params={"PatientID": "SECRET7"}).json()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"dicom": "pacs:104"}, "AE@HOST:PORT"),
        ({"dicom": "PACS@pacs:99999"}, "HOST:PORT"),
        ({"dicom": "A_TITLE_THAT_IS_TOO_LONG@pacs:104"}, "1 to 16"),
        ({"dicom": "PACS@pacs:104", "token_file": "t"}, "only for an address that is a URL"),
        ({"dicomweb": "pacs/dicom-web"}, "https://"),
        ({"dicomweb": "https://me:secret@pacs/"}, "out of the URL"),
        ({"dicomweb": "https://pacs", "username": "me"}, "goes with a password"),
        ({"dicomweb": "http://pacs", "token_file": "t"}, "unencrypted"),
        ({"dicomweb": "http://pacs", "tls": True}, "must start with https"),
    ],
)
def test_wrong_address_or_unsafe_credentials_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        Peer(**settings)


def test_failed_association_names_its_cause(orthanc):
    echo(Peer(dicom=orthanc.dicom), "DRSCREEN")
    for address, title, cause in [
        (f"PACS@127.0.0.1:{free_port()}", "DRSCREEN", "Connection refused"),
        (orthanc.dicom.replace("ORTHANC", "OTHER"), "DRSCREEN", "must answer to OTHER"),
        (orthanc.dicom, "STRANGER", "allow.* STRANGER"),
        (f"ORTHANC@127.0.0.1:{orthanc.http_port}", "DRSCREEN", "does not answer in DICOM"),
    ]:
        with pytest.raises(PeerError, match=cause):
            echo(Peer(dicom=address, timeout=1), title)


def test_dicom_over_tls_checks_the_certificate_and_the_name(secure):
    trusting = {"ca_file": secure.ca, "cert_file": secure.both}
    echo(Peer(dicom=secure.dicom, **trusting), "DRSCREEN")
    with pytest.raises(PeerError, match="not trusted"):
        echo(Peer(dicom=secure.dicom, tls=True), "DRSCREEN")
    with pytest.raises(PeerError, match="mismatch"):
        echo(Peer(dicom=secure.dicom.replace("127.0.0.1", "localhost"), **trusting), "DRSCREEN")


def test_password_comes_from_a_file_or_a_variable(secure, tmp_path, monkeypatch):
    (tmp_path / "password").write_text("sésame\n")
    monkeypatch.setenv("PACS_PASSWORD", "wrong")
    known = {"dicomweb": secure.dicomweb, "username": "screening"}
    assert studies(**known, password_file=tmp_path / "password") == []
    with pytest.raises(PeerError, match="HTTP 401"):
        studies(**known, password_variable="PACS_PASSWORD")
    with pytest.raises(PeerError, match="UNSET holds no password"):
        studies(**known, password_variable="UNSET")


def test_https_sends_the_token_only_to_a_trusted_server(secure, monkeypatch):
    """Debian's Orthanc crashes when it serves HTTPS, so this server stands in."""
    tokens = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            tokens.append(self.headers["Authorization"])
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\n[]")

    monkeypatch.setenv("PACS_TOKEN", "abc")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        context = server_context(Certificates(cert_file=secure.both))
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        known = {"dicomweb": f"https://127.0.0.1:{server.server_port}"}
        with pytest.raises(PeerError, match="not trusted") as raised:
            studies(**known, token_variable="PACS_TOKEN")
        assert studies(**known, token_variable="PACS_TOKEN", ca_file=secure.ca) == []
        server.shutdown()
    assert tokens == ["Bearer abc"]
    assert "SECRET7" not in str(raised.value)
