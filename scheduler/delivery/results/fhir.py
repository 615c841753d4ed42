"""Results for a health record, as FHIR transactions."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from drcore.reports.entry import Entry
from drcore.reports.fhir import transaction
from drcore.settings.destinations import Destination
from drcore.store.evidence import Pictures
from drcore.store.messages import Receipt, Status
from scheduler.delivery.results.link import Files
from scheduler.delivery.results.web import REFUSALS, json_of, unexpected
from scheduler.peers import PeerError
from scheduler.peers.web import web_client

_FILE = "bundle.json"
_JSON = "application/fhir+json"


class Fhir:
    def __init__(self, to: Destination) -> None:
        self.to = to

    def write(self, entry: Entry, pictures: Mapping[int, Pictures]) -> Files:
        return {_FILE: json.dumps(transaction(entry, self.to), indent=2).encode()}

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Asks for its metadata first, so a server that is down leaves no result in doubt."""
        with web_client(self.to) as self._client:
            self._metadata = self._client.request(
                "GET", "/metadata", params={"_summary": "true"}, headers={"Accept": _JSON}
            )
            if self._metadata.status_code in (429, 502, 503, 504):
                raise unexpected(self.to, self._metadata)
            yield

    def hand_over(self, entry: Entry, files: Files) -> Receipt:
        headers = {"Content-Type": _JSON, "Accept": _JSON, "Prefer": "return=minimal"}
        response = self._client.request("POST", data=files[_FILE], headers=headers)
        answer, said = json_of(response), f"HTTP {response.status_code}"
        if response.status_code in REFUSALS:
            # These two can mean only that another request got there first.
            state = Status.WAITING if response.status_code in (409, 412) else Status.FAILED
            return Receipt(state=state, reply=f"{said} {_issues(answer)}".strip(), refused=True)
        # A login page also says 200.
        if not (response.ok and answer.get("resourceType") == "Bundle"):
            raise unexpected(self.to, response)
        statuses = [str(each.get("status"))[:3] for each in _responses(answer)]
        if failed := [each for each in statuses if re.fullmatch(r"[345]\d\d", each)]:
            reply = f"{said}, but one resource got {failed[0]}."
            return Receipt(state=Status.UNKNOWN, reply=reply, refused=True)
        return Receipt(state=Status.SENT, reply=said)

    def check(self) -> str:
        with self.connected():
            statement = json_of(self._metadata)
        if statement.get("resourceType") != "CapabilityStatement":
            raise unexpected(self.to, self._metadata)
        if not str(statement.get("fhirVersion", "4")).startswith("4"):
            raise PeerError(f"{self.to.url} is not a FHIR R4 server.")
        return (
            f"{self.to.url} answers, and must allow transactions with conditional updates of "
            "DiagnosticReport and Observation"
        ) + "; patient IDs go with no identifier_system" * (not self.to.identifier_system)


def _responses(bundle: dict[str, Any]) -> list[dict[str, Any]]:
    found = (each.get("response") for each in _objects(bundle.get("entry")))
    return _objects(list(found))


def _issues(outcome: dict[str, Any]) -> str:
    codes = (str(each.get("code")) for each in _objects(outcome.get("issue")))
    return ", ".join(sorted({each for each in codes if re.fullmatch(r"[a-z-]{1,20}", each)}))


def _objects(found: object) -> list[dict[str, Any]]:
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []
