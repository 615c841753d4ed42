"""The mail relay, and the clinics that reports go to."""

import re
from datetime import time
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from drcore.settings.section import Location, OneOrMore, Section, Texts


def plain_address(text: str) -> str:
    if not re.fullmatch(r"[\w.!#$%&'*+/^`{|}~-]+@[\w.-]+", text, re.ASCII):
        raise ValueError("give one plain address, such as eyes@hospital.example")
    return text


Address = Annotated[str, AfterValidator(plain_address)]


class Mail(Section):
    host: str = ""
    port: int = Field(default=587, ge=1, le=65535)
    sender: Address | None = None
    fallback_to: Address | None = None
    username: str = ""
    password: SecretStr | None = None
    password_file: Location | None = None
    tls: Literal["starttls", "implicit"] | None = None
    ca_file: Location | None = None
    digest_at: time = time(7)
    hold_until_signed: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.host and not self.sender:
            raise ValueError("a host needs a sender")
        if bool(self.username) != bool(self.password or self.password_file):
            raise ValueError("a username and a password go together")
        return self


class Clinic(Section):
    name: str = Field(min_length=1, max_length=100)
    to: Annotated[tuple[Address, ...], OneOrMore] = ()
    archives: Texts = ()
    folders: Texts = ()
    institutions: Texts = ()
    stations: Texts = ()
    notice_only: bool = False

    @property
    def claims(self) -> tuple[tuple[str, ...], ...]:
        return self.archives, self.folders, self.institutions, self.stations

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        if not any(self.claims):
            raise ValueError("a clinic needs archives, folders, institutions or stations")
        return self
