"""Lists an archive's files, at the cost of one `stat` each."""

import fnmatch
import os
import re
import time
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from drcore.archives.paths import Entry, mtime_of, printable
from drcore.errors import JobError

_STILL_CHANGING = 120  # seconds after its last change that a file may yet be mid-copy


class Listing(NamedTuple):
    modified: int | None
    """None for a folder whose files may still be growing, which leaves its own time alone."""
    subfolders: list[str]
    names: "array[int]"
    """Hashes, to keep a million of them small."""


Listings = dict[str, Listing]


class Walk:
    """Given the listings of an earlier walk, it passes over the folders that have not changed."""

    def __init__(
        self, root: Path, exclude: Sequence[str], home: Path, listings: Listings | None = None
    ) -> None:
        self.root, self.home, self.listings = root, home, listings
        self.unread: list[tuple[str, str]] = []
        self.lost_something = False
        self._followed: list[Path] = []
        patterns = [fnmatch.translate(each.replace("\\", "/").strip("/")) for each in exclude]
        self._excluded = re.compile("|".join(patterns), re.IGNORECASE).match if patterns else None

    def __iter__(self) -> Iterator[Entry]:
        pending = [""]
        while pending:
            folder = pending.pop()
            subfolders: list[str] = []
            try:
                yield from self._files_in(folder, subfolders)
            except OSError as error:
                if not folder:
                    raise unreachable(self.root, error) from error
                self.unread.append((printable(folder), error.strerror or "it cannot be listed"))
            pending += sorted(subfolders, reverse=True)

    def _files_in(self, folder: str, subfolders: list[str]) -> Iterator[Entry]:
        location = os.path.join(self.root, folder)
        modified = os.stat(location).st_mtime_ns
        before = self.listings.get(folder) if self.listings else None
        if before and before.modified == modified:
            subfolders += before.subfolders
            return
        latest, names, inner = modified / 1e9, array("q"), []
        with os.scandir(location) as entries:
            for entry in entries:
                path = folder + entry.name
                if self._excluded and (self._excluded(path) or self._excluded(entry.name)):
                    continue
                if self.listings is not None:
                    names.append(hash(entry.name))
                try:
                    if entry.is_dir():
                        inner.append(entry)
                        continue
                    facts = entry.stat()
                except OSError:
                    yield Entry(path, 0, 0)  # screening finds the reason, and has it tried again
                else:
                    latest = max(latest, facts.st_ctime)
                    yield Entry(path, facts.st_size, mtime_of(facts))
        # In order of name, so that the same one of two links is followed each time.
        inner.sort(key=lambda entry: entry.name)
        subfolders += [f"{folder}{entry.name}/" for entry in inner if self._enters(entry)]
        if self.listings is not None:
            self.lost_something |= bool(before and set(before.names).difference(names))
            quiet = time.time() - latest > _STILL_CHANGING
            self.listings[folder] = Listing(modified if quiet else None, subfolders, names)

    def _enters(self, entry: os.DirEntry[str]) -> bool:
        """Not the home folder, nor one that the walk covers by another path."""
        linked = entry.is_symlink()
        if not (linked or self._followed or entry.name == self.home.name):
            return True
        target = Path(os.path.realpath(entry))
        if not linked:
            return target != self.home and target not in self._followed
        covered = any(
            target.is_relative_to(each) for each in (self.root, self.home, *self._followed)
        )
        if covered or self.root.is_relative_to(target):
            return False
        self._followed.append(target)
        return True


def check_root(root: Path, home: Path) -> None:
    if root == home:
        raise JobError(
            f"{root} is the home folder, which is written to. Set DRSCREEN_HOME elsewhere."
        )
    try:
        os.scandir(root).close()
    except OSError as error:
        raise unreachable(root, error) from error


def unreachable(root: Path, error: OSError) -> JobError:
    if isinstance(error, NotADirectoryError):
        return JobError(f"{root} is not a folder; `drscreen grade` takes single files.")
    if isinstance(error, FileNotFoundError):
        return JobError(
            f"The folder {root} does not exist: check the path, and that it is mounted."
        )
    return JobError(f"The folder {root} cannot be read: {error.strerror}.")
