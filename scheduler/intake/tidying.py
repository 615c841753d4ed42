"""Deletes the copies that drscreen no longer has a reason to hold."""

from drcore.site.home import Site
from scheduler.intake import received
from scheduler.intake.spool import Spool


def tidy(site: Site) -> None:
    """The database says which, so an erasure that was cut short is finished here."""
    if site.at_home:
        Spool(site.settings).tidy(site.database)
        received.tidy(site)
