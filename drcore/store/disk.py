"""Writes files whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from drcore.errors import JobError

UNFINISHED = ".partial"


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """The file takes its name only once the block has finished."""
    unfinished = path.with_name(f"{path.name}.{os.getpid()}{UNFINISHED}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with unfinished.open("wb") as file:
                yield file
            unfinished.replace(path)
        except BaseException:
            unfinished.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise JobError(f"{path} cannot be written: {error.strerror}.") from error


def write_text(path: Path, text: str) -> None:
    """A file that already holds the text is left alone, so that backups pass over it."""
    data = text.encode()
    with suppress(OSError):
        if path.read_bytes() == data:
            return
    with atomic_file(path) as file:
        file.write(data)
