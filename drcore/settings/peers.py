"""How another system is reached: its address, TLS and credentials."""

import ipaddress
import re
from contextlib import suppress
from typing import Annotated, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from drcore.settings.section import Location, Section


class HostPort(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class DicomAddress(NamedTuple):
    title: str
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.title}@{HostPort(self.host, self.port)}"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


def _title(text: str) -> str:
    if not re.fullmatch(r"[ -\[\]-~]{1,16}", text := text.strip()):
        raise ValueError("an AE title is 1 to 16 ASCII characters, with no backslash")
    return text


def _host_port(given: object) -> HostPort:
    match = re.fullmatch(r"(?:\[([\da-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})", str(given).strip())
    if not match or not 0 < int(match[3]) < 2**16:
        raise ValueError("the address must end in HOST:PORT, such as pacs.hospital.example:104")
    return HostPort(match[1] or match[2], int(match[3]))


def _dicom_address(given: object) -> DicomAddress:
    title, at, place = str(given).rpartition("@")
    if not at:
        raise ValueError("write AE@HOST:PORT, such as PACS@pacs.hospital.example:104")
    return DicomAddress(_title(title), *_host_port(place))


def _web_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a URL that starts with https:// or http://")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("keep passwords and queries out of the URL: use password_file")
    return text.rstrip("/")


Title = Annotated[str, AfterValidator(_title)]
TcpSetting = Annotated[HostPort, BeforeValidator(_host_port)]
DicomSetting = Annotated[DicomAddress, BeforeValidator(_dicom_address)]
WebSetting = Annotated[str, AfterValidator(_web_address)]


class Certificates(Section):
    ca_file: Location | None = None
    """Who must have signed the other side's certificate."""
    cert_file: Location | None = None
    key_file: Location | None = None
    """Only if the key is not in `cert_file`."""

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("a key_file needs a cert_file")
        return self


class Peer(Certificates):
    """Secrets are only named here, and are read each time that they are used."""

    dicom: DicomSetting | None = None
    dicomweb: WebSetting | None = None
    tls: bool | None = None
    username: str = ""
    password_file: Location | None = None
    password_variable: str = ""
    token_file: Location | None = None
    token_variable: str = ""
    timeout: float = Field(default=60, gt=0)

    @property
    def url(self) -> str | None:
        """Where it is, if it is reached over HTTP."""
        return self.dicomweb

    @property
    def uses_tls(self) -> bool:
        if self.url:
            return urlsplit(self.url).scheme == "https"
        return bool(self.tls or self.ca_file or self.cert_file)

    @model_validator(mode="after")
    def _credentials_are_whole_and_safe(self) -> Self:
        password = self.password_file or self.password_variable
        token = self.token_file or self.token_variable
        if bool(self.username) != bool(password):
            raise ValueError("a username goes with a password_file or a password_variable")
        if password and token:
            raise ValueError("give a password or a token, not both")
        if (password or token) and not self.url:
            raise ValueError("a password or a token is only for an address that is a URL")
        if self.tls is False and self.uses_tls:
            raise ValueError("tls = false does not go with https:// or with certificates")
        if self.url and not self.uses_tls:
            if self.tls or self.ca_file or self.cert_file:
                raise ValueError("for TLS, the URL must start with https://")
            local = is_loopback(urlsplit(self.url).hostname or "")
            if (password or token) and self.tls is None and not local:
                raise ValueError(
                    "http:// would send the password or token unencrypted: use https://, "
                    "or accept that with tls = false"
                )
        return self
