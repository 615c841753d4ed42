"""Keeps the spool within its bounds. A copy stays only until it is screened."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from drcore.archives.spool import copy_name, file_id_of
from drcore.errors import JobError
from drcore.settings import Settings
from drcore.store import pacs
from drcore.store.database import Database
from drcore.store.disk import atomic_file
from drcore.store.pacs import Wanted

PASSING = "passing-"
"""Starts the name of a folder that lasts for one retrieval."""
_LOCK = "lock"  # it also shows a worker that the folder is mounted
_MOST_COPIES = 256  # a new photograph is screened first, but it needs room
_ABANDONED_AFTER = 600  # seconds


class Spool:
    def __init__(self, settings: Settings) -> None:
        self.folder, self._most_bytes = settings.spool_folder, settings.spool_mb * 10**6
        self._sizes: list[int] = []

    def make(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.folder / _LOCK).open("a").close()
        except OSError as error:
            raise JobError(f"The spool {self.folder} cannot be used: {error.strerror}.") from error

    @contextmanager
    def turn(self, database: Database) -> Iterator[None]:
        """One process fetches at a time, so that `run` beside `watch` fetches nothing twice."""
        import fcntl  # not on Windows, where folders still work

        self.make()
        with (self.folder / _LOCK).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._sizes = self.tidy(database)
            yield

    @contextmanager
    def passing(self) -> Iterator[Path]:
        self.make()
        with TemporaryDirectory(prefix=PASSING, dir=self.folder) as folder:
            yield Path(folder)

    def has_room(self) -> bool:
        return len(self._sizes) < _MOST_COPIES and sum(self._sizes) < self._most_bytes

    def holds(self, file: Wanted) -> bool:
        return (self.folder / _name(file)).exists()

    def put(self, file: Wanted, data: bytes) -> None:
        with atomic_file(self.folder / _name(file)) as copy:
            copy.write(data)
        self._sizes.append(len(data))

    def tidy(self, database: Database) -> list[int]:
        """Drops what is screened, erased or out of date. Returns the sizes that workers await."""
        try:
            names = os.listdir(self.folder)
        except OSError:
            return []
        ids = {name: key for name in names if (key := file_id_of(name))}
        with database.read() as connection:
            queued = {each.file_id: each for each in pacs.queued(connection, set(ids.values()))}
        sizes = []
        for name in names:
            path, file = self.folder / name, queued.get(ids.get(name, 0))
            with suppress(FileNotFoundError):  # another process tidies too
                if name in ids and not (file and name.startswith(_name(file))):
                    path.unlink()
                elif file and not file.unfetched:
                    sizes.append(path.stat().st_size)
                elif name.startswith(PASSING) and _is_abandoned(path):
                    shutil.rmtree(path, ignore_errors=True)
        return sizes


def _name(file: Wanted) -> str:
    return copy_name(file.file_id, file.instance, file.version)


def _is_abandoned(path: Path) -> bool:
    return abs(time.time() - path.stat().st_mtime) > _ABANDONED_AFTER
