"""The folder that the receiver fills. It is swept like any other, but may hold the only copy."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from drcore.archives.paths import Entry
from drcore.errors import JobError
from drcore.settings import Settings
from drcore.site.home import Site
from drcore.store import archives
from drcore.store.disk import UNFINISHED
from scheduler.intake.sweep import batches
from scheduler.intake.walk import Walk

_ABANDONED_AFTER = 3600  # seconds


def make(settings: Settings) -> None:
    try:
        settings.received.path.mkdir(exist_ok=True)
        _flush(settings.home)
    except OSError as error:
        raise JobError(f"{settings.received.path} cannot be made: {error.strerror}.") from error


def check_room(settings: Settings, size: int = 0) -> None:
    """It stops short of a full disk, on which the database could record nothing more."""
    least = settings.receiver.least_free_mb
    if shutil.disk_usage(settings.received.path).free - size < least * 10**6:
        raise JobError(
            f"Under {least:,} MB is free for {settings.received.path}, so the receiver refuses "
            "photographs. Make room, or set receiver.keep_days."
        )


def store(settings: Settings, name: str, data: bytes) -> None:
    """When this returns, the file survives a power cut."""
    path = settings.received.path / name[:2] / f"{name}.dcm"
    try:
        check_room(settings, len(data))
        path.parent.mkdir(exist_ok=True)
        if not (path.exists() and path.read_bytes() == data):
            _write(path, data)
        _flush(path.parent)
        _flush(path.parent.parent)
    except OSError as error:
        raise JobError(
            f"The receiver cannot write to {settings.received.path}: {error.strerror}."
        ) from error


def tidy(site: Site) -> None:
    """Deletes the files of erased patients, and those that are screened and past their age."""
    settings, root = site.settings, site.settings.received.path
    if not root.is_dir():
        return
    for leftover in root.glob(f"*{UNFINISHED}"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > _ABANDONED_AFTER:
                leftover.unlink()
    days = settings.receiver.keep_days
    before = time.time_ns() - days * 86400 * 10**9 if days else 0
    with site.database.read() as connection:
        known = archives.all_archives(connection)
        ours = next((each.id for each in known if each.location == str(root)), None)
        if not ours or not (days or archives.holds_erased(connection, ours)):
            return
    for entries in batches(Walk(root, settings.received.exclude, settings.home)):
        gone = partial(archives.let_go, archive_id=ours, entries=entries, before_ns=before)
        for entry in site.database.retrying(gone):
            _delete(root, entry)


def _delete(root: Path, entry: Entry) -> None:
    try:
        with suppress(FileNotFoundError):
            if (root / entry.path).stat().st_mtime_ns == entry.mtime_ns:  # or it was sent again
                (root / entry.path).unlink()
    except OSError as error:
        raise JobError(f"A file in {root} cannot be deleted: {error.strerror}.") from error


def _write(path: Path, data: bytes) -> None:
    handle, unfinished = tempfile.mkstemp(UNFINISHED, dir=path.parent.parent)
    try:
        with open(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        os.chmod(
            unfinished, 0o644
        )  # the home folder keeps others out; a worker may be another user
        os.replace(unfinished, path)
    except OSError:
        Path(unfinished).unlink(missing_ok=True)
        raise


def _flush(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
