"""A grader signs a visit."""

from sqlalchemy import Connection

from drcore.clinical.reading import Reading
from drcore.clinical.signing import disagrees, signed_on
from drcore.errors import Overtaken
from drcore.store import audit, evidence, visits
from drcore.store.database import Database
from drcore.visits import deciding


def sign(database: Database, reference: str, version: int, entered: Reading) -> None:
    """`version` is the one that the grader saw."""
    # The refusal comes after the commit, so that the grader is shown the visit as it now is.
    if not database.retrying(lambda connection: _sign(connection, reference, version, entered)):
        raise Overtaken(
            "This visit changed while you had it open, so nothing was signed. Look again."
        )


def _sign(connection: Connection, reference: str, version: int, entered: Reading) -> bool:
    theirs = deciding.current(connection, [reference])
    visit = next((each for each in theirs if each.reference == reference), None)
    if not visit or visit.version != version or evidence.regrouping(connection, [visit.id]):
        return False
    reading = signed_on(visit.report, entered)
    visits.add_readings(connection, visit.id, [reading])
    visits.note_signed(connection, visit.report, reading)
    visits.mark_stale(connection, [visit.id])
    deciding.update(connection, [visit.patient.id])
    action = "changed and signed" if disagrees(reading, visit.report) else "signed"
    audit.record(connection, reading.grader, action, reference, f"from version {version}")
    return True
