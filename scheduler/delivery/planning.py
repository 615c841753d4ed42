"""Decides who is told what. Each decision and its outbox rows are one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection

from drcore.archives.dates import day_due
from drcore.clinical.referral import FINISHED
from drcore.clinical.report import Report
from drcore.settings import Settings
from drcore.store import outbox, site, visits
from drcore.store import unsent as news
from drcore.store.columns import Row, now
from drcore.store.database import Database
from drcore.store.outbox import Delivery, Kind

_BATCH = 100
_VISITS_A_DIGEST = 50  # Gmail clips a message near 100 KB, so a longer digest comes in parts


@dataclass(frozen=True, kw_only=True)
class Inbox:
    clinic: str
    """Empty for the fallback address."""
    addresses: tuple[str, ...]
    notice_only: bool = False


def inboxes(settings: Settings) -> dict[str, Inbox]:
    fallback = settings.mail.fallback_to
    return {"": Inbox(clinic="", addresses=(fallback,) if fallback else ())} | {
        each.name: Inbox(
            clinic=each.name, addresses=tuple(dict.fromkeys(each.to)), notice_only=each.notice_only
        )
        for each in settings.clinics
        if each.to
    }


def plan(database: Database, settings: Settings, *, at_once: bool) -> None:
    known, signed_only = inboxes(settings), settings.mail.hold_until_signed
    while True:
        with database.alone() as connection:
            rows = news.due(connection, None if at_once else now(), _BATCH, signed_only=signed_only)
            for row in rows:
                _announce(connection, row, known.get(row.clinic, known[""]))
        if not rows:
            break
    day = date.today() if at_once else day_due(datetime.now(), settings.mail.digest_at)
    for inbox in known.values():
        with database.alone() as connection:
            last = f"digest for {inbox.clinic}"
            if inbox.addresses and site.fact(connection, last) < str(day):
                whose = news.of_clinic(inbox.clinic, [name for name in known if name])
                # A run that finds nothing leaves the day's digest to a later run.
                if _digest(connection, inbox, whose, signed_only) or not at_once:
                    site.set_fact(connection, last, str(day))


def _announce(connection: Connection, row: Row, inbox: Inbox) -> None:
    report: Report = row.report
    addresses = () if report.withdrawn else inbox.addresses
    owed = report.assessment.urgency.refers and row.state not in FINISHED
    heard, digested = _heard(connection, row, addresses)
    for address in dict.fromkeys([*heard, *addresses]):
        mails = heard.get(address, [])
        about = _about(inbox)
        if address not in addresses:
            last = mails[-1]
            about = {"clinic": last.clinic, "notice_only": True, "replaces": last.version}
            _add(connection, Kind.RETRACTION, address, row, last.version, last.urgency, about)
            digested = False
        elif mails and not _same_news(mails[-1].report, report):
            about["replaces"] = mails[-1].version
            _add(connection, Kind.CORRECTION, address, row, row.version, row.urgency, about)
        elif owed and all(mail.kind == Kind.DIGEST for mail in mails):  # a digest is no report
            _add(connection, Kind.REPORT, address, row, row.version, row.urgency, about)
    visits.change(connection, row.id, mail_due_at=None, digested=digested)


def _heard(
    connection: Connection, row: Row, addresses: Sequence[str]
) -> tuple[dict[str, list[Row]], bool]:
    """The mails that stand for each recipient, and whether the visit is still in a digest.

    Mail that has not left and is no longer true is taken back.
    """
    heard: dict[str, list[Row]] = {}
    digested = row.digested
    for mail in outbox.told(connection, row.id):
        if mail.kind == Kind.RETRACTION:
            true = mail.recipient not in addresses
        else:
            true = mail.recipient in addresses and _same_news(mail.report, row.report)
        if not true and mail.state in (Delivery.WAITING, Delivery.FAILED):
            outbox.leave_out(connection, [row.id], mail.id)
            digested &= mail.kind != Kind.DIGEST
        elif mail.kind == Kind.RETRACTION:
            heard.pop(mail.recipient, None)
        else:
            heard.setdefault(mail.recipient, []).append(mail)
    return heard, digested


def _same_news(told: Report, report: Report) -> bool:
    return (told.assessment.urgency, told.identity.patient) == (
        report.assessment.urgency,
        report.identity.patient,
    )


def _add(
    connection: Connection,
    kind: Kind,
    address: str,
    row: Row,
    version: int,
    urgency: int,
    about: dict[str, Any],
) -> None:
    item = {"visit_id": row.id, "version": version, "overdue": False}
    outbox.add(
        connection,
        [item],
        kind=kind,
        recipient=address,
        reference=row.reference,
        urgency=urgency,
        **about,
    )


def _digest(connection: Connection, inbox: Inbox, whose: Any, signed_only: bool) -> bool:
    new = news.undigested(connection, whose, signed_only=signed_only)
    for row in new:
        visits.change(connection, row.id, digested=True)
    late = news.overdue_urgent(connection, whose, date.today())
    rows = list(dict.fromkeys([*late, *new]))
    for start in range(0, len(rows), _VISITS_A_DIGEST):
        part = rows[start : start + _VISITS_A_DIGEST]
        items = [
            {"visit_id": row.id, "version": row.version, "overdue": start + at < len(late)}
            for at, row in enumerate(part)
        ]
        reference = str(date.today())
        if len(rows) > _VISITS_A_DIGEST:
            reference += (
                f", part {start // _VISITS_A_DIGEST + 1} of {-(-len(rows) // _VISITS_A_DIGEST)}"
            )
        about = _about(inbox) | {
            "reference": reference,
            "urgency": max(row.urgency for row in part),
        }
        for address in inbox.addresses:
            outbox.add(connection, items, kind=Kind.DIGEST, recipient=address, **about)
    return bool(rows)


def _about(inbox: Inbox) -> dict[str, Any]:
    return {"clinic": inbox.clinic, "notice_only": inbox.notice_only}
