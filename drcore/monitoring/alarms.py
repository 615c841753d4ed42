"""What someone must look at. No alarm holds patient data."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import Connection

from drcore.monitoring.daily import day_due
from drcore.monitoring.processes import host_of
from drcore.reports.paths import INDEX
from drcore.settings import Settings
from drcore.store import accounts, archives, health, results, site
from drcore.store.columns import now
from drcore.store.health import Cases

_TIME_FOR_A_SWEEP = timedelta(hours=3)
_LONGEST_WAIT = timedelta(hours=24)
_LONGEST_WAIT_FOR_A_WORKER = timedelta(minutes=10)
_LONGEST_WAIT_FOR_A_REPORT = timedelta(minutes=30)
_LONGEST_WAIT_FOR_A_RESULT = timedelta(hours=1)
_RECENT, _USUAL = 100, 2000  # photographs


@dataclass(frozen=True, kw_only=True)
class Alarm:
    name: str
    text: str
    cases: Cases
    """What it is about. It has got worse when there is one that was not there before."""


def alarms(connection: Connection, settings: Settings) -> list[Alarm]:
    """Acknowledged or not."""
    found = [
        *(_about(subject, fault) for subject, fault in site.faults(connection).items()),
        *_sweeping(connection, settings),
        *_screening(connection),
        *(
            Alarm(name=name, text=text.format(f"{len(cases):,}"), cases=cases)
            for name, text, cases in (
                *_visits(connection, settings),
                *_mail(connection),
                *_results(connection),
            )
            if cases
        ),
    ]
    return list({alarm.text: alarm for alarm in found}.values())


def _about(name: str, text: str, *steps: object) -> Alarm:
    """It is worse if its text changes, or if it has steps, when it takes another."""
    return Alarm(name=name.replace(" ", "-"), text=text, cases=frozenset(map(str, steps or [text])))


def _sweeping(connection: Connection, settings: Settings) -> Iterator[Alarm]:
    for archive in archives.all_archives(connection):
        if archive.fault:
            yield _about(f"archive {archive.id}", archive.fault)
        if archive.unread_folders:
            text = f"Some folders in {archive.name} could not be read; {INDEX} names them."
            yield _about(
                f"folders in archive {archive.id}", text, *range(len(archive.unread_folders))
            )
    last = site.last_night(connection, date.today())
    if last and last < (due := day_due(datetime.now() - _TIME_FOR_A_SWEEP, settings.nightly_at)):
        text = f"There was no sweep last night, or since {last}. Is `drscreen watch` running?"
        yield _about("no sweep", text, due)


def _screening(connection: Connection) -> Iterator[Alarm]:
    workers = site.live(connection, "worker")
    for host, fault in ((host_of(each.process_id), each.fault) for each in workers if each.fault):
        yield _about(f"worker on {host}", f"A worker on {host}: {fault}")
    waited = now() - (health.waiting_since(connection) or now())
    if waited > _LONGEST_WAIT_FOR_A_WORKER and all(each.fault for each in workers):
        yield _about(
            "no worker", "Files are waiting, and no worker is screening them.", *_days(waited)
        )
    elif waited > _LONGEST_WAIT:
        text = "Files have waited for more than a day. More workers are needed."
        yield _about("slow screening", text, *_days(waited))
    waited = now() - (health.unreported_since(connection) or now())
    if waited > _LONGEST_WAIT_FOR_A_REPORT:
        text = (
            "Results have waited over half an hour for their reports. Is `drscreen watch` running "
            "in the site's own home folder, and is no other process frozen?"
        )
        yield _about("no reports", text, *_days(waited))
    flags = health.latest_ungradable(connection, _RECENT + _USUAL)
    recent, usual = flags[:_RECENT], flags[_RECENT:]
    if len(usual) >= _RECENT:
        share, before = sum(recent) / len(recent), sum(usual) / len(usual)
        if share > max(2 * before, before + 0.15):
            text = f"Ungradable photographs have jumped from {before:.0%} to {share:.0%}."
            yield _about("ungradable", text, *range(int(10 * share)))


def _days(waited: timedelta) -> range:
    return range(waited.days + 1)


def _visits(connection: Connection, settings: Settings) -> Iterator[tuple[str, str, Cases]]:
    today = date.today()
    yield (
        "overdue",
        "Urgent referrals that are overdue: {}.",
        health.overdue_urgent(connection, today),
    )
    yield (
        "late-referrals",
        "Referrals held because they arrived long after they were taken: {}. "
        "Release or close them; see `drscreen export look-back`.",
        health.late_referrals(connection),
    )
    yield (
        "new-model",
        "Visits that a new model made more urgent: {}. See `drscreen export changes`.",
        health.raised_by_new_model(connection),
    )
    rules = site.stored_rules(connection) or settings.rules
    clinics = {None, *(each.name for each in rules.clinics)}
    yield (
        "lost-accounts",
        "Accounts whose clinic is no longer in the settings, and that see no patients: {}. "
        "See `drscreen user list`, and add them again.",
        frozenset(
            each.name for each in accounts.everyone(connection) if each.clinic not in clinics
        ),
    )
    if settings.mail.host and not rules.fallback_to:
        yield (
            "no-clinic",
            "Visits with no clinic to mail: {}. Add a clinic's rule, or set mail.fallback_to.",
            health.without_address(connection, list(rules.addressed)),
        )
    if settings.mail.host and rules.hold_until_signed:
        text = "Urgent reports held unsigned since yesterday: {}."
        yield "unsigned", text, health.unsigned_urgent(connection, today)


def _mail(connection: Connection) -> Iterator[tuple[str, str, Cases]]:
    stuck = health.messages_waiting_since(connection, now() - _LONGEST_WAIT)
    retried = health.messages_retried_after_refusal(connection)
    for name, text, cases in (
        ("mail-failed", "Mails that the relay refused", health.failed_messages(connection)),
        ("mail-refused", "Mails that the relay is refusing, and that will be tried again", retried),
        (
            "mail-unknown",
            "Urgent mails that may not have arrived",
            health.urgent_messages_in_doubt(connection),
        ),
        ("mail-waiting", "Mails that have waited for more than a day", stuck),
    ):
        yield name, text + ": {}. See `drscreen mail list`.", cases


def _results(connection: Connection) -> Iterator[tuple[str, str, Cases]]:
    listed = ": {}. See `drscreen results list`."
    yield (
        "results-refused",
        "Results that a destination refused" + listed,
        results.refused(connection),
    )
    stuck = results.stuck_since(connection, now() - _LONGEST_WAIT_FOR_A_RESULT)
    yield "results-waiting", "Results that have not arrived after an hour" + listed, stuck
    yield (
        "results-withdrawn",
        "Withdrawn results that a PACS may still show: {}. Look up those that `drscreen results "
        "list` marks to_check, and then run `drscreen results checked`.",
        results.to_check(connection),
    )
    if (rules := site.stored_rules(connection)) and rules.destinations:
        yield (
            "results-unsettled",
            "Referrals that are in no record until a person settles whose they are: {}. "
            "See `drscreen results unsettled`.",
            results.referrals_kept_out(connection),
        )
