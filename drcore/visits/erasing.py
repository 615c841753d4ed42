"""Erases a patient."""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256

from sqlalchemy import Connection

from drcore.clinical.identity import as_typed, is_same_person, plain_id
from drcore.clinical.visit import Visit
from drcore.errors import JobError
from drcore.store import audit, erasure, grouping, outbox, pages, patients, site, spellings, visits
from drcore.store.database import Database
from drcore.store.erasure import Version
from drcore.store.grouping import File


def issuer_of(database: Database, patient_id: str, chosen: str | None) -> str:
    with database.read() as connection:
        issuers = erasure.issuers_of(connection, patient_id, chosen) if patient_id else []
        alike = {
            each.patient_id for each in spellings.identities(connection, [plain_id(patient_id)])
        }
    if not issuers and (others := sorted(alike - {patient_id})):
        raise JobError(f"No patient has exactly that ID. Did you mean {' or '.join(others)}?")
    if not issuers:
        raise JobError("No patient has that ID. It must match exactly, with any leading zeros.")
    if len(issuers) > 1:
        raise JobError(f"That ID has several issuers. Choose with --issuer from {issuers}.")
    return issuers[0]


def erase(
    database: Database, issuer: str, patient_id: str, actor: str, *, drop_withdrawals: bool = False
) -> int:
    """Returns how many visits. Their reports' files are then due to be deleted."""
    erased = database.retrying(partial(_erase, issuer, patient_id, actor, drop_withdrawals))
    database.purge_log()
    return erased


def known_by(file: File) -> set[str]:
    """The hashes that show it to be an erased file, even if repaired or compressed again."""
    if not file.digest:
        return {_fingerprint(file)}
    # Less than an instance UID and a trusted day could match a new photograph.
    return (
        {file.digest, _fingerprint(file)}
        if file.header.instance and file.who.day
        else {file.digest}
    )


def _fingerprint(file: File) -> str:
    """Of what a file says of its patient, since a damaged one has no photograph."""
    who, header = as_typed(file.who), file.header
    named = (header.instance, header.identity.taken_on) if header.instance else None
    said = who.patient_id, named or f"{who.taken_on} {who.eye} {header.study}"
    return sha256(repr(said).encode()).hexdigest()


def _erase(
    issuer: str, patient_id: str, actor: str, drop_withdrawals: bool, connection: Connection
) -> int:
    namesakes = list(patients.with_id(connection, patient_id))
    patients.lock(connection, [each.id for each in namesakes])
    files = erasure.files_of(connection, issuer, patient_id)
    if any(file.who.patient not in (None, (issuer, patient_id)) for file in files):
        raise JobError(
            "One of this patient's photographs is also filed under another patient. "
            "Settle whose it is with `drscreen reassign`, then erase."
        )
    if any(file.regroup and (file.reassignment or not file.identity) for file in files):
        raise JobError(
            "A correction to one of this patient's photographs has yet to take effect. "
            "Let `drscreen run` or `drscreen watch` finish in the site's home folder, then erase."
        )
    digests = {file.digest for file in files if file.digest}
    shown = erasure.showing(connection, digests)
    own = {each.id for each in namesakes if each.issuer == issuer}
    concerned = (
        own | {each.patient for each in shown} | {file.patient for file in files if file.patient}
    )
    patients.lock(connection, concerned)
    theirs = visits.of_patients(connection, concerned)

    erasure.bury(connection, digests | {_fingerprint(file) for file in files if file.who.patient})
    erasure.erase_files(connection, files)
    erasure.blank_headers(connection, issuer, patient_id)
    holding = {file.visit_id for file in files if file.visit_id}
    touched = holding | {each.visit_id for each in shown}
    gone = {
        each.id: each
        for each in theirs
        if each.patient.id in own or (each.id in touched and _was_theirs(connection, each, files))
    }
    if not drop_withdrawals:
        _check_withdrawals_left(connection, gone.values())
    erasure.erase_visits(connection, gone, {*namesakes, *(each.patient for each in gone.values())})
    _blank_out(connection, [each for each in shown if each.visit_id not in gone], digests)
    visits.mark_stale(connection, holding)
    grouping.mark_studies_stale(connection, {file.study for file in files if file.study})
    spellings.mark_stale(connection, spellings.varied(connection, [patient_id]))
    pages.request(connection, [(each.reference, each.version) for each in gone.values()])
    site.set_fact(connection, "last erasure", secrets.token_hex(8))
    for each in gone.values():
        audit.record(connection, actor, "erased", each.reference)
    return len(gone)


def _check_withdrawals_left(connection: Connection, erased: Collection[Visit]) -> None:
    """Erasing would cancel them, and leave a wrong result standing with its recipient."""
    for visit in erased:
        withdrawn = visit.decision and visit.report.withdrawn
        if withdrawn and (told := outbox.relying_on(connection, visit.id)):
            raise JobError(
                f"A result that was sent to {', '.join(told)} has yet to be withdrawn there. Let "
                "`drscreen run` or `drscreen watch` send the withdrawal, then erase. If it cannot "
                "be sent, tell them another way and erase with --drop-withdrawals."
            )


def _was_theirs(connection: Connection, visit: Visit, files: Sequence[File]) -> bool:
    """An empty visit that was the same person's, before their ID was known or put right."""
    if grouping.file_ids(connection, visit.id):
        return False
    if not (visit.patient.patient_id and visit.decision):
        return True
    return any(is_same_person(visit.report.identity, file.who) for file in files)


def _blank_out(
    connection: Connection, versions: Sequence[Version], digests: Collection[str]
) -> None:
    """In the reports of other patients, where the photographs were filed by mistake."""
    for each in versions:
        left = tuple(
            replace(shown, path="", scores=None) if shown.digest in digests else shown
            for shown in each.report.photographs
        )
        blanked = replace(each.report, photographs=left, people=())
        visits.relabel(connection, each.visit_id, each.version, blanked)
    pages.request(connection, [(each.report.reference, each.version) for each in versions])
