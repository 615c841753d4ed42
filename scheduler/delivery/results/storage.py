"""What C-STORE and STOW-RS share: an entry's objects, and what their statuses add up to."""

from collections.abc import Callable, Mapping

from drcore.reports.dicom import as_file, objects
from drcore.reports.dicom.parts import RESULT, Part
from drcore.reports.entry import Entry
from drcore.store.evidence import Pictures
from drcore.store.messages import Receipt, Status
from scheduler.delivery.results.link import Files

CLASS_NOT_SUPPORTED = 0x0122
PROCESSING_FAILURE = 0x0110
_DUPLICATE = 0x0111


def write(entry: Entry, pictures: Mapping[int, Pictures]) -> Files:
    return {part.file_name: as_file(made) for part, made in objects(entry, pictures).items()}


def store(files: Files, store_one: Callable[[Part, bytes], int]) -> Receipt:
    """A kind of object that the PACS does not take is left out, and the others still go."""
    stored: list[Part] = []
    for part in (each for each in Part if each.file_name in files):
        status = store_one(part, files[part.file_name])
        if status in (0, _DUPLICATE) or status >> 12 == 0xB:  # Bxxx: stored, with a warning
            stored.append(part)
        elif status != CLASS_NOT_SUPPORTED:
            # A7xx is "out of resources" (PS3.4, B.2.3), which passes.
            none_arrived = Status.WAITING if status >> 8 == 0xA7 else Status.FAILED
            reply = f"The {part.words} was refused with status {status:04X}."
            return Receipt(
                state=Status.UNKNOWN if stored else none_arrived, reply=reply, refused=True
            )
    refused = [each for each in Part if each.file_name in files and each not in stored]
    reply = f"Stored: {names(stored)}." * bool(stored)
    reply += f" Not accepted: {names(refused)}." * bool(refused)
    if not stored:
        return Receipt(state=Status.FAILED, reply=reply.strip(), refused=True)
    left_out = tuple(each.words for each in RESULT if each not in stored)
    return Receipt(state=Status.SENT, reply=reply, left_out=left_out)


def names(parts: list[Part]) -> str:
    return ", ".join(each.words for each in parts)
