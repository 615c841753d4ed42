"""A session with the SMTP relay."""

import ipaddress
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from drcore.settings.mail import Mail
from scheduler.delivery.channel import ChannelFault

TIMEOUT = 60  # seconds
TIMEOUT_AFTER_TEXT = 600  # RFC 5321, 4.5.3.2.6: giving up sooner sends mail twice


@contextmanager
def session(mail: Mail) -> Iterator[smtplib.SMTP]:
    """Secured and logged in. A failure of the relay, then or later, is a `ChannelFault`."""
    if not mail.host:
        raise ChannelFault("Mail is off. Set DRSCREEN_MAIL__HOST and DRSCREEN_MAIL__SENDER.")
    smtp: smtplib.SMTP | None = None
    try:
        # Without a context of our own, smtplib accepts any certificate.
        trust = ssl.create_default_context(cafile=mail.ca_file)
        tls = tls_for(mail)
        if tls == "implicit":
            smtp = smtplib.SMTP_SSL(
                mail.host, mail.port, _name(mail), timeout=TIMEOUT, context=trust
            )
        else:
            smtp = smtplib.SMTP(mail.host, mail.port, _name(mail), timeout=TIMEOUT)
        if tls == "starttls":
            smtp.starttls(context=trust)
        smtp.ehlo_or_helo_if_needed()
        if mail.username:
            smtp.login(mail.username, _password(mail))
        yield smtp
        # Whatever goes wrong now, the mail has been accepted.
        with suppress(OSError):
            smtp.quit()
    except UnicodeError:
        raise ChannelFault("The mail host, username and password must be plain ASCII.") from None
    except OSError as error:  # smtplib's and ssl's errors are all OSErrors
        raise ChannelFault(
            f"The mail relay {mail.host}:{mail.port} failed: {describe(error)}"
        ) from None
    finally:
        if smtp:
            smtp.close()


def send_text(smtp: smtplib.SMTP, text: bytes) -> tuple[int, bytes]:
    assert smtp.sock
    smtp.sock.settimeout(TIMEOUT_AFTER_TEXT)
    answer = smtp.data(text)
    smtp.sock.settimeout(TIMEOUT)
    return answer


def tls_for(mail: Mail) -> str | None:
    """Only a relay on this machine may go without."""
    if mail.tls or mail.port == 465:
        return mail.tls or "implicit"
    with suppress(ValueError):
        if mail.host == "localhost" or ipaddress.ip_address(mail.host).is_loopback:
            return None
    return "starttls"


def reply(code: int, text: bytes | str) -> str:
    said = text.decode(errors="replace") if isinstance(text, bytes) else text
    return " ".join(f"{code} {said}".replace("\0", "").split())[:300]


def describe(error: OSError) -> str:
    if isinstance(error, smtplib.SMTPResponseException):
        return reply(error.smtp_code, error.smtp_error)
    return str(error) or type(error).__name__


def _name(mail: Mail) -> str:
    """smtplib would otherwise look up this machine's name, which can take many seconds."""
    return (mail.sender or "").partition("@")[2]


def _password(mail: Mail) -> str:
    if not mail.password_file:
        return mail.password.get_secret_value() if mail.password else ""
    try:
        return mail.password_file.read_text("utf-8").rstrip("\r\n")
    except OSError as error:
        raise ChannelFault(f"{mail.password_file} cannot be read: {error.strerror}.") from error
