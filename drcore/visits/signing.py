"""What people do to a visit: sign its grades, and see its referral through."""

from dataclasses import replace
from datetime import date

from sqlalchemy import Connection

from drcore.clinical.policy import worst
from drcore.clinical.reading import Quality, Reading, Signoff, proposed_reading
from drcore.clinical.referral import State, Step
from drcore.clinical.report import Report, keys
from drcore.errors import NotAllowed
from drcore.settings import Settings
from drcore.store import audit, lists, visits
from drcore.store.columns import Row
from drcore.store.database import Database
from drcore.visits.deciding import decide


class Overtaken(NotAllowed):
    """The visit changed after the page was opened."""


def starting_readings(report: Report) -> list[Reading]:
    """What a grader confirms or changes: the signed reading while it holds, else the model's."""
    if report.signoff and report.signed:
        return list(report.signoff.readings)
    readings = []
    for eye in report.eyes:
        signed = report.signoff.of_eye(eye) if report.signoff else None
        seen = report.signoff.seen if report.signoff and signed else ()
        unseen = [exhibit for exhibit in report.of_eye(eye) if exhibit.key not in seen]
        if signed and not unseen:
            readings.append(signed)
        else:
            proposed = proposed_reading(eye, [*unseen, *([signed.photograph] if signed else [])])
            readings.append(replace(proposed, oedema=bool(signed and signed.oedema)))
    return readings


def sign(
    database: Database, settings: Settings, reference: str, version: int, signoff: Signoff
) -> None:
    with database.alone() as connection:
        row = _up_to_date(connection, settings, reference)
        if row.version == version:
            report: Report = row.report
            _check(report, signoff)
            signoff = replace(
                signoff,
                proposed=tuple(proposed_reading(eye, report.exhibits) for eye in report.eyes),
                seen=tuple(sorted(keys(report.exhibits))),
                doubts=report.doubts,
            )
            visits.add_signoff(connection, row.id, signoff)
            for exhibit in report.exhibits:
                readings = [each for each in signoff.readings if exhibit.eye in (None, each.eye)]
                visits.note_signed(
                    connection, exhibit.digest, max(each.urgency for each in readings)
                )
            decide(connection, settings, [row])
            action = "changed and signed" if _changes(report, signoff) else "signed"
            audit.record(connection, signoff.grader, action, reference, f"from version {version}")
            return
    raise Overtaken("This visit changed while you had it open, so nothing was signed. Look again.")


def follow(
    database: Database,
    reference: str,
    actor: str,
    *,
    expected: str,
    step: Step,
    day: date | None,
    note: str,
) -> None:
    if step in (Step.BOOK, Step.SEE) and not day:
        raise NotAllowed("Give the day of the appointment.")
    if step is Step.SEE and day and day > date.today():
        raise NotAllowed("A patient cannot have been seen in the future.")
    if step is Step.CLOSE and not note:
        raise NotAllowed("Give a reason for closing the referral.")
    with database.alone() as connection:
        row = lists.one(connection, reference, None)
        if not row or standing(row) != expected or State(row.state) not in step.starts:
            raise Overtaken("This referral changed while you had it open. Look again.")
        day = day if step in (Step.BOOK, Step.SEE) else None
        visits.change(connection, row.id, state=step.ends, state_on=day, state_note=note)
        audit.record(connection, actor, step, reference)


def standing(row: Row) -> str:
    """What a person saw when they chose a step."""
    return f"{row.version} {row.state} {row.state_on}"


def _up_to_date(connection: Connection, settings: Settings, reference: str) -> Row:
    """A photograph that has arrived must be seen before the visit is signed."""
    row = lists.one(connection, reference, None)
    if row and row.stale_since:
        decide(connection, settings, [row])
        row = lists.one(connection, reference, None)
    if not row:
        raise Overtaken("This visit has been erased.")
    return row


def _check(report: Report, signoff: Signoff) -> None:
    if report.withdrawn:
        raise NotAllowed("A withdrawn visit has nothing to sign.")
    graded = [each for each in signoff.readings if each.quality is Quality.GRADABLE]
    if any(reading.grade is None for reading in graded):
        raise NotAllowed("A gradable eye needs a grade.")
    pictured = [exhibit.eye for exhibit in report.exhibits if exhibit.digest]
    if sum(each.eye not in pictured for each in graded) > pictured.count(None):
        raise NotAllowed("An eye with no photograph cannot be graded.")
    if signoff.refer and not signoff.other_finding:
        raise NotAllowed("Name the finding that you are referring for.")
    if not signoff.reason and _changes(report, signoff):
        raise NotAllowed("A change needs a reason.")


def _changes(report: Report, signoff: Signoff) -> bool:
    before = {each.eye: each for each in starting_readings(report)}
    # Recording a finding is no change. Taking one away is.
    if report.signoff and report.signoff.refers and not signoff.refers:
        return True
    regraded = any(
        (each.quality, each.grade) != (before[each.eye].quality, before[each.eye].grade)
        for each in signoff.readings
    )
    signed = worst([each.photograph for each in signoff.readings])
    lowered = (
        report.assessment.urgency.refers
        and signed < report.assessment.urgency
        and not signoff.refers
    )
    return regraded or lowered
