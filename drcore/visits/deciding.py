"""Turns a patient's stale visits into decisions. Nothing else writes one."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, timedelta

from sqlalchemy import Connection

from drcore.clinical.corrections import changes
from drcore.clinical.decision import decide
from drcore.clinical.doubts import TWO_BIRTH_DATES
from drcore.clinical.reading import Reading
from drcore.clinical.report import Report
from drcore.clinical.timing import wait_before_telling
from drcore.clinical.visit import Evidence, Visit
from drcore.store import evidence, grouping, outbox, pages, patients, referrals, site, visits
from drcore.store.columns import now
from drcore.store.database import Database
from drcore.visits.referring import refer
from drcore.visits.routing import clinic_of

_BATCH = 32  # few, because SQLite's other writers wait meanwhile
_OTHER_FILES = timedelta(seconds=10)
_OTHER_FILES_IN_BACKLOG = timedelta(minutes=15)


def decide_stale(database: Database, *, more_coming: bool = False) -> int:
    """Decides for one batch of patients, and returns how many.

    While more files are coming, a visit waits a little for its other photographs.
    """
    waits = (now() - _OTHER_FILES, now() - _OTHER_FILES_IN_BACKLOG) if more_coming else None

    def work(connection: Connection) -> int:
        if locked := visits.lock_stale_patients(connection, _BATCH, waits):
            update(connection, locked)
        return len(locked)

    return database.retrying(work)


def current(connection: Connection, references: Collection[str]) -> list[Visit]:
    """Every visit of these visits' patients, locked and brought up to date."""
    theirs = visits.patients_of(connection, references)
    patients.lock(connection, theirs)
    return update(connection, theirs)


def update(connection: Connection, locked: Collection[int]) -> list[Visit]:
    """Decides these patients' stale visits, and returns all their visits."""
    before = visits.of_patients(connection, locked)
    decided = _decide(connection, before, evidence.birth_dates(connection, locked))
    return settle(connection, before, [decided.get(visit.id, visit) for visit in before])


def settle(connection: Connection, before: Sequence[Visit], after: Sequence[Visit]) -> list[Visit]:
    """Saves changes to whole patients' visits, with what they mean for their referrals."""
    by_patient = defaultdict(list)
    for visit in after:
        by_patient[visit.patient].append(visit)
    known = referrals.of_patients(connection, by_patient)
    stored = {visit.id: visit for visit in before}
    settled = [
        each for theirs in by_patient.values() for each in refer(connection, theirs, known, stored)
    ]
    visits.save(connection, [visit for visit in settled if visit != stored[visit.id]])
    return settled


def _decide(
    connection: Connection, theirs: Sequence[Visit], births: dict[int, set[date]]
) -> dict[int, Visit]:
    """The visits that were stale, by id, with their new decisions recorded."""

    def birth_dates(visit: Visit) -> set[date]:
        return births[visit.patient.id] if visit.patient.patient_id else set()

    stale = {visit.id: visit for visit in theirs if _is_stale(visit, birth_dates(visit))}
    if not (ids := stale.keys() - evidence.regrouping(connection, stale)):
        return {}
    rules, files = site.rules(connection), evidence.of_visits(connection, ids)
    readings, sent = visits.readings(connection, ids), outbox.delivered(connection, ids)
    mailed = outbox.delivered(connection, sent, mail_only=True)
    decided = {}
    for key in sorted(ids):
        visit, told = replace(stale[key], stale_since=None), key in sent
        if key in files:
            reading = _reading_of(connection, files[key], readings.get(key, []))
            report = decide(
                visit, files[key], reading, rules.policy, birth_dates=birth_dates(visit), sent=told
            )
            visit = _with_decision(visit, report, files[key], sent=told, mailed=key in mailed)
            if (clinic := clinic_of(files[key], rules.clinics)) != visit.clinic:
                visit = _to_tell(replace(visit, clinic=clinic), mailed=key in mailed)
        elif visit.decision:
            visit = _with_decision(
                visit, replace(visit.report, photographs=()), [], sent=told, mailed=key in mailed
            )
        decided[key] = visit
    _record(connection, [(stale[key], visit) for key, visit in decided.items()])
    return decided


def _reading_of(
    connection: Connection, files: Sequence[Evidence], signed: Sequence[Reading]
) -> Reading | None:
    """The latest, unless its photographs have all gone to other visits. Its urgency went too."""
    here = {file.photograph.digest for file in files}
    for reading in reversed(signed):
        if reading.digests & here or not grouping.visits_holding(connection, reading.digests):
            return reading
    return None


def _is_stale(visit: Visit, birth_dates: set[date]) -> bool:
    """A date of birth in another of the patient's visits is evidence for this one too."""
    if visit.stale_since or visit.urgency is None:
        return bool(visit.stale_since)
    if len(birth_dates) < 2:
        return TWO_BIRTH_DATES in visit.report.doubts
    return birth_dates != {each.birth_date for each in visit.report.people} - {None}


def _with_decision(
    visit: Visit, report: Report, files: Sequence[Evidence], *, sent: bool, mailed: bool
) -> Visit:
    last = visit.decision
    if last and report.says_the_same(last):
        return replace(visit, decision=report)
    new = replace(
        visit, decision=report, version=visit.version + 1, taken_on=report.identity.taken_on
    )
    if not last:
        waited = now() - min(file.found_at for file in files)
        new = replace(new, seconds_to_result=waited.total_seconds())
    if last and report.is_rescreen_of(last):
        # What a new model changes goes to no clinic until a person releases it.
        first = visit.urgency if visit.rescreened_from is None else visit.rescreened_from
        untrue = sent and not report.stands and changes(last, report)
        return replace(new, rescreened_from=first if first != new.urgency or untrue else None)
    return _to_tell(replace(new, rescreened_from=None), mailed=mailed)


def _to_tell(visit: Visit, *, mailed: bool) -> Visit:
    wait = wait_before_telling(visit.report, sent=mailed)
    return replace(visit, deliver_at=None if visit.held else now() + wait)


def _record(connection: Connection, pairs: Sequence[tuple[Visit, Visit]]) -> None:
    """The version before is written again too, to say that it has been replaced."""
    pairs = [(old, new) for old, new in pairs if new.decision != old.decision]
    visits.add_decisions(connection, [new for old, new in pairs if new.version > old.version])
    for old, new in pairs:
        if new.version == old.version:
            visits.relabel(connection, new.id, new.version, new.report)
    versions = [(each.reference, each.version) for pair in pairs for each in pair if each.version]
    pages.request(connection, dict.fromkeys(versions))
