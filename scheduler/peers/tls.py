"""TLS that checks the other side's certificate, and the words for a connection that failed."""

import ssl

from drcore.settings.peers import Certificates
from scheduler.peers import PeerError


def client_context(certificates: Certificates) -> ssl.SSLContext:
    """Trusts `ca_file`, or without one the system's authorities, and checks the host's name."""
    return _context(certificates, ssl.Purpose.SERVER_AUTH)


def server_context(certificates: Certificates) -> ssl.SSLContext:
    """With a `ca_file`, callers need a certificate too."""
    context = _context(certificates, ssl.Purpose.CLIENT_AUTH)
    if certificates.ca_file:
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def describe(error: BaseException) -> str:
    """From the innermost cause, since an HTTP library's own text quotes the query."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError):
        cause = error.verify_message.rstrip(".")
        return f"its certificate is not trusted ({cause}); a private one needs ca_file"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason or error.strerror}); do both sides use it?"
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    return getattr(error, "strerror", None) or f"the connection broke ({type(error).__name__})"


def _context(certificates: Certificates, purpose: ssl.Purpose) -> ssl.SSLContext:
    reading = f"ca_file {certificates.ca_file}"
    try:
        context = ssl.create_default_context(purpose, cafile=certificates.ca_file)
        if certificates.cert_file:
            reading = f"cert_file {certificates.cert_file} or its key"
            # With no password given, OpenSSL would ask for one at the terminal.
            context.load_cert_chain(certificates.cert_file, certificates.key_file, password="")
    except OSError as error:
        cause = "it is not unencrypted PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise PeerError(f"The {reading} cannot be used: {cause}.") from error
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    return context
