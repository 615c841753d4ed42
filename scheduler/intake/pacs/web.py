"""DICOMweb: QIDO-RS to search, and WADO-RS to retrieve."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any
from urllib.parse import quote

from pydicom.datadict import tag_for_keyword
from requests import Response

from drcore.settings.archives import PacsArchive
from scheduler.intake.pacs.client import MOST_ROWS, Answer, Keep, Level
from scheduler.peers import PeerError
from scheduler.peers.web import WebClient, web_client

# Without the transfer syntax, the server decompresses: far more bytes, and another hash.
_AS_STORED = 'multipart/related; type="application/dicom"; transfer-syntax=*'
_BUSY = (429, 502, 503, 504)


class DicomWebClient:
    def __init__(self, archive: PacsArchive) -> None:
        self.archive = archive
        self._open = ExitStack()
        self._client: WebClient | None = None

    def find(self, level: Level, match: Mapping[str, str], returned: Sequence[str]) -> Answer:
        keys, path = dict(match), "/studies"
        if level is not Level.STUDY:
            path = _path(keys.pop("StudyInstanceUID"), keys.pop("SeriesInstanceUID", ""))
            path += "/series" if level is Level.SERIES else "/instances"
        tags = {name: f"{tag_for_keyword(name):08X}" for name in returned}
        asked = keys | {"includefield": ",".join(tags.values()), "limit": str(MOST_ROWS)}
        query = "&".join(f"{name}={quote(value, safe='*,')}" for name, value in asked.items())
        response = self._get(f"{path}?{query}", "application/dicom+json")
        if not response.ok:
            return Answer([], cut=True, refusal=f"HTTP {response.status_code}")
        try:
            found = response.json() if response.content else []
            rows = [{name: _value(each.get(tag)) for name, tag in tags.items()} for each in found]
        except (ValueError, TypeError, AttributeError):
            raise PeerError(
                f"{self.archive.url} does not answer in DICOM JSON. Is that its DICOMweb address?"
            ) from None
        warned = re.search("additional|exceed|more", response.headers.get("Warning", ""))
        return Answer(rows, cut=bool(warned) or len(rows) >= MOST_ROWS)

    def fetch(self, study: str, series: str, instances: Sequence[str], keep: Keep) -> str:
        refusal = ""
        for instance in instances or [""]:
            response = self._get(_path(study, series, instance), _AS_STORED)
            if not response.ok:
                refusal = f"HTTP {response.status_code}"
                continue
            for part in _parts(response):
                keep(part)
        return refusal

    def close(self) -> None:
        self._client = None
        self._open.close()

    def _get(self, path: str, accept: str) -> Response:
        self._client = self._client or self._open.enter_context(web_client(self.archive))
        # Zipping a JPEG saves nothing, and took Orthanc ten times as long as sending it.
        headers = {"Accept": accept, "Accept-Encoding": "identity"}
        response = self._client.request("GET", path, headers=headers)
        if response.status_code in _BUSY:
            raise PeerError(f"{self.archive.url} is busy or down (HTTP {response.status_code}).")
        return response


def _path(study: str, series: str = "", instance: str = "") -> str:
    steps = {"studies": study, "series": series, "instances": instance}
    return "".join(f"/{name}/{quote(uid, safe='')}" for name, uid in steps.items() if uid)


def _value(element: dict[str, Any] | None) -> str:
    values = (element or {}).get("Value") or []
    # A person's name is an object, with a member for each script.
    texts = ("=".join(each.values()) if isinstance(each, dict) else each for each in values)
    return (
        "\\".join(str(each) for each in texts if each is not None).replace("\0", "").strip()[:256]
    )


def _parts(response: Response) -> Iterator[bytes]:
    """A part that no boundary closes was cut short, and is left out."""
    kind = response.headers.get("Content-Type", "")
    if boundary := re.search(r'(?i)boundary=(?:"([^"]+)"|([^;\s]+))', kind):
        delimiter = f"\r\n--{boundary[1] or boundary[2]}".encode()
        for part in (b"\r\n" + response.content).split(delimiter)[1:-1]:
            yield part.partition(b"\r\n\r\n")[2]
    elif kind.startswith("application/dicom"):
        yield response.content
