"""A site's settings: drscreen.toml in the home folder, overridden by DRSCREEN_ variables."""

import os
import tomllib
from dataclasses import replace
from datetime import time
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from drcore.archives.dates import Order
from drcore.archives.pattern import compile_pattern
from drcore.clinical.advice import DEFAULT_POLICY, Policy
from drcore.clinical.policy import Urgency
from drcore.errors import JobError, explain
from drcore.settings.mail import Clinic, Mail
from drcore.settings.section import Location, Section, Texts

SETTINGS_FILE = "drscreen.toml"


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


class SiteAdvice(Section):
    action: str | None = Field(default=None, min_length=1)
    days: int | None = Field(default=None, ge=0, le=3660)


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
    archives: tuple[Archive, ...] = ()
    mail: Mail = Mail()
    clinics: tuple[Clinic, ...] = ()
    urgency: dict[
        Literal["immediate", "urgent", "referral", "review", "follow_up", "routine"], SiteAdvice
    ] = Field(default_factory=dict)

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
        for fact in ("name", "path"):
            if len({getattr(archive, fact) for archive in self.archives}) < len(self.archives):
                raise ValueError(f"two archives have the same {fact}")
        return self

    @cached_property
    def policy(self) -> Policy:
        policy = dict(DEFAULT_POLICY)
        for key, site in self.urgency.items():
            urgency = Urgency[key.upper()]
            if site.action:
                policy[urgency] = replace(policy[urgency], action=site.action)
            if site.days is not None:
                policy[urgency] = replace(policy[urgency], days=site.days, months=0)
        return policy

    def root_of(self, name: str, location: str) -> Path:
        """Where this machine mounts an archive, which may not be where it was swept."""
        return next((each.path for each in self.archives if each.name == name), Path(location))

    def archives_for(self, chosen: str | None) -> list[Archive]:
        """The archive with this name or folder, or with none chosen, all that are set."""
        if chosen is None:
            if not self.archives:
                raise JobError(f"Name a folder, or list archives in {self.home / SETTINGS_FILE}.")
            return list(self.archives)
        folder = Path(chosen).expanduser().resolve()
        known = [each for each in self.archives if each.name == chosen or each.path == folder]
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
        given = _merged(written, EnvSettingsSource(_Environment)())
        return Settings.model_validate(given | {"home": home}, context={"home": home})
    except (ValidationError, SettingsError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise JobError(f"A setting in {path} or a DRSCREEN_ variable is wrong: {cause}.") from error


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = base | over
    for name in base.keys() & over.keys():
        if isinstance(base[name], dict) and isinstance(over[name], dict):
            merged[name] = _merged(base[name], over[name])
    return merged
