"""Puts identified files into visits: copies, renames, retakes and corrections."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

from sqlalchemy import Connection

from drcore.clinical.copies import Copy, counting, visit_key
from drcore.clinical.dates import Backlog, backlog_of
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.referral import SYSTEM
from drcore.clinical.visit import Patient, Visit
from drcore.store import audit, grouping, patients, visits
from drcore.store.columns import now
from drcore.store.grouping import File
from drcore.store.tables import Regroup
from drcore.visits import handover

_SAME_OCCASION = timedelta(days=7)  # for undated photographs, which only their folder groups


def is_failed_attempt(file: File) -> bool:
    """A damaged file, or a colour one that is refused, counts in its patient's visit.

    It still does while it is tried again.
    """
    retried = file.outcome is Outcome.WAITING and file.visit_id
    return bool(file.who.patient and (file.outcome is Outcome.UNREADABLE or file.colour or retried))


class Arrangement:
    """Some locked patients' visits, changed in memory and saved together."""

    def __init__(
        self,
        connection: Connection,
        named: Mapping[tuple[str, str], Patient],
        theirs: Sequence[Visit],
    ) -> None:
        self.connection, self.named = connection, named
        self.stored = {visit.id: visit for visit in theirs}
        self.visits = dict(self.stored)
        self.by_key = {visit.key: visit.id for visit in theirs if visit.key}
        self.files: dict[int, File] = {}
        self.departures: dict[int, set[int | None]] = defaultdict(set)

    def place(
        self, files: Sequence[File], rivals: Sequence[File], replaced: Sequence[File]
    ) -> None:
        """`rivals` hold the same photographs, and `replaced` were at the same paths."""
        before = {file.id: file for file in (*replaced, *rivals, *files)}
        self.files = dict(before)
        self._follow_issuers(files)
        copies = defaultdict(list)
        for file in sorted((*files, *rivals), key=lambda each: each.id):
            if file.digest:
                copies[file.digest].append(file)
            else:
                self._move(file, self._visit_for(file, [file]) if is_failed_attempt(file) else None)
        for same in copies.values():
            self._place_photograph(same, replaced)
        self._save({file.id for file in files}, before)
        self._hand_over()
        changed = [each for each in self.visits.values() if each != self.stored[each.id]]
        visits.save(self.connection, changed)

    def _follow_issuers(self, files: Sequence[File]) -> None:
        """Naming an ID's issuer, or renaming it, makes no new visit to be sent again."""
        members = defaultdict(list)
        for file in files:
            if file.visit_id:
                members[file.visit_id].append(file)
        for visit_id, (first, *others) in members.items():
            visit, who = self.visits[visit_id], first.who
            owner = self.named.get((who.issuer, who.patient_id))
            if not owner or owner == visit.patient or owner.patient_id != visit.patient.patient_id:
                continue
            if visit.patient.issuer and first.regroup is not Regroup.RULES:
                continue
            key = _key_of(first)
            whole = {each.id for each in (first, *others) if each.who.patient == who.patient}
            if key in self.by_key or whole != grouping.file_ids(self.connection, visit_id):
                continue
            for sibling in [
                each.id for each in self.visits.values() if each.patient == visit.patient
            ]:
                self._touch(sibling)
            moved = replace(
                self.visits[visit_id], patient=owner, key=visit.key and key, referral_id=None
            )
            self._put(handover.with_referral(self.connection, visit, moved))

    def _place_photograph(self, files: Sequence[File], replaced: Sequence[File]) -> None:
        copies = [Copy(file_id=each.id, identity=each.who, present=each.present) for each in files]
        chosen = {copy.file_id for copy in counting(copies)}
        placed = [each for each in files if each.visit_id and not each.overwritten]
        for file in files:
            if file.id in chosen:
                self._count(file, placed, self._retaken_by(file, replaced))
            elif file.present:
                reason = "another file holds this photograph"
                self._move(replace(file, outcome=Outcome.DUPLICATE, reason=reason), None)
            else:
                self._move(file, None)
                del self.files[file.id]

    def _count(self, file: File, placed: Sequence[File], retaken: Sequence[File]) -> None:
        assert file.screened_as
        visit = None
        if file.who.patient or file.screened_as is not Outcome.NOT_FUNDUS:
            # With no patient, a new picture at the same path updates the visit. Unless that would
            # end a referral: the camera may have reused the name for someone else.
            heirs = [old for old in retaken if not self._refers(old)]
            beside = [each for each in self._frames_of(file) if each.frame and each.present]
            visit = self._visit_for(file, [file] if file.visit_id else placed, heirs + beside)
        file = replace(
            self.files[file.id], outcome=file.screened_as, reason=file.screened_reason or ""
        )
        self._move(file, visit)
        for old in retaken:
            if visit and old.visit_id == visit.id and old.who.eye == file.who.eye:
                self.files[old.id] = replace(old, overwritten=True)

    def _frames_of(self, file: File) -> list[File]:
        """And those of whatever else has been at its path."""
        at_its_path = (each for each in self.files.values() if each.key == file.key)
        return [each for each in at_its_path if each.frame] if file.frame else [file]

    def _refers(self, file: File) -> bool:
        together = [each for each in self._frames_of(file) if each.visit_id == file.visit_id]
        referred = any(each.urgency and each.urgency.refers for each in self._visits_of([file]))
        return referred or any((each.grade or Grade.NONE).referable for each in together)

    def _retaken_by(self, file: File, replaced: Sequence[File]) -> list[File]:
        if file.screened_as is not Outcome.GRADED:
            return []  # a poor photograph takes no other's place
        # A frame retakes only the same frame, since a file's frames may show either eye.
        place = file.key, file.frame
        before = [self.files.get(old.id) for old in replaced if (old.key, old.frame) == place]
        others = [old for old in before if old and old.id < file.id and old.digest != file.digest]
        return [old for old in others if old.visit_id in self.visits]

    def _visit_for(self, file: File, placed: Sequence[File], heirs: Sequence[File] = ()) -> Visit:
        """`placed` are the files through which this photograph is in visits already."""
        who, key, former = file.who, _key_of(file), self._visits_of(placed)
        owner = self.named[who.patient] if who.patient else None
        for visit in former:
            # Where no trusted day says otherwise, a moved or renamed file keeps the visit it had.
            undated = not who.day and who.taken_on == visit.taken_on
            if visit.patient == owner and (undated or visit.key == key):
                return visit
            if not (owner or visit.patient.patient_id):
                return visit
        # What failed at this path before may have been another photograph, from years ago.
        former = [each for each in former if not (file.digest and _failed_in(each, file))]
        found_on = min([file.found_at.astimezone().date(), *(each.found_on for each in former)])
        # A correction must not turn a live referral into backlog.
        backlog = Backlog.NO
        if all(each.held for each in former):
            early = {each.backlog is Backlog.FIRST_SWEEP for each in former} or {file.first_sweep}
            backlog = backlog_of(who.day, found_on, first_sweep=all(early))
            if file.reread and not backlog.held:
                # An upgrade starts on the files that it can newly read as a first sweep does.
                backlog = backlog_of(who.day or found_on, date.today(), first_sweep=True)
        if key:
            found = self.visits.get(self.by_key.get(key, 0))
        else:
            found = next(
                (each for each in self._visits_of(heirs) if not each.patient.patient_id), None
            )
        by_folder = key and not (who.day or file.header.study)
        if found and by_folder and found_on - found.found_on > _SAME_OCCASION:
            # Last year's photograph of an eye must not clear this year's. The key is freed at once.
            visits.save(self.connection, [self._put(replace(found, key=None))])
            found = None
        if not found:
            owner = owner or patients.add_unidentified(self.connection)
            found = visits.open_visit(self.connection, owner, key, who.taken_on, found_on, backlog)
            self.stored[found.id] = found
        elif found.held and not backlog.held:
            found = replace(found, backlog=backlog, found_on=found_on, superseded=False, note="")
            found = replace(found, deliver_at=now() if found.decision else None)
        elif found.held and backlog is Backlog.LATE:
            found = replace(found, backlog=backlog)
        return self._put(found)

    def _move(self, file: File, visit: Visit | None) -> None:
        visit_id = visit.id if visit else None
        if file.visit_id and file.visit_id != visit_id:
            self.departures[file.visit_id].add(visit_id)
            if visit and file.reassignment:
                left = self.visits[file.visit_id].reference
                audit.record(
                    self.connection,
                    SYSTEM,
                    "moved a photograph",
                    left,
                    f"to visit {visit.reference}",
                )
        for each in filter(None, (file.visit_id, visit_id)):
            self._touch(each)
        stays = file.overwritten and visit_id == file.visit_id
        self.files[file.id] = replace(file, visit_id=visit_id, overwritten=stays)

    def _save(self, batch: set[int], before: Mapping[int, File]) -> None:
        kept = self.files.values()
        grouping.forget(self.connection, before.keys() - self.files.keys())
        grouping.save_identities(self.connection, [file for file in kept if file.id in batch])
        others = [file for file in kept if file.id not in batch and file != before[file.id]]
        grouping.save_places(self.connection, others)

    def _hand_over(self) -> None:
        """From each visit whose photographs all went to one other."""
        for visit_id, went_to in self.departures.items():
            old = self.visits[visit_id]
            if not old.decision:
                continue
            digests = old.report.digests | (
                old.report.reading.digests if old.report.reading else set()
            )
            heirs = went_to - {None} | grouping.visits_holding(self.connection, digests)
            there = next((file for file in self.files.values() if heirs == {file.visit_id}), None)
            heir = self.visits.get(there.visit_id or 0) if there else None
            if not (there and heir and heir.id != visit_id):
                continue
            if not grouping.file_ids(self.connection, visit_id):
                theirs = [each for each in self.visits.values() if each.patient == heir.patient]
                self._put(handover.hand_over(self.connection, old, heir, there.who, theirs))
            elif digests:
                # Other files have taken their place, as when two patients' are swapped.
                handover.pass_readings(self.connection, old, heir, there.who)
            self._touch(heir.id)

    def _visits_of(self, files: Sequence[File]) -> list[Visit]:
        return [self.visits[file.visit_id] for file in files if file.visit_id]

    def _touch(self, visit_id: int) -> None:
        if not (visit := self.visits[visit_id]).stale_since:
            self._put(replace(visit, stale_since=now()))

    def _put(self, visit: Visit) -> Visit:
        self.visits[visit.id] = visit
        if visit.key:
            self.by_key[visit.key] = visit.id
        return visit


def _failed_in(visit: Visit, file: File) -> bool:
    shown = visit.decision.photographs if visit.decision else ()
    return any(not each.digest and each.path == file.path for each in shown)


def _key_of(file: File) -> str | None:
    return visit_key(file.who, file.header.study, file.archive_id, file.path)
