"""When several files hold one photograph: which of them count, and in which visit."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import PurePosixPath

from drcore.clinical.identity import Identity


@dataclass(frozen=True, kw_only=True)
class Copy:
    file_id: int
    identity: Identity
    present: bool
    """False once the file has vanished or been overwritten."""


def counting(copies: Sequence[Copy]) -> list[Copy]:
    """One copy for each patient who is said to own the photograph, or one copy if none is.

    A file that has gone yields to one that is there: that is a rename, or a corrected ID.
    """
    named = [copy for copy in copies if copy.identity.patient]
    candidates = [copy for copy in named if copy.present] or named or copies
    best: dict[tuple[str, str] | None, Copy] = {}
    for copy in sorted(candidates, key=_preference):
        best.setdefault(copy.identity.patient, copy)
    return list(best.values())


def _preference(copy: Copy) -> tuple[bool, bool, bool, int]:
    identity = copy.identity
    return not copy.present, not identity.day, not identity.eye, copy.file_id


def visit_key(identity: Identity, study: str, archive: int, path: str) -> str | None:
    """One patient and one day. With no trusted day, a study or folder. With no patient, none."""
    if not identity.patient:
        return None
    occasion = str(identity.day or study or (archive, str(PurePosixPath(path).parent)))
    return sha256(repr((identity.patient, occasion)).encode()).hexdigest()
