"""Writes a message as a mail. No header holds anything that came from a file."""

from collections.abc import Mapping, Sequence
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from secrets import token_hex
from typing import Any

from css_inline import inline

from drcore.clinical.corrections import changes
from drcore.clinical.policy import Urgency
from drcore.errors import JobError
from drcore.reports.render import render
from drcore.store import evidence, outbox, site
from drcore.store.database import Database
from drcore.store.evidence import Pictures
from drcore.store.messages import Delivery, Kind, Message


def compose(
    database: Database, mail: Message, deliveries: Sequence[Delivery], sender: str
) -> EmailMessage:
    if not deliveries:
        raise JobError(
            f"Mail {mail.id} is empty: its visits were erased, or changed before it left."
        )
    facts: dict[str, Any] = {"mail": mail}
    attached: dict[str, bytes] = {}
    if mail.kind is Kind.DIGEST:
        template = "digest"
        ranked = sorted(
            deliveries, key=lambda it: (-it.report.assessment.urgency, it.report.due_on)
        )
        facts["overdue"] = [each.report for each in ranked if each.overdue]
        facts["new"] = [each.report for each in ranked if not each.overdue]
        worst = ranked[0].report.assessment.urgency
        subject = f"Screening digest {mail.reference}: most urgent is {worst.words.lower()}"
        subject += f", {len(facts['overdue'])} overdue" if facts["overdue"] else ""
    else:
        template = "notice" if mail.to.notice_only else "report"
        [only] = deliveries
        report = only.report
        with database.read() as connection:
            pictures = evidence.pictures(connection, () if mail.to.notice_only else report.pictured)
            facts["letterhead"] = site.letterhead(connection)
            told = outbox.replaced(connection, only.visit_id, mail.replaces or only.version)
        facts |= {"report": report, "version": only.version, "changes": changes(told, report)}
        facts["sources"] = _sources(pictures, mail.token, attached)
        subject = _subject(mail.kind, report.assessment.words, mail.reference)
    message = envelope(sender, mail.to.recipient, subject, mail.token)
    if mail.urgency >= Urgency.URGENT and mail.kind is not Kind.DIGEST:
        message["Importance"] = "high"
    message.set_content(render(f"mail/{template}.txt", **facts))
    message.add_alternative(inline(render(f"mail/{template}.html", **facts)), "html")
    html: Any = message.get_body(["html"])
    for name, data in attached.items():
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
    stored: Mapping[int, Pictures], token: str, attached: dict[str, bytes]
) -> dict[int, list[str]]:
    """Fills `attached` by content ID, because mail clients drop pictures in data URIs."""
    from drcore.imaging.evidence import exhibits  # OpenCV is slow to import

    sources = {}
    for number, (result_id, each) in enumerate(stored.items()):
        pictures = zip("pho", exhibits(each.preview, each.heatmap, each.lesions), strict=False)
        named = {f"{letter}{number}@{token}": data for letter, data in pictures}
        attached |= named
        sources[result_id] = [f"cid:{name}" for name in named]
    return sources
