"""A site's settings: drscreen.toml in the home folder, overridden by DRSCREEN_ variables."""

import os
import tomllib
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from drcore.errors import Problem, explain
from drcore.screening.advice import DEFAULT_POLICY, Policy
from drcore.screening.dates import Order
from drcore.screening.pattern import compile_pattern
from drcore.screening.policy import Urgency

SETTINGS_FILE = "drscreen.toml"


def _from_home(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("home", ""), path.expanduser()).resolve()


Location = Annotated[Path, AfterValidator(_from_home)]
"""A relative path starts at the home folder, so it means the same wherever a command is run."""


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)


class Archive(Section):
    path: Location
    name: str = Field(default_factory=lambda given: str(given.get("path", "")))
    exclude: tuple[str, ...] = ()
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
    model: Location | None = None
    workers: int | None = Field(default=None, ge=1, le=1024)
    file_timeout: float = Field(default=30, gt=0)
    copy_wait: float = Field(default=2, ge=0)
    archives: tuple[Archive, ...] = ()
    urgency: dict[
        Literal["immediate", "urgent", "referral", "review", "follow_up", "routine"], SiteAdvice
    ] = {}

    @model_validator(mode="after")
    def _archives_are_distinct(self) -> Self:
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

    def archives_for(self, chosen: str | None) -> list[Archive]:
        """The archive with this name or folder, or with none chosen, all that are set."""
        if chosen is None:
            if not self.archives:
                raise Problem(f"Name a folder, or list archives in {self.home / SETTINGS_FILE}.")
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
        raise Problem(f"{path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise Problem(f"{path} is not TOML in UTF-8: {error}.") from error
    try:
        given = _merged(written, EnvSettingsSource(_Environment)())
        return Settings.model_validate(given | {"home": home}, context={"home": home})
    except (ValidationError, SettingsError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise Problem(f"A setting in {path} or a DRSCREEN_ variable is wrong: {cause}.") from error


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = base | over
    for name in base.keys() & over.keys():
        if isinstance(base[name], dict) and isinstance(over[name], dict):
            merged[name] = _merged(base[name], over[name])
    return merged
