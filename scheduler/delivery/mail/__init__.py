"""The mail channel."""

import re
import smtplib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import cast

from drcore.settings.mail import Mail
from drcore.store.database import Database
from drcore.store.messages import MAIL, Delivery, Message, Receipt, Status
from scheduler.delivery.channel import Send
from scheduler.delivery.mail import relay

# The address's fault (RFC 5321, 4.2.3), unless an enhanced code (RFC 3463) blames the mail system,
# the network, the protocol or a policy.
_BAD_ADDRESS = re.compile(r"55[0-3] (?!5\.[3457]\.|.*\brelay)", re.IGNORECASE)
# Whatever is said after the text is about the text, but for faults of the system or the network.
_BAD_TEXT = re.compile(r"5\d\d (?!5\.[345]\.)|552 ")


class MailChannel:
    name, subject = MAIL, "the mail relay"

    def __init__(self, database: Database, settings: Mail) -> None:
        self.database, self.settings = database, settings

    @contextmanager
    def session(self) -> Iterator[Send]:
        with relay.session(self.settings) as smtp:
            yield partial(self._send, smtp)

    def _send(
        self,
        smtp: smtplib.SMTP,
        message: Message,
        deliveries: Sequence[Delivery],
        claim: Callable[[], bool],
    ) -> Receipt | None:
        from scheduler.delivery.mail.compose import (
            compose,  # only a site that mails needs its imports
        )

        sender = self.settings.sender or ""
        text = compose(self.database, message, deliveries, sender).as_bytes()
        code, said = smtp.mail(sender)
        if code != 250:
            raise smtplib.SMTPSenderRefused(code, said, sender)  # the site's fault, not the mail's
        code, said = smtp.rcpt(message.to.recipient)
        if code not in (250, 251):
            return _not_accepted(relay.reply(code, said), _BAD_ADDRESS)
        if not claim():
            return None
        try:
            code, said = relay.send_text(smtp, text)
        except smtplib.SMTPDataError as refusal:
            code, said = refusal.smtp_code, cast(bytes, refusal.smtp_error)
        except OSError as error:
            return Receipt(state=Status.UNKNOWN, reply=relay.describe(error))
        if code // 100 in (4, 5):
            return _not_accepted(relay.reply(code, said), _BAD_TEXT)
        return Receipt(
            state=Status.SENT if code // 100 == 2 else Status.UNKNOWN, reply=relay.reply(code, said)
        )


def _not_accepted(reply: str, for_good: re.Pattern[str]) -> Receipt:
    state = Status.FAILED if for_good.match(f"{reply} ") else Status.WAITING
    return Receipt(state=state, reply=reply, refused=reply.startswith("5"))
