"""Where photographs come from: a folder, a PACS, or the receiver."""

import re
from datetime import time
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from drcore.archives.dates import Order
from drcore.archives.naming import NamingRules
from drcore.archives.paths import DICOM_SCHEME
from drcore.archives.pattern import compile_pattern
from drcore.settings.peers import Certificates, Peer, Title
from drcore.settings.section import Location, OneOrMore, Section, Texts

RECEIVED = "received"
_DICOM_PORT = 11112


class Archive(Section):
    path: Location
    name: str = Field(min_length=1, default_factory=lambda given: str(given.get("path", "")))
    exclude: Texts = ()
    pattern: str = ""
    manifest: Location | None = None
    issuer: str = ""
    date_order: Order | None = None

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        compile_pattern(pattern)
        return pattern

    @property
    def location(self) -> str:
        return str(self.path)

    @property
    def naming(self) -> NamingRules:
        return NamingRules(
            root=self.path,
            pattern=self.pattern,
            manifest=self.manifest,
            issuer=self.issuer,
            date_order=self.date_order,
        )


def _hours(given: object) -> list[str]:
    if not (match := re.fullmatch(r"(\d\d?:\d\d) *- *(\d\d?:\d\d)", str(given).strip())):
        raise ValueError('write the hours as "19:00-07:00"')
    return [each.zfill(5) for each in match.groups()]


class PacsArchive(Peer):
    name: str = Field(
        min_length=1,
        default_factory=lambda given: str(given.get("dicom") or given.get("dicomweb")),
    )
    issuer: str = ""
    retrieve: Literal["get", "move"] = "get"
    modalities: Texts = Field(default=("OP", "OPT", "XC", "OT", "SC"), min_length=1)
    connections: int = Field(default=2, ge=1, le=16)
    recent_days: int = Field(default=7, ge=1, le=366)
    poll_seconds: float = Field(default=60, gt=0)
    backlog_hours: Annotated[tuple[time, time], BeforeValidator(_hours)] | None = None

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.dicom) == bool(self.dicomweb):
            raise ValueError("give one of path, dicom and dicomweb")
        if self.dicomweb and self.retrieve == "move":
            raise ValueError("retrieve is only for dicom")
        return self

    @property
    def location(self) -> str:
        return self.dicomweb or f"{DICOM_SCHEME}{self.dicom}"

    @property
    def naming(self) -> NamingRules:
        return NamingRules(root=Path(), issuer=self.issuer)

    def takes_backlog_at(self, moment: time) -> bool:
        start, end = self.backlog_hours or (moment, moment)
        return start <= moment < end if start < end else not end <= moment < start


def _by_address(given: object, info: ValidationInfo) -> object:
    """Chosen here, so that an error is about the one kind that was meant."""
    if isinstance(given, Archive | PacsArchive):
        return given
    remote = isinstance(given, dict) and given.keys() & {"dicom", "dicomweb"}
    if remote and isinstance(given, dict) and "path" in given:
        raise ValueError("give one of path, dicom and dicomweb")
    return (PacsArchive if remote else Archive).model_validate(given, context=info.context)


AnyArchive = Annotated[Archive | PacsArchive, BeforeValidator(_by_address)]


class Receiver(Certificates):
    ae_title: Title = "DRSCREEN"
    """Also the title that drscreen calls other systems with."""
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=_DICOM_PORT, ge=1, le=65535)
    senders: Annotated[tuple[Title, ...], OneOrMore] = ()
    issuer: str = ""
    keep_days: int | None = Field(default=None, ge=1)
    least_free_mb: int = Field(default=1000, ge=0)

    @model_validator(mode="after")
    def _can_check_callers(self) -> Self:
        if self.ca_file and not self.cert_file:
            raise ValueError("TLS needs a cert_file of the receiver's own")
        return self

    @property
    def listens(self) -> bool:
        """A title alone only names drscreen to the systems that it calls."""
        return bool(self.model_fields_set & {"port", "host", "senders"})
