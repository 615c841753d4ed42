"""Lists an archive's files, at the cost of one `stat` each."""

import fnmatch
import os
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from drcore.errors import Problem
from drcore.paths import Entry, printable

_STILL_CHANGING = 120  # seconds after its last change that a file may yet be mid-copy

Listings = dict[str, tuple[int, list[str]]]
"""For each quiet folder, its modification time and its subfolders."""


class Walk:
    """Given the listings of an earlier walk, it passes over the folders that have not changed."""

    def __init__(
        self, root: Path, exclude: Sequence[str], home: Path, listings: Listings | None = None
    ) -> None:
        self.root, self.listings = root, listings
        self.unread: list[tuple[str, str]] = []
        self._home = str(home)
        self._followed = [root]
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
        if self.listings is not None:
            modified = os.stat(location).st_mtime_ns
            if (listed := self.listings.pop(folder, None)) and listed[0] == modified:
                self.listings[folder] = listed
                subfolders += listed[1]
                return
        latest = 0.0
        with os.scandir(location) as entries:
            for entry in entries:
                path = folder + entry.name
                if self._excluded and (self._excluded(path) or self._excluded(entry.name)):
                    continue
                try:
                    if entry.is_dir():
                        if self._enters(entry):
                            subfolders.append(path + "/")
                        continue
                    facts = entry.stat()
                except OSError:
                    yield Entry(path, -1, 0)  # screening gives it the reason
                else:
                    latest = max(latest, facts.st_ctime)
                    yield Entry(path, facts.st_size, facts.st_mtime_ns)
        # Writing to a file leaves its folder's time alone, so a busy folder is listed every time.
        if (
            self.listings is not None
            and time.time() - max(latest, modified / 1e9) > _STILL_CHANGING
        ):
            self.listings[folder] = (modified, subfolders)

    def _enters(self, entry: os.DirEntry[str]) -> bool:
        """Not the home folder, nor a link to something that the walk covers anyway."""
        if entry.name == os.path.basename(self._home) and os.path.realpath(entry) == self._home:
            return False
        if not entry.is_symlink():
            return True
        target = Path(os.path.realpath(entry))
        covered = any(target.is_relative_to(each) for each in (*self._followed, Path(self._home)))
        if covered or any(each.is_relative_to(target) for each in self._followed):
            return False
        self._followed.append(target)
        return True


def check_root(root: Path, home: Path) -> None:
    if root == home:
        raise Problem(
            f"{root} is the home folder, which is written to. Set DRSCREEN_HOME elsewhere."
        )
    try:
        os.scandir(root).close()
    except OSError as error:
        raise unreachable(root, error) from error


def unreachable(root: Path, error: OSError) -> Problem:
    if isinstance(error, NotADirectoryError):
        return Problem(f"{root} is not a folder; `drscreen grade` takes single files.")
    if isinstance(error, FileNotFoundError):
        return Problem(f"The folder {root} does not exist: check the path, and that it is mounted.")
    return Problem(f"The folder {root} cannot be read: {error.strerror}.")
