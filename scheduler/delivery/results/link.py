"""What a channel needs of a standard. Replies are kept as codes: their text may name a patient."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Protocol

from drcore.reports.entry import Entry
from drcore.settings import Settings
from drcore.settings.destinations import Destination
from drcore.store.evidence import Pictures
from drcore.store.messages import Receipt

Files = dict[str, bytes]
"""By file name."""


class Link(Protocol):
    def write(self, entry: Entry, pictures: Mapping[int, Pictures]) -> Files: ...

    def connected(self) -> AbstractContextManager[None]:
        """A `PeerError` here means that nothing has left."""

    def hand_over(self, entry: Entry, files: Files) -> Receipt:
        """Only while connected. A `PeerError` here means that it may have arrived."""

    def check(self) -> str:
        """For `doctor`. It sends no result, and says what the other side must allow."""


def link_to(to: Destination, settings: Settings) -> Link:
    """Their libraries are slow to import, so a site loads only those that it uses."""
    if to.dicom:
        from scheduler.delivery.results.cstore import CStore

        return CStore(to, settings.receiver.ae_title)
    if to.dicomweb:
        from scheduler.delivery.results.stow import Stow

        return Stow(to)
    if to.fhir:
        from scheduler.delivery.results.fhir import Fhir

        return Fhir(to)
    from scheduler.delivery.results.mllp import Mllp

    return Mllp(to)
