"""Results for a PACS, by STOW-RS."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from secrets import token_hex

from requests import Response

from drcore.reports.dicom.parts import Part
from drcore.reports.entry import Entry
from drcore.settings.destinations import Destination
from drcore.store.evidence import Pictures
from drcore.store.messages import Receipt
from scheduler.delivery.results import storage
from scheduler.delivery.results.link import Files
from scheduler.delivery.results.web import REFUSALS, json_of, unexpected
from scheduler.peers.web import web_client

_FAILED, _STORED, _REASON = "00081198", "00081199", "00081197"


class Stow:
    def __init__(self, to: Destination) -> None:
        self.to = to

    def write(self, entry: Entry, pictures: Mapping[int, Pictures]) -> Files:
        return storage.write(entry, pictures)

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Stores nothing first, so that a server that is down leaves no result in doubt."""
        with web_client(self.to) as self._client:
            response = self._post(b"")
            if response.status_code in (404, 405, 429, 502, 503, 504):
                raise unexpected(self.to, response)
            yield

    def hand_over(self, entry: Entry, files: Files) -> Receipt:
        return storage.store(files, self._store)

    def check(self) -> str:
        with self.connected():
            return f"{self.to.url} answers, and must allow POST /studies"

    def _store(self, _: Part, data: bytes) -> int:
        """A login page also says 200, so only the standard's own answer counts."""
        response = self._post(data)
        answer = json_of(response)
        try:
            if failed := answer.get(_FAILED, {}).get("Value"):
                return int(failed[0][_REASON]["Value"][0]) or storage.PROCESSING_FAILURE
            if response.status_code in (200, 202) and answer.get(_STORED, {}).get("Value"):
                return 0
        except (AttributeError, LookupError, TypeError, ValueError):
            return storage.PROCESSING_FAILURE
        if response.status_code in REFUSALS:
            return storage.PROCESSING_FAILURE
        raise unexpected(self.to, response)

    def _post(self, data: bytes) -> Response:
        boundary = token_hex(16)
        opening = f"--{boundary}\r\nContent-Type: application/dicom\r\n\r\n".encode()
        body = (opening + data + b"\r\n" if data else b"") + f"--{boundary}--\r\n".encode()
        kind = f'multipart/related; type="application/dicom"; boundary={boundary}'
        headers = {"Content-Type": kind, "Accept": "application/dicom+json"}
        return self._client.request("POST", "/studies", data=body, headers=headers)
