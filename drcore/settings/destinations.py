"""The PACS and health records that results go to."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from drcore.clinical.report import Report
from drcore.settings.peers import Peer, TcpSetting, WebSetting
from drcore.settings.section import OneOrMore, Section, Texts

UrgencyKey = Literal["immediate", "urgent", "referral", "review", "follow_up", "routine"]
Standard = Literal["dicom", "hl7", "fhir"]
_Uri = Annotated[str, Field(pattern=r"^[A-Za-z][\w+.-]*:\S+$")]
_ONLY_FOR = {
    "identifier_system": "fhir",
    "sending_application": "hl7",
    "sending_facility": "hl7",
    "receiving_application": "hl7",
    "receiving_facility": "hl7",
    "assigning_authority": "hl7",
}


class _Choices(Section):
    name: str = Field(pattern=r"^\w[\w .-]{0,63}$")
    clinics: Texts = ()
    urgencies: Annotated[tuple[UrgencyKey, ...], OneOrMore] = ()
    signed_only: bool = False
    wait_seconds: float = Field(default=30, ge=0, le=1800)
    """For a visit's other photographs, before its first result leaves."""


class Route(_Choices):
    """Which visits a destination gets. That holds for the whole site; how to reach it does not."""

    standard: Standard

    @property
    def channel(self) -> str:
        return f"{self.standard}:{self.name}"

    @property
    def subject(self) -> str:
        """Of its alarms."""
        return f"destination {self.name}"

    def wants(self, report: Report, clinic: str) -> bool:
        return (
            (not self.clinics or clinic in self.clinics)
            and (not self.urgencies or report.assessment.urgency.key in self.urgencies)
            and (report.signed or not self.signed_only)
        )


class Destination(_Choices, Peer):
    hl7: TcpSetting | None = None
    fhir: WebSetting | None = None
    identifier_system: _Uri | dict[str, _Uri] | None = None
    """One for every patient ID, or one for each issuer."""
    sending_application: str = "DRSCREEN"
    sending_facility: str = ""
    receiving_application: str = ""
    receiving_facility: str = ""
    assigning_authority: str = ""
    """For a patient ID that has no issuer."""

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if sum(map(bool, (self.dicom, self.dicomweb, self.hl7, self.fhir))) != 1:
            raise ValueError("a destination needs exactly one of dicom, dicomweb, hl7 and fhir")
        for name, standard in _ONLY_FOR.items():
            if name in self.model_fields_set and standard != self.route.standard:
                raise ValueError(f"{name} is only for a destination with {standard}")
        return self

    @property
    def url(self) -> str | None:
        return self.dicomweb or self.fhir

    @property
    def route(self) -> Route:
        standard: Standard = "hl7" if self.hl7 else "fhir" if self.fhir else "dicom"
        return Route(standard=standard, **self.model_dump(include=set(_Choices.model_fields)))
