"""A site's settings: drscreen.toml in the home folder, overridden by DRSCREEN_ variables."""

import os
import tomllib
from datetime import time
from pathlib import Path
from typing import Any, Self

from pydantic import (
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    InitSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from drcore.archives.paths import is_pacs
from drcore.errors import JobError, explain
from drcore.settings.archives import RECEIVED, AnyArchive, PacsArchive, Receiver
from drcore.settings.archives import Archive as Archive
from drcore.settings.destinations import Destination
from drcore.settings.mail import Clinic, Mail
from drcore.settings.rules import Letterhead, Rules, UrgencyRules
from drcore.settings.section import Location, Section

SETTINGS_FILE = "drscreen.toml"


class Settings(Section):
    home: Path
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    model: Location | None = None
    workers: int | None = Field(default=None, ge=1, le=1024)
    file_timeout: float = Field(default=30, gt=0)
    copy_wait: float = Field(default=2, ge=0)
    poll_seconds: float = Field(default=5, gt=0)
    nightly_at: time = time(2)
    behind_https: bool = False
    archives: tuple[AnyArchive, ...] = ()
    spool: Location | None = None
    spool_mb: int = Field(default=1000, ge=1)
    receiver: Receiver = Receiver()
    mail: Mail = Mail()
    clinics: tuple[Clinic, ...] = ()
    destinations: tuple[Destination, ...] = ()
    reports: Letterhead = Letterhead()
    urgency: UrgencyRules = Field(default_factory=dict)

    @field_validator("broker_url")
    @classmethod
    def _is_redis(cls, url: SecretStr) -> SecretStr:
        if not url.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("it must start with redis:// or rediss://")
        return url

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        if len({clinic.name for clinic in self.clinics}) < len(self.clinics):
            raise ValueError("two clinics have the same name")
        archives = self.all_archives
        for fact, word in (("name", "name"), ("location", "path or address")):
            if len({getattr(archive, fact) for archive in archives}) < len(archives):
                raise ValueError(f"two archives have the same {word}")
        if self.moves_from and not self.receiver.listens:
            raise ValueError('retrieve = "move" needs a [receiver] with a port for the PACS')
        if self.receiver.listens and not (self.receiver.senders or self.moves_from):
            raise ValueError("the receiver needs senders: the AE titles that may send to it")
        return self

    @model_validator(mode="after")
    def _destinations_are_known(self) -> Self:
        if len({each.name for each in self.destinations}) < len(self.destinations):
            raise ValueError("two destinations have the same name")
        named = {clinic for each in self.destinations for clinic in each.clinics}
        if unknown := named - {clinic.name for clinic in self.clinics}:
            raise ValueError(f"a destination names {min(unknown)}, which is not among the clinics")
        return self

    @property
    def all_archives(self) -> list[AnyArchive]:
        """With the folder that the receiver fills."""
        return [*self.archives, *([self.received] if self.receiver.senders else [])]

    @property
    def received(self) -> Archive:
        folder, issuer = self.home / RECEIVED, self.receiver.issuer
        return Archive(name=RECEIVED, path=folder, exclude=("*.partial",), issuer=issuer)

    @property
    def moves_from(self) -> set[str]:
        """The AE titles of the archives that answer a C-MOVE by calling the receiver."""
        pacs = (each for each in self.archives if isinstance(each, PacsArchive))
        return {each.dicom.title for each in pacs if each.dicom and each.retrieve == "move"}

    @property
    def spool_folder(self) -> Path:
        return self.spool or self.home / "spool"

    @property
    def rules(self) -> Rules:
        """As these settings have them. What holds for the site is in the database."""
        return Rules(
            clinics=self.clinics,
            fallback_to=self.mail.fallback_to,
            hold_until_signed=self.mail.hold_until_signed,
            urgency=self.urgency,
            destinations=tuple(each.route for each in self.destinations),
            reports=self.reports,
        )

    def root_of(self, name: str, location: str) -> Path:
        """Where this machine mounts an archive, which may not be where it was swept."""
        if is_pacs(location):
            return self.spool_folder
        folders = (each for each in self.all_archives if isinstance(each, Archive))
        return next((each.path for each in folders if each.name == name), Path(location))

    def archives_for(self, chosen: str | None) -> list[AnyArchive]:
        """The archive with this name or folder, or with none chosen, all that are set."""
        if chosen is None:
            if not self.all_archives:
                raise JobError(f"Name a folder, or list archives in {self.home / SETTINGS_FILE}.")
            return self.all_archives
        folder = Path(chosen).expanduser().resolve()
        known = [
            each
            for each in self.all_archives
            if each.name == chosen or each.location == str(folder)
        ]
        return known[:1] or [Archive(path=folder)]


class _Environment(BaseSettings, Settings):
    """Tells pydantic-settings which variables there are."""

    model_config = SettingsConfigDict(
        env_prefix="DRSCREEN_", env_nested_delimiter="__", env_ignore_empty=True
    )


def load_settings() -> Settings:
    home = Path(os.environ.get("DRSCREEN_HOME") or "drscreen-data").expanduser().resolve()
    path = home / SETTINGS_FILE
    try:
        written = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except OSError as error:
        raise JobError(f"{path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise JobError(f"{path} is not TOML in UTF-8: {error}.") from error
    if isinstance(written.get("mail"), dict) and "password" in written["mail"]:
        raise JobError(
            f"Keep the password out of {path}: use DRSCREEN_MAIL__PASSWORD or password_file."
        )
    try:
        return Settings.model_validate(
            _overridden(written) | {"home": home}, context={"home": home}
        )
    except (ValidationError, SettingsError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise JobError(f"A setting in {path} or a DRSCREEN_ variable is wrong: {cause}.") from error


def _overridden(written: dict[str, Any]) -> dict[str, Any]:
    """With the variables merged over them, section by section."""

    class Merged(BaseSettings, extra="allow"):
        @classmethod
        def settings_customise_sources(cls, *_: Any, **__: Any) -> tuple[Any, ...]:
            return EnvSettingsSource(_Environment), InitSettingsSource(cls, written)

    return Merged().model_dump()
