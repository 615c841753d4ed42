"""Decides who is mailed what. Each visit and its messages change in one transaction."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from functools import partial

from sqlalchemy import Connection

from drcore.clinical.corrections import changes
from drcore.clinical.referral import FINISHED
from drcore.clinical.visit import Visit
from drcore.monitoring.daily import day_due, is_done
from drcore.settings.rules import Rules
from drcore.store import outbox, site, unsent, visits
from drcore.store.columns import now
from drcore.store.database import Database
from drcore.store.messages import MAIL, UNSENT, Addressee, Delivery, Envelope, Kind, Message, Told

_BATCH = 100
_VISITS_A_DIGEST = 50  # Gmail clips a message near 100 KB, so a longer digest comes in parts
_MOST_DIGESTED = 20_000  # in a day, for one clinic; the rest follow on the next


def addresses_of(rules: Rules, clinic_name: str) -> list[Addressee]:
    clinic = rules.addressed.get(clinic_name)
    addresses = clinic.to if clinic else filter(None, [rules.fallback_to])
    name, notice_only = (clinic.name, clinic.notice_only) if clinic else ("", False)
    return [
        Addressee(channel=MAIL, recipient=each, clinic=name, notice_only=notice_only)
        for each in dict.fromkeys(addresses)
    ]


def plan(database: Database, digest_at: time, *, at_once: bool) -> None:
    with database.read() as connection:
        if not site.is_routed(connection):
            return
        rules, outdated = site.rules(connection), outbox.outdated(connection)
    for start in range(0, len(outdated), _BATCH):
        database.retrying(partial(_replan, rules, outdated[start : start + _BATCH]))
    while database.retrying(partial(_announce_due, at_once)):
        pass
    day = date.today() if at_once else day_due(datetime.now(), digest_at)
    for clinic in ("", *rules.addressed):
        if addresses_of(rules, clinic):
            database.retrying(partial(_digest, rules, clinic, day, at_once))


def _replan(rules: Rules, ids: Sequence[int], connection: Connection) -> None:
    """A message leaves only with the latest version, whatever made the new one."""
    found = unsent.with_ids(connection, ids)
    taken_back = [_take_back(connection, each, _addressees(rules, each))[0] for each in found]
    visits.save(connection, [replace(each, deliver_at=now()) for each in taken_back])


def _announce_due(at_once: bool, connection: Connection) -> int:
    rules = site.rules(connection)
    due = unsent.due(connection, _BATCH, at_once=at_once, signed_only=rules.hold_until_signed)
    visits.save(connection, [_announce(connection, each, _addressees(rules, each)) for each in due])
    return len(due)


def _addressees(rules: Rules, visit: Visit) -> dict[str, Addressee]:
    found = [] if visit.report.withdrawn else addresses_of(rules, visit.clinic)
    return {each.recipient: each for each in found}


def _announce(connection: Connection, visit: Visit, addressees: dict[str, Addressee]) -> Visit:
    visit, standing = _take_back(connection, visit, addressees)
    urgency = visit.report.assessment.urgency
    latest = Delivery(visit_id=visit.id, version=visit.version, report=visit.report)
    for recipient in dict.fromkeys([*standing, *addressees]):
        told = standing.get(recipient, [])
        # A digest says less than a report, so it counts only where there has been no report.
        reports = [each for each in told if each[0].kind is not Kind.DIGEST]
        last = (reports or told)[-1] if told else None
        if not (to := addressees.get(recipient)):
            _retract(connection, *told[-1])
            visit = replace(visit, digested=False)
        elif last and changes(last[1].report, visit.report, in_digest=not reports):
            envelope = Envelope(
                to=to, kind=Kind.CORRECTION, reference=visit.reference, urgency=urgency
            )
            outbox.add(connection, replace(envelope, replaces=last[1].version), [latest])
        elif urgency.refers and visit.state not in FINISHED and not reports:
            envelope = Envelope(to=to, kind=Kind.REPORT, reference=visit.reference, urgency=urgency)
            outbox.add(connection, envelope, [latest])
    return replace(visit, deliver_at=None)


def _take_back(
    connection: Connection, visit: Visit, addressees: dict[str, Addressee]
) -> tuple[Visit, dict[str, list[Told]]]:
    """Takes back what has not left and is no longer true. Returns what stands, by recipient."""
    standing: dict[str, list[Told]] = {}
    for message, delivery in outbox.history(connection, visit.id):
        recipient = message.to.recipient
        if message.kind is Kind.RETRACTION:
            true = recipient not in addressees
        else:
            true = addressees.get(recipient) == message.to and delivery.version == visit.version
        if not true and message.state in UNSENT:
            outbox.leave_out(connection, [visit.id], message.id)
            if message.kind is Kind.DIGEST and not delivery.overdue:
                visit = replace(visit, digested=False)
        elif message.kind is Kind.RETRACTION:
            standing.pop(recipient, None)
        else:
            standing.setdefault(recipient, []).append((message, delivery))
    return visit, standing


def _retract(connection: Connection, last: Message, told: Delivery) -> None:
    envelope = Envelope(
        to=replace(last.to, notice_only=True),
        kind=Kind.RETRACTION,
        reference=told.report.reference,
        urgency=told.report.assessment.urgency,
        replaces=told.version,
    )
    outbox.add(connection, envelope, [replace(told, overdue=False)])


def _digest(rules: Rules, clinic: str, day: date, at_once: bool, connection: Connection) -> None:
    last = site.lock_fact(connection, fact := f"digest for {clinic}")
    if is_done(day, date.fromisoformat(last) if last else None):
        return
    others, signed_only = list(rules.addressed), rules.hold_until_signed
    new = unsent.undigested(connection, clinic, others, _MOST_DIGESTED, signed_only=signed_only)
    visits.save(connection, [replace(each, digested=True) for each in new])
    late = {
        each.id: each for each in unsent.overdue_urgent(connection, clinic, others, date.today())
    }
    new.sort(key=lambda each: (-each.report.assessment.urgency, each.report.due_on))
    listed = [
        Delivery(visit_id=key, version=each.version, report=each.report, overdue=key in late)
        for key, each in (late | {each.id: each for each in new}).items()
    ]
    parts = [listed[at : at + _VISITS_A_DIGEST] for at in range(0, len(listed), _VISITS_A_DIGEST)]
    for number, part in enumerate(parts, start=1):
        reference = f"{date.today()}" + f", part {number} of {len(parts)}" * (len(parts) > 1)
        urgency = max(each.report.assessment.urgency for each in part)
        for to in addresses_of(rules, clinic):
            envelope = Envelope(to=to, kind=Kind.DIGEST, reference=reference, urgency=urgency)
            outbox.add(connection, envelope, part)
    # A run that finds nothing leaves the day's digest to a later run.
    if listed or not at_once:
        site.set_fact(connection, fact, str(day))
