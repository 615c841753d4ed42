"""Puts screened files into visits: identity, copies, renames and replacements."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from sqlalchemy import Connection

from drcore.archives.naming import Naming
from drcore.clinical.copies import Copy, counting, visit_key
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Header, Identity, reassigned
from drcore.clinical.policy import is_look_back
from drcore.store import grouping as placements
from drcore.store import visits
from drcore.store.columns import Row
from drcore.store.database import Database

_BATCH = 100
_SAME_OCCASION = timedelta(days=7)  # for undated photographs, which only their folder groups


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

    def run(self, files: Sequence[Row], naming: Naming) -> None:
        changed = []
        for file in files:
            identity = _identify(file, naming)
            placements.set_identity(self.connection, file.id, identity)
            if identity == file.identity and file.unplaced_since == placements.RULES_CHANGED:
                continue
            changed.append(file)
            if not file.digest:
                # A damaged file that names its patient is a failed attempt at that visit.
                failed = file.outcome == Outcome.UNREADABLE and identity.patient
                self._move(file, self._visit_for(file, identity, [file]) if failed else None)
        groups = defaultdict(list)
        for copy in placements.rivals_of(self.connection, changed):
            groups[copy.digest].append(copy)
        replaced = placements.predecessors(self.connection, [file.key for file in changed])
        for copies in groups.values():
            self._place_photograph(copies, {old.key for old in replaced})
        placements.mark_stale(self.connection, self.touched)

    def _place_photograph(self, files: Sequence[Row], reused_paths: set[bytes]) -> None:
        copies = [
            Copy(file_id=each.id, identity=each.identity, present=_present(each)) for each in files
        ]
        chosen = {copy.file_id for copy in counting(copies)}
        placed = [each for each in files if each.visit_id and not each.overwritten]
        for file in files:
            if file.id in chosen:
                self._count(
                    file, placed, self._retaken_by(file) if file.key in reused_paths else []
                )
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

    def _count(self, file: Row, placed: Sequence[Row], retaken: Sequence[Row]) -> None:
        visit_id = None
        if file.identity.patient or file.found != Outcome.NOT_FUNDUS:
            # With no patient, a new picture at the same path updates the visit. Unless that would
            # end a referral: the camera may have reused the name for someone else.
            heirs = [old for old in retaken if not Grade(old.grade or 0).referable]
            visit_id = self._visit_for(
                file, file.identity, [file] if file.visit_id else placed, heirs
            )
        self._move(file, visit_id, outcome=file.found, reason=file.found_reason)
        for old in retaken:
            if old.visit_id == visit_id and old.identity.eye == file.identity.eye:
                placements.change(self.connection, old.id, overwritten=True)

    def _retaken_by(self, file: Row) -> list[Row]:
        """Other photographs that were at this path, and that no file in the archive holds now."""
        if file.found != Outcome.GRADED:
            return []  # a poor photograph takes no other's place
        before = placements.predecessors(self.connection, [file.key])
        others = [old for old in before if old.id < file.id and old.digest != file.digest]
        alive = placements.still_held(self.connection, [old.digest for old in others])
        return [old for old in others if old.visit_id and old.identity and old.digest not in alive]

    def _visit_for(
        self, file: Row, identity: Identity, placed: Sequence[Row], heirs: Sequence[Row] = ()
    ) -> int:
        """`placed` are the files through which this photograph is in visits already."""
        former = placements.visits_of(self.connection, placed)
        key = visit_key(identity, file.header.study, file.archive_id, file.path)
        found_on: date = min(
            [file.found_at.astimezone().date(), *(each.found_on for each in former)]
        )
        # A correction must not turn a live referral into backlog.
        look_back = all(each.held for each in former) and is_look_back(
            identity.taken_on, found_on, first_sweep=file.first_sweep or bool(former)
        )
        # Where no day says otherwise, a moved or renamed file keeps the visit it had.
        for each in former:
            if _patient(each) == identity.patient and not (
                key and (identity.taken_on or each.taken_on)
            ):
                return int(each.id)
        if key:
            visit = placements.visit_with_key(self.connection, key)
        else:
            inherited = placements.visits_of(self.connection, heirs)
            visit = next((each for each in inherited if not each.patient_id), None)
        by_folder = key and not (identity.taken_on or file.header.study)
        if visit and by_folder and found_on - visit.found_on > _SAME_OCCASION:
            # Last year's photograph of an eye must not clear this year's.
            visits.change(self.connection, visit.id, key=None)
            visit = None
        if not visit:
            return placements.open_visit(
                self.connection, key, identity, found_on, look_back=look_back
            )
        if visit.held and not look_back:
            visits.change(self.connection, visit.id, held=False, look_back=False, found_on=found_on)
        return int(visit.id)

    def _move(self, file: Row, visit_id: int | None, **facts: Any) -> None:
        self.touched |= {each for each in (file.visit_id, visit_id) if each}
        facts |= {
            "visit_id": visit_id,
            "overwritten": file.overwritten and visit_id == file.visit_id,
        }
        if any(getattr(file, name) != value for name, value in facts.items()):
            placements.change(self.connection, file.id, **facts)


def _identify(file: Row, naming: Naming) -> Identity:
    identity = naming.identify(file.path, file.header or Header())
    if file.reassignment:
        identity = reassigned(identity, file.reassignment)
    # A manifest that stops listing a file, as the next day's export does, takes nothing away.
    if naming.archive.manifest and not identity.patient and file.identity and file.identity.patient:
        identity = reassigned(file.identity, file.reassignment or Identity())
    return identity


def _patient(visit: Row) -> tuple[str, str] | None:
    return Identity(issuer=visit.issuer, patient_id=visit.patient_id).patient


def _present(file: Row) -> bool:
    return not (file.missing_since or file.replaced_at)
