"""A grader signs a visit, or takes a signature back."""

from datetime import date

from sqlalchemy import Connection

from drcore.clinical.reading import Reading
from drcore.clinical.signing import disagrees, recorded, signed_on
from drcore.clinical.visit import Visit
from drcore.errors import NotAllowed, Overtaken
from drcore.store import audit, evidence, visits
from drcore.store.database import Database
from drcore.visits import deciding


def sign(database: Database, reference: str, version: int, entered: Reading) -> None:
    """`version` is the one that the grader saw. Sending the same form twice signs once."""

    def work(connection: Connection) -> bool:
        if not (visit := _settled(connection, reference)):
            return False
        if visit.version - version in (0, 1) and visit.report.reading == recorded(
            visit.report, entered
        ):
            return True
        if visit.version != version:
            return False
        reading = signed_on(visit.report, entered)
        _add(connection, visit, reading)
        action = "changed and signed" if disagrees(reading, visit.report) else "signed"
        audit.record(connection, reading.grader, action, reference, f"from version {version}")
        return True

    # The refusal comes after the commit, so that the grader is shown the visit as it now is.
    if not database.retrying(work):
        raise Overtaken(
            "This visit changed while you had it open, so nothing was signed. Look again."
        )


def withdraw(database: Database, reference: str, version: int, grader: str, reason: str) -> None:
    """The reading before it stands again, or else the model's result."""
    withdrawal = Reading(
        grader=grader, signed_on=date.today(), eyes=(), reason=reason, withdraws=True
    )

    def work(connection: Connection) -> bool:
        if not (visit := _settled(connection, reference)):
            return False
        if visit.version != version or not visit.report.reading:
            last = visits.every_reading(connection, [visit.id]).get(visit.id, [])[-1:]
            return visit.version == version + 1 and last == [withdrawal]
        _add(connection, visit, withdrawal)
        audit.record(
            connection, grader, "withdrew a signature", reference, f"from version {version}"
        )
        return True

    if not reason:
        raise NotAllowed("Give a reason for withdrawing the signature.", field="why")
    if not database.retrying(work):
        raise Overtaken("This visit changed while you had it open, so nothing was withdrawn.")


def _settled(connection: Connection, reference: str) -> Visit | None:
    """None while one of its files is changing: a grader must see that first."""
    theirs = deciding.current(connection, [reference])
    visit = next((each for each in theirs if each.reference == reference), None)
    return visit if visit and not evidence.regrouping(connection, [visit.id]) else None


def _add(connection: Connection, visit: Visit, reading: Reading) -> None:
    visits.add_readings(connection, visit.id, [reading])
    standing = visits.readings(connection, [visit.id]).get(visit.id, [])[-1:]
    for each in visit.report.photographs:
        urgency = next((it.urgency_of(each) for it in standing if each.key in it.seen), None)
        # A withdrawal leaves what was signed elsewhere of a photograph that came later.
        if urgency is not None or each not in visit.report.unseen:
            visits.note_signed(connection, each.digest, urgency)
    visits.mark_stale(connection, [visit.id])
    deciding.update(connection, [visit.patient.id])
