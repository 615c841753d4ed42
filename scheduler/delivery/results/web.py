"""What STOW-RS and FHIR share."""

from typing import Any

from requests import Response

from drcore.settings.destinations import Destination
from scheduler.peers import PeerError

REFUSALS = (400, 409, 412, 413, 415, 422)
"""The statuses that may be about one message. Any other failure is about the server."""


def json_of(response: Response) -> dict[str, Any]:
    try:
        found = response.json()
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def unexpected(to: Destination, response: Response) -> PeerError:
    status = response.status_code
    if status == 429 or status >= 500:
        return PeerError(f"{to.url} cannot serve just now (HTTP {status}).")
    standard = "FHIR" if to.fhir else "DICOMweb"
    return PeerError(f"{to.url} did not answer in {standard} (HTTP {status}). Check the URL.")
