"""Results for a PACS, by C-STORE."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO

from pydicom import dcmread, uid
from pynetdicom import build_context

from drcore.reports.dicom.parts import Part
from drcore.reports.entry import Entry
from drcore.settings.destinations import Destination
from drcore.store.evidence import Pictures
from drcore.store.messages import Receipt
from scheduler.delivery.results import storage
from scheduler.delivery.results.link import Files
from scheduler.peers import PeerError
from scheduler.peers.dicom import associate

_SYNTAXES = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]


class CStore:
    def __init__(self, to: Destination, calling_title: str) -> None:
        self.to, self.calling_title = to, calling_title

    def write(self, entry: Entry, pictures: Mapping[int, Pictures]) -> Files:
        return storage.write(entry, pictures)

    @contextmanager
    def connected(self) -> Iterator[None]:
        contexts = [build_context(each.sop_class, list(_SYNTAXES)) for each in Part]
        with associate(self.to, self.calling_title, contexts) as self._association:
            self._accepted = {each.abstract_syntax for each in self._association.accepted_contexts}
            yield

    def hand_over(self, entry: Entry, files: Files) -> Receipt:
        return storage.store(files, self._store)

    def check(self) -> str:
        with self.connected():
            refused = [each for each in Part if each.sop_class not in self._accepted]
        if Part.REPORT in refused and Part.CAPTURE in refused:
            raise PeerError(
                f"{self.to.dicom} must let {self.calling_title} store a Comprehensive SR or a "
                "Secondary Capture."
            )
        classes = ", ".join(each.sop_class.name for each in refused)
        return f"{self.to.dicom} answers {self.calling_title}, and must let it store" + (
            f"; it does not take {classes}" if refused else ""
        )

    def _store(self, part: Part, data: bytes) -> int:
        if part.sop_class not in self._accepted:
            return storage.CLASS_NOT_SUPPORTED
        try:
            status = self._association.send_c_store(dcmread(BytesIO(data))).get("Status")
        except RuntimeError:  # the association has ended
            status = None
        except ValueError:  # a value cannot be encoded
            return storage.PROCESSING_FAILURE
        if status is None:
            raise PeerError(
                f"{self.to.dicom} did not answer a C-STORE. It must let {self.calling_title} store."
            )
        return int(status)
