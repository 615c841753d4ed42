"""Puts screened files into visits: identity, copies, renames and replacements."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from drcore.naming import Naming
from drcore.screening.copies import Copy, counting, visit_key
from drcore.screening.grades import Outcome
from drcore.screening.identity import Header, Identity, reassigned
from drcore.screening.policy import is_look_back
from drcore.store import placements
from drcore.store.columns import Row
from drcore.store.database import Database

_BATCH = 100
File = Row


def place(database: Database, archive_id: int, naming: Naming) -> int:
    """Places one batch of the archive's newly screened files, and returns how many."""
    with database.alone() as connection:
        placements.use_naming(connection, archive_id, naming.version)
        files = placements.unplaced(connection, archive_id, _BATCH)
        if files:
            _Placing(connection).run(files, naming)
    return len(files)


class _Placing:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.touched: set[int] = set()

    def run(self, files: Sequence[File], naming: Naming) -> None:
        for file in files:
            identity = naming.identify(file.path, file.header or Header())
            if file.reassignment:
                identity = reassigned(identity, file.reassignment)
            placements.set_identity(self.connection, file.id, identity)
            if not file.digest:
                # A damaged file that names its patient is a failed attempt at that visit.
                failed = file.outcome == Outcome.UNREADABLE and identity.patient
                self._move(file, self._visit_for(file, identity) if failed else None)
        groups = defaultdict(list)
        for copy in placements.copies_of(self.connection, {file.digest for file in files} - {None}):
            groups[copy.digest].append(copy)
        replacing = placements.predecessors(self.connection, [file.key for file in files])
        for copies in groups.values():
            self._place_photograph(copies, {old.key for old in replacing})
        placements.mark_stale(self.connection, self.touched)

    def _place_photograph(self, files: Sequence[File], reused_paths: set[bytes]) -> None:
        copies = [
            Copy(file_id=each.id, identity=each.identity, present=_present(each)) for each in files
        ]
        chosen = {copy.file_id for copy in counting(copies)}
        for file in files:
            if file.id in chosen:
                earlier = self._earlier_at(file) if file.key in reused_paths else []
                self._count(file, files, earlier)
            elif _present(file):
                self._move(
                    file,
                    None,
                    outcome=Outcome.DUPLICATE,
                    reason="another file holds this photograph",
                )
            else:
                self._move(file, None)
                placements.forget(self.connection, file.id)

    def _count(self, file: File, copies: Sequence[File], earlier: Sequence[File]) -> None:
        visit_id = None
        if file.identity.patient:
            visit_id = self._visit_for(file, file.identity)
        elif file.found != Outcome.NOT_FUNDUS:
            # With no patient to group by, a renamed or overwritten file keeps the visit it had.
            held = [each.visit_id for each in (file, *copies, *reversed(earlier)) if each.visit_id]
            nameless = placements.nameless_visits(self.connection, held) if held else set()
            visit_id = next((each for each in held if each in nameless), None)
            visit_id = visit_id or self._visit_for(file, file.identity)
        self._move(file, visit_id, outcome=file.found, reason=file.found_reason)
        for old in earlier:
            # A camera may reuse a name for another patient or eye. Then the old photograph stands.
            retaken = old.visit_id == visit_id and old.identity.eye == file.identity.eye
            if retaken and file.found != Outcome.NOT_FUNDUS:
                placements.change(self.connection, old.id, overwritten=True)

    def _earlier_at(self, file: File) -> list[File]:
        """Other photographs that were at this path, and that no file in the archive holds now."""
        before = placements.predecessors(self.connection, [file.key])
        others = [old for old in before if old.id < file.id and old.digest != file.digest]
        copies = placements.copies_of(self.connection, [old.digest for old in others])
        alive = {copy.digest for copy in copies if _present(copy)}
        return [old for old in others if old.visit_id and old.digest not in alive]

    def _visit_for(self, file: File, identity: Identity) -> int:
        key = visit_key(identity, file.header.study, file.archive_id, file.path)
        if key and (found := placements.visit_with_key(self.connection, key)):
            return found
        found_on = file.found_at.astimezone().date()
        look_back = is_look_back(identity.taken_on, found_on, first_sweep=file.first_sweep)
        return placements.open_visit(self.connection, key, identity, found_on, look_back=look_back)

    def _move(self, file: File, visit_id: int | None, **facts: Any) -> None:
        self.touched |= {file.visit_id, visit_id} - {None}  # type: ignore[arg-type]
        stays_overwritten = file.overwritten and visit_id == file.visit_id
        placements.change(
            self.connection, file.id, visit_id=visit_id, overwritten=stays_overwritten, **facts
        )


def _present(file: File) -> bool:
    return not (file.missing_since or file.replaced_at)
