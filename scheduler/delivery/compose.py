"""Writes an outbox row as a message. No header holds anything that came from a file."""

from collections.abc import Sequence
from dataclasses import replace
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from secrets import token_hex
from typing import Any

from css_inline import inline
from sqlalchemy import Connection

from drcore.clinical.policy import Urgency
from drcore.errors import JobError
from drcore.reports.render import render
from drcore.store import visits
from drcore.store.columns import Row
from drcore.store.outbox import Kind

_PHOTOGRAPHS_A_MAIL = 12  # keeps the markup under 100 KB


def compose(connection: Connection, mail: Row, items: Sequence[Row], sender: str) -> EmailMessage:
    if not items:
        raise JobError(
            f"Mail {mail.id} is empty: its visits were erased, or changed before it left."
        )
    facts: dict[str, Any] = {"mail": mail}
    pictures: dict[str, bytes] = {}
    if mail.kind == Kind.DIGEST:
        template = "digest"
        ranked = sorted(
            items, key=lambda item: (-item.report.assessment.urgency, item.report.due_on)
        )
        facts["overdue"] = [item.report for item in ranked if item.overdue]
        facts["new"] = [item.report for item in ranked if not item.overdue]
        worst = ranked[0].report.assessment.urgency
        subject = f"Screening digest {mail.reference}: most urgent is {worst.words.lower()}"
        subject += f", {len(facts['overdue'])} overdue" if facts["overdue"] else ""
    else:
        template = "notice" if mail.notice_only else "report"
        report = items[0].report
        shown = replace(report, exhibits=report.exhibits[:_PHOTOGRAPHS_A_MAIL])
        facts |= {"report": report, "shown": shown, "version": items[0].version, "sources": {}}
        if not mail.notice_only:
            facts["sources"] = _sources(visits.pictures(connection, shown), mail.token, pictures)
        subject = _subject(Kind(mail.kind), report.assessment.words, mail.reference)
    message = envelope(sender, mail.recipient, subject, mail.token)
    if mail.urgency >= Urgency.URGENT and mail.kind != Kind.DIGEST:
        message["Importance"] = "high"
    message.set_content(render(f"mail/{template}.txt", **facts))
    message.add_alternative(inline(render(f"mail/{template}.html", **facts)), "html")
    html: Any = message.get_body(["html"])
    for name, data in pictures.items():
        html.add_related(data, "image", "jpeg", cid=f"<{name}>", disposition="inline")
    return message


def envelope(sender: str, recipient: str, subject: str, token: str = "") -> EmailMessage:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"], message["To"], message["Subject"] = sender, recipient, subject
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = f"<{token or token_hex(16)}@{sender.partition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    return message


def _subject(kind: Kind, urgency: str, reference: str) -> str:
    return {
        Kind.REPORT: f"{urgency}: screening report {reference}",
        Kind.CORRECTION: f"Correction, now {urgency.lower()}: screening report {reference}",
        Kind.RETRACTION: f"Correction, withdrawn: screening report {reference}",
    }[kind]


def _sources(
    stored: dict[int, tuple[bytes, bytes]], token: str, pictures: dict[str, bytes]
) -> dict[int, list[str]]:
    """Fills `pictures` by content ID, because mail clients drop pictures in data URIs."""
    from drcore.imaging.evidence import overlay  # OpenCV is slow to import

    sources = {}
    for number, (result_id, (preview, heatmap)) in enumerate(stored.items()):
        pair = {f"p{number}@{token}": preview, f"h{number}@{token}": overlay(preview, heatmap)}
        pictures |= pair
        sources[result_id] = [f"cid:{name}" for name in pair]
    return sources
