"""Health records on loopback, and validators that had no part in writing what they check."""

import json
import socketserver
import subprocess
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

from fhir.resources.R4B.bundle import Bundle
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message
from pydicom import uid

from tests.pictures import dicom
from tests.servers import free_port

STUDY = "2.25.1234567890123456789"


def photographed(site, patient="P1", seed=0, lesions=0, study=STUDY, **elements):
    """Both eyes in one study, as a camera with a worklist writes them. Returns the two files."""
    elements = {"StudyInstanceUID": study, "AccessionNumber": f"A{seed}"} | elements
    files = [
        dicom(*facts, SeriesInstanceUID=uid.generate_uid(), **elements)
        for facts in ((seed, lesions, patient, "R"), (seed + 1, 0, patient, "L"))
    ]
    for side, data in zip("ab", files, strict=True):
        site.put(f"{seed}/{side}.dcm", data)
    return files


def destination(name, **settings):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    return f'[[destinations]]\nname = "{name}"\n' + "".join(lines)


def dicom_errors(dataset, folder):
    dataset.save_as(path := folder / "checked.dcm")
    checked = subprocess.run(["dciodvfy", path], capture_output=True, text=True, errors="replace")
    errors = [line for line in checked.stderr.splitlines() if line.startswith("Error")]
    if "ContentSequence" in dataset:
        read = subprocess.run(["dsrdump", path], capture_output=True, text=True, errors="replace")
        errors += [line for line in read.stderr.splitlines() if line[0] in "EF"]
    return errors


class _Server:
    """`tls` is a server's SSL context. The same one can be stopped and started again."""

    def __init__(self, tls=None):
        self.port, self.tls, self.received = free_port(), tls, []

    def __enter__(self):
        class Server(socketserver.ThreadingTCPServer):
            allow_reuse_address = daemon_threads = True

        self.server = Server(("127.0.0.1", self.port), self.Handler)
        self.server.record = self
        if self.tls:
            self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class Hl7Record(_Server):
    """`answer` gives the segments after MSH for a control ID, or None to say nothing."""

    def answer(self, control_id):
        return f"MSA|AA|{control_id}"

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    def take(self):
        """Each message since the last call, once it has passed strict validation."""
        taken, self.received = self.received, []
        for text in taken:
            assert parse_message(text, VALIDATION_LEVEL.STRICT).validate()
        return [Hl7(text) for text in taken]

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            record, data = self.server.record, b""
            while more := self.request.recv(2**16):
                if (data := data + more).endswith(b"\x1c\r"):
                    assert data[0] == 0x0B
                    record.received.append(text := data[1:-2].decode())
                    if answer := record.answer(text.split("|")[9]):
                        header = "MSH|^~\\&|||||20260101||ACK|1|P|2.5.1"
                        self.request.sendall(f"\x0b{header}\r{answer}\r\x1c\r".encode())
                    data = b""


class Hl7:
    def __init__(self, text):
        self.text, self.segments = text, [line.split("|") for line in text.split("\r") if line]

    def __getitem__(self, name):
        """As in "OBR-25"."""
        segment, number = name.split("-")
        [fields] = [each for each in self.segments if each[0] == segment]
        return [*fields, *[""] * 40][int(number) - (segment == "MSH")]

    def observation(self, code):
        """Its value, flag and status."""
        [fields] = [it for it in self.segments if it[0] == "OBX" and it[3].startswith(code)]
        return fields[5], fields[8], fields[11]


class FhirRecord(_Server):
    """Applies conditional updates. `answer` may give a status and a body in their place."""

    def __init__(self, tls=None):
        super().__init__(tls)
        self.resources, self.headers = {}, []

    def answer(self):
        return None

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}/fhir"

    def all(self, kind):
        for bundle in self.received:
            Bundle.model_validate(bundle)
        return [each for each in self.resources.values() if each["resourceType"] == kind]

    def apply(self, bundle):
        for entry in bundle["entry"]:
            request, resource = entry["request"], entry["resource"]
            kind, _, wanted = unquote(request["url"]).partition("?identifier=")
            held = [f"{it.get('system')}|{it['value']}" for it in resource["identifier"]]
            assert (request["method"], kind, True) == (
                "PUT",
                resource["resourceType"],
                wanted in held,
            )
            # As a real server does, wherever it finds one.
            rewritten = json.dumps(resource).replace(entry["fullUrl"], f"{kind}/1")
            assert json.loads(rewritten)["identifier"] == resource["identifier"]
            self.resources[wanted] = resource
        entries = [{"response": {"status": "200 OK"}} for _ in bundle["entry"]]
        return 200, {"resourceType": "Bundle", "type": "transaction-response", "entry": entries}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/fhir/metadata"):
                return self.say(
                    200, {"resourceType": "CapabilityStatement", "fhirVersion": "4.0.1"}
                )
            return self.say(404, {})

        def do_POST(self):
            record = self.server.record
            bundle = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            record.received.append(bundle)
            record.headers.append(self.headers)
            self.say(*(record.answer() or record.apply(bundle)))

        def say(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass
