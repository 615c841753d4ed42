"""Sends what is in the outbox. SMTP cannot send exactly once, so doubt is recorded as doubt."""

import smtplib
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import cast

from drcore.errors import JobError
from drcore.monitoring.processes import is_orphan, this_process
from drcore.settings import Settings
from drcore.store import audit, outbox, site
from drcore.store.columns import Row, now
from drcore.store.database import Database
from drcore.store.outbox import Delivery, Kind
from scheduler.delivery import relay
from scheduler.delivery.planning import inboxes

_RELAY = "the mail relay"
_LONGEST_BACK_OFF = timedelta(hours=1)
_ABANDONED = timedelta(seconds=5 * relay.TIMEOUT)
_MAILS_A_SESSION = 50  # relays limit this


def deliver(
    database: Database,
    settings: Settings,
    *,
    at_once: bool,
    stopping: Callable[[], bool] = lambda: False,
) -> None:
    """A relay that fails is an alarm, and its mails wait."""
    _note_interrupted(database)
    with database.read() as connection:
        pending = list(reversed(outbox.waiting(connection, None if at_once else now())))
        if not pending and (outbox.waiting(connection, None) or not site.fault(connection, _RELAY)):
            return
    fault = ""
    try:
        while pending and not stopping():
            with relay.session(settings.mail) as smtp:
                for _ in range(min(len(pending), _MAILS_A_SESSION)):
                    usable = _send(database, settings, smtp, pending[-1])
                    pending.pop()
                    if stopping() or not usable:
                        break
    except relay.RelayFault as error:
        fault = str(error)
        _put_off(database, pending, fault)
    with database.write() as connection:
        site.set_fault(connection, _RELAY, fault)


def resend(database: Database, settings: Settings, mail_id: int, actor: str) -> None:
    with database.alone() as connection:
        mail = outbox.get(connection, mail_id)
        inbox = inboxes(settings).get(mail.clinic)
        if mail.kind != Kind.RETRACTION and not (inbox and mail.recipient in inbox.addresses):
            raise JobError(f"{mail.recipient} is no longer that clinic's address.")
        if outbox.is_outdated(connection, mail):
            raise JobError(f"Mail {mail_id} has been corrected or erased since. Resend the latest.")
        starts = (Delivery.FAILED, Delivery.UNKNOWN, Delivery.SENT, Delivery.DISMISSED)
        if not outbox.move(connection, mail_id, starts, state=Delivery.WAITING, next_at=now()):
            raise JobError(f"Mail {mail_id} is {mail.state}.")
        audit.record(connection, actor, "resent", mail.reference, f"mail {mail_id}")


def dismiss(database: Database, mail_id: int, actor: str) -> None:
    with database.alone() as connection:
        mail = outbox.get(connection, mail_id)
        starts = (Delivery.FAILED, Delivery.UNKNOWN, Delivery.WAITING)
        if not outbox.move(connection, mail_id, starts, state=Delivery.DISMISSED):
            raise JobError(f"Mail {mail_id} is {mail.state}.")
        audit.record(connection, actor, "dismissed a mail", mail.reference, f"mail {mail_id}")


def _send(database: Database, settings: Settings, smtp: smtplib.SMTP, mail_id: int) -> bool:
    """Says whether the session can still be used."""
    from scheduler.delivery.compose import compose  # only a site that mails needs its imports

    sender = settings.mail.sender or ""
    with database.read() as connection:
        mail = outbox.get(connection, mail_id)
        if mail.state != Delivery.WAITING:
            return True
        if not (contents := outbox.contents(connection, mail_id)):
            return True  # cancelled this very moment
        message = compose(connection, mail, contents, sender).as_bytes()
    code, text = smtp.mail(sender)
    if code != 250:
        # The fault is the site's, not the mail's.
        raise smtplib.SMTPSenderRefused(code, text, sender)
    code, text = smtp.rcpt(mail.recipient)
    state = Delivery.WAITING
    if code in (250, 251):
        with database.alone() as connection:
            sending = {"state": Delivery.SENDING, "holder": this_process(), "tried_at": now()}
            unchanged = outbox.contents(connection, mail_id) == contents
            if not (unchanged and outbox.move(connection, mail_id, [state], **sending)):
                return False  # a visit has been taken out of it, or another sender has it
        state = Delivery.SENDING
        try:
            code, text = smtp.data(message)
        except smtplib.SMTPDataError as refusal:
            code, text = refusal.smtp_code, cast(bytes, refusal.smtp_error)
        except OSError as error:
            _record(database, mail, state, Delivery.UNKNOWN, relay.describe(error))
            return False
    outcomes = {2: Delivery.SENT, 4: Delivery.WAITING, 5: Delivery.FAILED}
    garbled = Delivery.UNKNOWN if state is Delivery.SENDING else Delivery.WAITING
    _record(database, mail, state, outcomes.get(code // 100, garbled), relay.reply(code, text))
    return code == 250


def _record(database: Database, mail: Row, before: Delivery, after: Delivery, reply: str) -> None:
    wait = min(timedelta(minutes=2 ** min(mail.attempts, 10)), _LONGEST_BACK_OFF)
    facts = {
        "reply": reply,
        "attempts": mail.attempts + 1,
        "tried_at": now(),
        "next_at": now() + wait,
    }
    with database.write() as connection:
        moved = outbox.move(connection, mail.id, [before], state=after, **facts)
        if moved and after in (Delivery.SENT, Delivery.UNKNOWN):
            action = "sent" if after is Delivery.SENT else "may have sent"
            for item in outbox.contents(connection, mail.id):
                detail = f"{mail.kind}, version {item.version}, to {mail.recipient}"
                audit.record(connection, "drscreen", action, item.report.reference, detail)


def _put_off(database: Database, ids: Sequence[int], reply: str) -> None:
    with database.read() as connection:
        mails = [outbox.get(connection, each) for each in ids]
    for mail in mails:
        _record(database, mail, Delivery.WAITING, Delivery.WAITING, reply)


def _note_interrupted(database: Database) -> None:
    with database.read() as connection:
        mails = outbox.in_state(connection, Delivery.SENDING)
    for mail in mails:
        if is_orphan(mail.holder) or now() - mail.tried_at > _ABANDONED:
            _record(
                database, mail, Delivery.SENDING, Delivery.UNKNOWN, "the sender stopped mid-send"
            )
