"""Applies the home folder's settings to the database, where every process reads them."""

from sqlalchemy import Connection

from drcore.clinical.referral import SYSTEM
from drcore.settings import Settings
from drcore.settings.rules import Rules
from drcore.store import accounts, audit, locks, site, visits
from drcore.store.database import Database
from drcore.visits.routing import reroute

_UNLISTED = (
    "The settings list no clinics, so the site's clinics stay as they were. "
    "List them, or to remove them all, set `clinics = []`."
)
_NO_DESTINATIONS = (
    "The settings list no destinations, so the site's results wait. "
    "List them, or to remove them all, set `destinations = []`."
)


def apply_settings(database: Database, settings: Settings) -> None:
    with database.write() as connection:
        locks.take(connection, ["rules"])
        stored = site.stored_rules(connection)
        has_clinics = bool(stored.clinics) if stored else visits.any_has_clinic(connection)
        unlisted = has_clinics and "clinics" not in settings.model_fields_set
        site.set_fault(connection, "clinics", _UNLISTED if unlisted else "")
        if unlisted and not stored:
            return
        wanted = _wanted(settings, stored) if stored else settings.rules
        unreachable = wanted.destinations and not settings.destinations
        site.set_fault(connection, "destinations", _NO_DESTINATIONS if unreachable else "")
        if wanted != stored:
            site.set_rules(connection, wanted)
            before = stored or Rules()
            for gone in set(before.destinations) - set(wanted.destinations):
                site.set_fault(connection, gone.subject, "")
            _follow_renamed_clinics(connection, before, wanted)
            if changed := [
                name
                for name in Rules.model_fields
                if getattr(wanted, name) != getattr(before, name)
            ]:
                audit.record(connection, SYSTEM, "applied settings", detail=", ".join(changed))
    reroute(database)


def _follow_renamed_clinics(connection: Connection, before: Rules, after: Rules) -> None:
    """Only where the rules are the same, since a guess would show one clinic another's patients."""
    old_names, new_names = ({each.name for each in rules.clinics} for rules in (before, after))
    for old in (each for each in before.clinics if each.name not in new_names):
        same = [
            each.name
            for each in after.clinics
            if each.name not in old_names and each.claims == old.claims
        ]
        if len(same) == 1 and accounts.move_clinic(connection, old.name, same[0]):
            audit.record(connection, SYSTEM, "moved accounts", detail=f"{old.name} to {same[0]}")


def _wanted(settings: Settings, stored: Rules) -> Rules:
    """A shell may lack the service's variables, and its silence must not reroute the site."""
    unsaid = {"clinics", "destinations"} - settings.model_fields_set
    if not settings.mail.host:
        unsaid |= {"fallback_to", "hold_until_signed"} - settings.mail.model_fields_set
    return settings.rules.model_copy(update={name: getattr(stored, name) for name in unsaid})
