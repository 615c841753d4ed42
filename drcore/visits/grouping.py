"""Takes a batch of screened files, says whose they are, and has them put into visits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from drcore.archives.naming import Naming
from drcore.clinical.dates import date_doubt
from drcore.clinical.identity import Identity, plain_id, reassigned, respelt
from drcore.clinical.visit import Patient
from drcore.store import erasure, grouping, locks, patients, spellings, visits
from drcore.store.database import Database
from drcore.store.grouping import File
from drcore.store.tables import Regroup
from drcore.visits.arrangement import Arrangement, is_failed_attempt
from drcore.visits.erasing import known_by

_BATCH = 100


def group(database: Database, archive_id: int, naming: Naming) -> int:
    """Does one batch, and returns how many files. Those of a locked patient wait for the next."""
    return database.retrying(partial(_group, archive_id, naming))


def _group(archive_id: int, naming: Naming, connection: Connection) -> int:
    grouping.use_naming(connection, archive_id, naming.version)
    taken = grouping.take_ungrouped(connection, archive_id, _BATCH)
    free = locks.take_free(connection, {name for file in taken for name in _lock_names(file)})
    stored = {file.id: file for file in taken if _lock_names(file) <= free}
    files = [replace(file, identity=_identify(file, naming)) for file in stored.values()]
    typed = {each.who.patient_id for each in (*files, *stored.values())} - {""}
    if varied := spellings.varied(connection, typed):
        files = _respelt(files, stored, spellings.identities(connection, varied))
    as_before = {
        file.id for file in files if file.regroup is Regroup.RULES and file == stored[file.id]
    }
    grouping.save_identities(connection, [file for file in files if file.id in as_before])
    changed = [file for file in files if file.id not in as_before]
    if not changed:
        return len(files)
    kept = _without_erased(connection, changed)
    named = {file.who.patient_id for file in kept}
    rivals = grouping.rivals_of(connection, [stored[file.id] for file in kept], named)
    doubted = grouping.shared_studies(connection, rivals)
    placed = _arrange(connection, kept, rivals, grouping.predecessors(connection, kept))
    # A study that holds two IDs is a doubt for both, from the second's coming to its going.
    renamed = [
        each for each in placed if stored[each.id].who.patient not in (None, each.who.patient)
    ]
    reassigned_now = [each for each in placed if each.header.study and not each.study]
    left = {file.header.study for file in (*renamed, *reassigned_now)} - {""} | doubted
    grouping.mark_studies_stale(connection, left | grouping.shared_studies(connection, placed))
    # So is an ID that two patients have in different spellings.
    moved = [each for each in placed if stored[each.id].who.patient != each.who.patient]
    concerned = {plain_id(it.who.patient_id) for each in moved for it in (each, stored[each.id])}
    if shared := varied & concerned:
        spellings.mark_stale(connection, shared)
    return len(files) - len(kept) + len(placed)


def _lock_names(file: File) -> set[str]:
    """Besides patients, these are what two files in different batches can have in common."""
    return set(filter(None, (file.digest, file.header.study)))


def _identify(file: File, naming: Naming) -> Identity:
    correction = file.reassignment or Identity()
    identity = reassigned(naming.identify(file.path, file.header), correction)
    # A manifest that stops listing a file, as the next day's export does, takes nothing away.
    if naming.rules.manifest and not identity.patient and file.who.patient:
        identity = reassigned(file.who, correction)
    study_date = None if correction.taken_on else file.header.study_date
    return replace(identity, date_doubt=date_doubt(identity, study_date, file.found_at))


def _respelt(
    files: Sequence[File], stored: Mapping[int, File], known: Sequence[Identity]
) -> list[File]:
    """The first spelling to be seen is the patient's. A person's word is taken as it is typed."""
    seen, done = list(known), []
    for file in files:
        before = stored[file.id].who
        if not (file.reassignment and file.reassignment.patient):
            # Once it is a patient's it stays theirs, although another may take its spelling.
            theirs = [before] if before.typed_id == file.who.patient_id else []
            who = respelt(file.who, theirs)
            file = replace(file, identity=who if who.typed_id else respelt(file.who, seen))
        seen.append(file.who)
        done.append(file)
    return done


def _without_erased(connection: Connection, files: Sequence[File]) -> list[File]:
    hashes = {file.id: known_by(file) for file in files}
    buried = erasure.buried(connection, set[str]().union(*hashes.values()))
    if not (matched := [file for file in files if hashes[file.id] & buried]):
        return list(files)
    # Another file may say that the photograph is someone else's.
    disputed = erasure.held_elsewhere(connection, matched) - buried
    erased = {file.id: file for file in matched if file.digest not in disputed}
    erasure.erase_files(connection, erased.values())
    return [file for file in files if file.id not in erased]


def _arrange(
    connection: Connection, files: Sequence[File], rivals: Sequence[File], replaced: Sequence[File]
) -> list[File]:
    """Arranges the files whose patients can all be locked, and returns them."""
    counting = [file for file in (*files, *rivals) if file.digest or is_failed_attempt(file)]
    named = patients.register(
        connection, {each.who.patient for each in counting if each.who.patient}
    )
    before = defaultdict(list)
    for file in replaced:
        before[file.key].append(file)
    concerned: dict[str | int, set[int]] = defaultdict(set)
    for file in (*files, *rivals):
        concerned[file.digest or file.id] |= _patients_of(file, before[file.key], named)
    locked = patients.lock_free(connection, set[int]().union(*concerned.values()))
    files, rivals = (
        [file for file in some if concerned[file.digest or file.id] <= locked]
        for some in (files, rivals)
    )
    arrangement = Arrangement(connection, named, visits.of_patients(connection, locked))
    arrangement.place(files, rivals, replaced)
    return files


def _patients_of(
    file: File, replaced: Sequence[File], named: dict[tuple[str, str], Patient]
) -> set[int]:
    found = {each.patient for each in (file, *replaced) if each.patient}
    if file.who.patient and (patient := named.get(file.who.patient)):
        found.add(patient.id)
    return found
