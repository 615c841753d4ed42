"""Passes what a C-MOVE brings from the receiver to whoever asked, who may be another process.

A folder in the spool, named for the study, says that its instances are expected.
"""

import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from drcore.errors import JobError
from drcore.store.disk import atomic_file
from scheduler.intake.spool import PASSING


@contextmanager
def awaiting(spool: Path, study: str, keep: Callable[[bytes], object]) -> Iterator[None]:
    folder = spool / f"{_prefix(study)}{secrets.token_hex(4)}"
    try:
        spool.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir()
    except OSError as error:
        raise JobError(f"The spool {spool} cannot be used: {error.strerror}.") from error
    try:
        yield
        for path in folder.glob("*.dcm"):
            keep(path.read_bytes())
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def hand_over(spool: Path, study: str, data: bytes) -> bool:
    """Says whether anyone was waiting for it."""
    waiting = list(spool.glob(f"{_prefix(study)}*"))
    for folder in waiting:
        with atomic_file(folder / f"{secrets.token_hex(8)}.dcm") as file:
            file.write(data)
    return bool(waiting)


def _prefix(study: str) -> str:
    return f"{PASSING}{sha256(study.encode()).hexdigest()[:16]}-"
