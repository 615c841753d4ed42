"""What someone must look at. No alarm holds patient data."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from sqlalchemy import Connection

from drcore.archives.dates import day_due
from drcore.reports.paths import INDEX
from drcore.settings import Settings
from drcore.store import archives, health, outbox, site
from drcore.store.columns import now

_TIME_FOR_A_SWEEP = timedelta(hours=3)
_LONGEST_WAIT = timedelta(hours=24)
_LONGEST_WAIT_FOR_A_WORKER = timedelta(minutes=10)
_RECENT, _USUAL = 100, 2000  # photographs


def alarms(connection: Connection, settings: Settings) -> list[str]:
    found = [
        *site.faults(connection),
        *_sweeping(connection, settings),
        *_screening(connection),
        *(text.format(f"{count:,}") for text, count in _counted(connection, settings) if count),
    ]
    return list(dict.fromkeys(found))


def _sweeping(connection: Connection, settings: Settings) -> Iterator[str]:
    for archive in archives.all_archives(connection):
        if archive.fault:
            yield archive.fault
        if archive.unread_folders:
            yield f"Some folders in {archive.name} could not be read; {INDEX} names them."
    last = site.last_night(connection)
    if last and last < day_due(datetime.now() - _TIME_FOR_A_SWEEP, settings.nightly_at):
        yield f"There was no sweep last night, or since {last}. Is `drscreen watch` running?"


def _screening(connection: Connection) -> Iterator[str]:
    workers = site.live(connection, "worker")
    yield from (
        f"A worker on {each.holder.split(':')[0]}: {each.fault}" for each in workers if each.fault
    )
    waited = now() - (health.waiting_since(connection) or now())
    if waited > _LONGEST_WAIT_FOR_A_WORKER and all(each.fault for each in workers):
        yield "Files are waiting, and no worker is screening them."
    elif waited > _LONGEST_WAIT:
        yield "Files have waited for more than a day. More workers are needed."
    flags = health.latest_ungradable(connection, _RECENT + _USUAL)
    recent, usual = flags[:_RECENT], flags[_RECENT:]
    if len(usual) >= _RECENT:
        share, before = sum(recent) / len(recent), sum(usual) / len(usual)
        if share > max(2 * before, before + 0.15):
            yield f"Ungradable photographs have jumped from {before:.0%} to {share:.0%}."


def _counted(connection: Connection, settings: Settings) -> Iterator[tuple[str, int]]:
    today = date.today()
    yield "Urgent referrals that are overdue: {}.", health.overdue_urgent(connection, today)
    yield (
        "Visits that a new model made more urgent: {}. See `drscreen export changes`.",
        health.raised_by_new_model(connection),
    )
    failed, unknown, stuck = outbox.troubles(connection, now() - _LONGEST_WAIT)
    yield "Mails that the relay refused: {}. See `drscreen mail list`.", failed
    yield "Urgent mails that may not have arrived: {}. See `drscreen mail list`.", unknown
    yield "Mails that have waited for more than a day: {}. See `drscreen mail list`.", stuck
    if settings.mail.host and not settings.mail.fallback_to:
        clinics = [clinic.name for clinic in settings.clinics if clinic.to]
        yield (
            "Visits with no clinic to mail: {}. Add a clinic's rule, or set mail.fallback_to.",
            health.without_address(connection, clinics),
        )
    if settings.mail.host and settings.mail.hold_until_signed:
        yield (
            "Urgent reports held unsigned since yesterday: {}.",
            health.unsigned_urgent(connection, today),
        )
