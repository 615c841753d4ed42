"""The settings that hold for a whole site, and so are kept in its database."""

from dataclasses import replace
from functools import cached_property
from hashlib import sha256

from pydantic import Field

from drcore.clinical.advice import DEFAULT_POLICY, Policy
from drcore.clinical.policy import Urgency
from drcore.settings.destinations import Route, UrgencyKey
from drcore.settings.mail import Address, Clinic
from drcore.settings.section import Section


class SiteAdvice(Section):
    action: str | None = Field(default=None, min_length=1)
    days: int | None = Field(default=None, ge=0, le=3660)


UrgencyRules = dict[UrgencyKey, SiteAdvice]


class Letterhead(Section):
    site_name: str = Field(default="", max_length=100)
    contact: str = Field(default="", max_length=200)


class Rules(Section):
    clinics: tuple[Clinic, ...] = ()
    fallback_to: Address | None = None
    hold_until_signed: bool = False
    urgency: UrgencyRules = Field(default_factory=dict)
    destinations: tuple[Route, ...] = ()
    reports: Letterhead = Letterhead()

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

    @property
    def addressed(self) -> dict[str, Clinic]:
        """The clinics that have an address. The others' mail goes to the fallback."""
        return {clinic.name: clinic for clinic in self.clinics if clinic.to}

    @cached_property
    def routing_version(self) -> str:
        return sha256(repr((self.clinics, self.fallback_to)).encode()).hexdigest()
