"""Opens a DICOM association, and says why if it cannot."""

import logging
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from pynetdicom import AE, _config, build_context, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from drcore.settings.peers import DicomAddress, Peer
from scheduler.peers import PeerError
from scheduler.peers.tls import client_context, describe

# Both libraries log queries and answers, which are patient data.
for _library in ("pynetdicom", "pydicom"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False

LONGEST_PDU = 2**17  # bytes; the default of 16 KB costs several times the processor time
_QUICK_ACK = getattr(socket, "TCP_QUICKACK", 0)


@contextmanager
def associate(
    peer: Peer, calling_title: str, contexts: Sequence[PresentationContext], **options: Any
) -> Iterator[Association]:
    """The peer has accepted at least one of the contexts. `options` go to `AE.associate`."""
    address = peer.dicom
    assert address
    entity = AE(calling_title)
    entity.acse_timeout = entity.dimse_timeout = entity.connection_timeout = peer.timeout
    entity.network_timeout = None  # the caller may be busy between two requests
    handlers = [(evt.EVT_CONN_OPEN, tune_socket, [peer.timeout]), *options.pop("evt_handlers", [])]
    try:
        association = entity.associate(
            address.host,
            address.port,
            list(contexts),
            ae_title=address.title,
            max_pdu=LONGEST_PDU,
            tls_args=(client_context(peer), address.host) if peer.uses_tls else None,
            evt_handlers=handlers,
            **options,
        )
    except (OSError, UnicodeError) as error:
        raise PeerError(f"{address} cannot be reached: {describe(error)}.") from None
    if not association.is_established:
        raise PeerError(_refusal(peer, address, calling_title, association))
    _keep_answers_for_the_caller(association)
    try:
        yield association
    except BaseException:
        association.abort()  # a release would wait behind the answers that nobody has read
        raise
    association.release()


def echo(peer: Peer, calling_title: str) -> None:
    with associate(peer, calling_title, [build_context(Verification)]) as association:
        if association.send_c_echo().get("Status") != 0:
            raise PeerError(f"{peer.dicom} refused a C-ECHO. It must allow {calling_title}.")


def tune_socket(event: evt.Event, timeout: float) -> None:
    """pynetdicom would wait for ever on half a message, and 40 ms on each small one."""
    assert event.assoc.dul.socket
    if connection := event.assoc.dul.socket.socket:
        connection.settimeout(timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        event.assoc.dul.socket.recv = partial(_receive, connection)  # type: ignore[method-assign]


def _keep_answers_for_the_caller(association: Association) -> None:
    """Between two quick requests, pynetdicom's own thread can take an answer and drop it.

    That loses a study without a word. The thread is the only one that reads without blocking.
    """
    read = association.dimse.get_msg
    association.dimse.get_msg = lambda block=False: read(True) if block else (None, None)  # type: ignore[method-assign]


def _receive(connection: socket.socket, nr_bytes: int) -> bytearray:
    """In place of pynetdicom's, which takes 4 KB at a time."""
    received = bytearray()
    while len(received) < nr_bytes:
        if _QUICK_ACK:  # a peer that writes a message in two parts waits for this between them
            connection.setsockopt(socket.IPPROTO_TCP, _QUICK_ACK, 1)
        if not (part := connection.recv(min(nr_bytes - len(received), LONGEST_PDU))):
            break
        received += part
    return received


def _refusal(peer: Peer, address: DicomAddress, calling: str, association: Association) -> str:
    if association.is_rejected and (answer := association.acceptor.primitive):
        return (
            f"{address} rejected the association: {answer.reason_str}. It must answer to "
            f"{address.title}, and allow the title {calling} from this machine."
        )
    if refused := association.rejected_contexts:
        name = getattr(refused[0].abstract_syntax, "name", "")
        return f"{address} does not offer {name} to {calling}, and must be set to allow it."
    # pynetdicom only logs why a connection failed, so it is tried once more to find out.
    try:
        with socket.create_connection(address[1:], min(peer.timeout, 5)) as connection:
            if peer.uses_tls:
                client_context(peer).wrap_socket(connection, server_hostname=address.host).close()
    except OSError as error:
        return f"{address} cannot be reached: {describe(error)}."
    needs = "a cert_file that it trusts" if peer.uses_tls else "tls = true"
    return f"{address} does not answer in DICOM. Check the port, and whether it needs {needs}."
