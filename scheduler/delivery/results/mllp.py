"""Results for a health record, as HL7 v2 messages over MLLP."""

import re
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from drcore.reports.entry import Entry
from drcore.reports.hl7 import control_id, oru
from drcore.settings.destinations import Destination
from drcore.store.evidence import Pictures
from drcore.store.messages import Receipt, Status
from scheduler.delivery.results.link import Files
from scheduler.peers import PeerError
from scheduler.peers.tls import client_context, describe

_FILE = "message.hl7"
_START, _END = b"\x0b", b"\x1c\r"
_LONGEST_ANSWER = 2**20
# An error is about the message. A rejection may be the receiver's own fault, such as being down.
_STATES = {
    **dict.fromkeys(["AA", "CA"], Status.SENT),
    **dict.fromkeys(["AE", "CE"], Status.FAILED),
    **dict.fromkeys(["AR", "CR"], Status.WAITING),
}


class Mllp:
    def __init__(self, to: Destination) -> None:
        self.to = to
        self._socket: socket.socket | None = None

    def write(self, entry: Entry, pictures: Mapping[int, Pictures]) -> Files:
        return {_FILE: oru(entry, self.to)}

    @contextmanager
    def connected(self) -> Iterator[None]:
        with ExitStack() as self._open:
            self._socket = self._connect()
            yield

    def hand_over(self, entry: Entry, files: Files) -> Receipt:
        """Each message has a connection of its own, since many receivers close after one."""
        connection, self._socket = self._socket or self._connect(), None
        try:
            with connection:
                connection.sendall(_START + files[_FILE] + _END)
                for answer in self._answers(connection):
                    if receipt := _receipt(answer, control_id(entry)):
                        return receipt
            cause = "it closed the connection"
        except OSError as error:
            cause = describe(error)
        raise PeerError(f"{self.to.hl7} gave no acknowledgement: {cause}.")

    def check(self) -> str:
        with self.connected():
            tls = "TLS" if self.to.uses_tls else "no TLS"
        return f"{self.to.hl7} answers, with {tls}, and must acknowledge ORU^R01 of version 2.5.1"

    def _connect(self) -> socket.socket:
        address = self.to.hl7
        assert address
        try:
            made = self._open.enter_context(socket.create_connection(address, self.to.timeout))
            if self.to.uses_tls:
                secured = client_context(self.to).wrap_socket(made, server_hostname=address.host)
                return self._open.enter_context(secured)
        except (OSError, UnicodeError) as error:
            raise PeerError(f"{address} cannot be reached: {describe(error)}.") from None
        return made

    def _answers(self, connection: socket.socket) -> Iterator[str]:
        deadline, received = time.monotonic() + self.to.timeout, b""
        while len(received) < _LONGEST_ANSWER and (more := connection.recv(2**16)):
            *whole, received = (received + more).split(_END[:1])
            yield from (each.decode("latin-1") for each in whole)
            if time.monotonic() > deadline:
                raise TimeoutError


def _receipt(answer: str, sent: str) -> Receipt | None:
    """None if it is about another message. One that could not be read has no ID to repeat."""
    if not (header := re.search(r"MSH(.)(.)", answer)):
        return None
    field, component = header.groups()
    segments = {line[:3]: [*line.split(field), "", "", ""] for line in re.split(r"[\r\n]", answer)}
    _, code, about, *_ = segments.get("MSA", ["", "", ""])
    state = _STATES.get(code)
    if not state or about not in (sent, "") or (state is Status.SENT and not about):
        return None
    reply = code
    if error := segments.get("ERR"):
        reason = error[3].partition(component)[0]
        reply += f", error {reason}" * bool(re.fullmatch(r"\d{1,3}", reason))
        if place := re.match(r"([A-Z]{2}[A-Z1-9])\W\d{0,2}\W(\d{1,2})\b", error[2] or error[1]):
            reply += f", in {place[1]}-{place[2]}"
    return Receipt(state=state, reply=reply, refused=state is not Status.SENT)
