"""HTTP to one system that the site has named, for DICOMweb and FHIR."""

import logging
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests

from drcore.settings.peers import Peer
from scheduler.peers import PeerError
from scheduler.peers.tls import client_context, describe

logging.getLogger("urllib3").setLevel(logging.CRITICAL)  # it logs addresses, with their queries


class WebClient:
    def __init__(self, peer: Peer, session: requests.Session) -> None:
        self.peer, self._session = peer, session

    def request(self, method: str, path: str = "", **options: Any) -> requests.Response:
        """`path` follows the peer's URL. Refused credentials raise; other statuses are returned."""
        peer = self.peer
        try:
            response = self._session.request(
                method,
                f"{peer.url}{path}",
                auth=self._authorise,
                timeout=peer.timeout,
                allow_redirects=False,  # patient data goes only to the address in the settings
                **options,
            )
        except OSError as error:  # as every error of requests is
            raise PeerError(f"{peer.url} cannot be reached: {describe(error)}.") from None
        if response.status_code in (401, 403):
            raise PeerError(
                f"{peer.url} refused access (HTTP {response.status_code}). Check the username and "
                "password, or the token, and what that account may do."
            )
        if response.is_redirect:
            raise PeerError(
                f"{peer.url} redirects elsewhere. Put the final address in the settings."
            )
        return response

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Read for each request, so that another program can renew a token."""
        peer = self.peer
        if token := _secret(peer.token_file, peer.token_variable):
            if not (token.isascii() and token.isprintable()):
                raise PeerError(f"The token for {peer.url} is not one line of ASCII.")
            request.headers["Authorization"] = f"Bearer {token.strip()}"
        elif password := _secret(peer.password_file, peer.password_variable):
            request.prepare_auth((peer.username.encode(), password.encode()))
        return request


@contextmanager
def web_client(peer: Peer) -> Iterator[WebClient]:
    with requests.Session() as session:
        session.trust_env = False  # no proxy that the site did not name, and no .netrc
        if peer.uses_tls:
            client_context(peer)  # it names a file that cannot be used
            session.verify = (
                str(peer.ca_file or "") or ssl.get_default_verify_paths().cafile or True
            )
        if peer.cert_file:
            session.cert = (str(peer.cert_file), str(peer.key_file or peer.cert_file))
        yield WebClient(peer, session)


def _secret(file: Path | None, variable: str) -> str:
    if not (file or variable):
        return ""
    try:
        secret = file.read_text("utf-8-sig") if file else os.environ.get(variable, "")
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8")
        raise PeerError(f"{file} cannot be read: {cause}.") from None
    if not (secret := secret.strip("\r\n")):
        raise PeerError(f"{file or f'The variable {variable}'} holds no password or token.")
    return secret
