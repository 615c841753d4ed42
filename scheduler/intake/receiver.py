"""Takes C-STORE and C-ECHO from the cameras and routers on the site's list."""

import errno
import logging
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from typing import Self, cast

from pynetdicom import AE, AllStoragePresentationContexts, build_context, evt
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from drcore.errors import JobError
from drcore.imaging.dicom import read_dataset, uid_in
from drcore.settings import Settings
from drcore.settings.peers import HostPort
from scheduler.intake import moves, received
from scheduler.peers.dicom import LONGEST_PDU, tune_socket
from scheduler.peers.tls import server_context

_STORED, _NOT_AUTHORISED, _OUT_OF_RESOURCES = 0x0000, 0x0124, 0xA700
# Every class, since some cameras give up a whole visit if its report is refused.
_OFFERED = {Verification, *(each.abstract_syntax for each in AllStoragePresentationContexts)}
_TIMEOUT = 120  # seconds
_MOST_CALLERS = 32

log = logging.getLogger("drscreen")


class PortTaken(JobError):
    """Perhaps by drscreen's own watcher."""


class Listener:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.receiver = settings, settings.receiver
        self.address = HostPort(self.receiver.host, self.receiver.port)
        self._fault = ""
        self._entity = entity = AE(self.receiver.ae_title)
        entity.require_called_aet = True
        entity.require_calling_aet = [*self.receiver.senders, *settings.moves_from]
        entity.maximum_pdu_size, entity.maximum_associations = LONGEST_PDU, _MOST_CALLERS
        entity.network_timeout = _TIMEOUT
        entity.add_supported_context(Verification)

    def __enter__(self) -> Self:
        context = server_context(self.receiver) if self.receiver.cert_file else None
        if context:
            # Otherwise the thread that accepts does the handshake, and one silent caller stops all.
            later = partial(context.wrap_socket, do_handshake_on_connect=False)
            context.wrap_socket = later  # type: ignore[method-assign]
        try:
            self._entity.start_server(
                tuple(self.address),  # type: ignore[arg-type]
                block=False,
                ssl_context=context,
                evt_handlers=[
                    (evt.EVT_CONN_OPEN, tune_socket, [_TIMEOUT]),
                    (evt.EVT_REQUESTED, _take_as_offered),
                    (evt.EVT_REJECTED, _log_rejection),
                    (evt.EVT_C_STORE, self._store),
                ],
            )
        except OSError as error:
            kind = PortTaken if error.errno == errno.EADDRINUSE else JobError
            raise kind(
                f"The receiver cannot listen on {self.address}: {error.strerror}."
            ) from error
        return self

    def __exit__(self, *_: object) -> None:
        for association in self._entity.active_associations:
            if not association.is_established:
                association.dul.kill_dul()  # an abort would raise in its thread
        self._entity.shutdown()

    def check(self) -> None:
        """Raises while photographs are being refused, or would be."""
        if self.receiver.senders:
            received.make(self.settings)
            received.check_room(self.settings)
        if self._fault:
            raise JobError(self._fault)

    def _store(self, event: evt.Event) -> int:
        data, caller = event.encoded_dataset(), event.assoc.requestor.ae_title
        asker = cast(C_STORE, event.request).MoveOriginatorApplicationEntityTitle
        try:
            if asker == self.receiver.ae_title or caller in self.settings.moves_from:
                study = uid_in(data, "StudyInstanceUID")
                if moves.hand_over(self.settings.spool_folder, study, data):
                    return _STORED
            if caller not in self.receiver.senders:
                return _NOT_AUTHORISED
            received.make(self.settings)
            received.store(self.settings, _name_for(data), data)
        except JobError as error:
            self._fault = str(error)
            return _OUT_OF_RESOURCES
        self._fault = ""
        return _STORED


class _Shared:
    """The one listener that a process's C-MOVEs use between them."""

    def __init__(self) -> None:
        self.lock, self.users = threading.Lock(), 0
        self.listener: Listener | None = None

    @contextmanager
    def __call__(self, settings: Settings) -> Iterator[None]:
        """Where `watch` holds the port, it passes on what a C-MOVE brings."""
        with self.lock:
            with suppress(PortTaken):
                self.listener = self.listener or Listener(settings).__enter__()
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if self.listener and not self.users:
                    self.listener.__exit__()
                    self.listener = None


listening_if_free = _Shared()


def _take_as_offered(event: evt.Event) -> None:
    """In the sender's order of syntaxes, which starts with the one that needs no transcoding."""
    syntaxes: dict[str, list[str]] = defaultdict(list)
    for offer in event.assoc.requestor.requested_contexts:
        if (kind := offer.abstract_syntax) and kind in _OFFERED:
            syntaxes[kind] += [each for each in offer.transfer_syntax if each.is_transfer_syntax]
    event.assoc.acceptor.supported_contexts = [
        build_context(kind, list(dict.fromkeys(each))) for kind, each in syntaxes.items() if each
    ]


def _log_rejection(event: evt.Event) -> None:
    caller, answer = event.assoc.requestor, event.assoc.acceptor.primitive
    title = caller.primitive.calling_ae_title if caller.primitive else ""
    reason = answer.reason_str if answer else ""
    log.warning("The receiver turned away %r at %s: %s.", title, caller.address, reason)


def _name_for(data: bytes) -> str:
    """A corrected header replaces its file. Another picture under a reused UID replaces none."""
    try:
        pixels = read_dataset(data, pixels=True).PixelData
    except Exception:  # whatever is wrong with it, screening will say
        pixels = None
    instance = uid_in(data, "SOPInstanceUID").encode()
    return sha256(instance + (pixels or data)).hexdigest()[:32]
