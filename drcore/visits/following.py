"""A person takes a referral a step on, until the patient has been seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from drcore.clinical.referral import FINISHED, Step
from drcore.clinical.steps import check_step
from drcore.clinical.visit import Visit
from drcore.errors import Overtaken
from drcore.store import audit, referrals
from drcore.store.database import Database
from drcore.visits import deciding
from drcore.visits.referring import event


@dataclass(frozen=True, kw_only=True)
class Request:
    step: Step
    actor: str
    clinic: str | None = None
    """The actor's, if they see only one."""
    expected: str
    """The `standing` that they were shown."""
    day: date | None = None
    note: str = ""


def follow(database: Database, reference: str, request: Request) -> None:
    request = request if request.step in (Step.BOOK, Step.SEE) else replace(request, day=None)
    if not database.retrying(lambda connection: _follow(connection, reference, request)):
        raise Overtaken("This referral changed while you had it open. Look again.")


def covered_with(visit: Visit, others: Sequence[Visit]) -> list[Visit]:
    """The patient's other visits that a step on this one's referral also answers."""
    shared = (
        each for each in others if visit.referral_id and each.referral_id == visit.referral_id
    )
    return [each for each in shared if each.id != visit.id and each.urgency is not None]


def standing(visit: Visit, others: Sequence[Visit]) -> str:
    """Changes when the referral does, or any visit that it covers."""
    versions = sum(each.version for each in (visit, *covered_with(visit, others)))
    return f"{versions} {visit.state} {visit.state_on}"


def _follow(connection: Connection, reference: str, request: Request) -> bool:
    theirs = deciding.current(connection, [reference])
    visit = next((each for each in theirs if each.reference == reference), None)
    if not (visit and visit.referral_id):
        return False
    referral = referrals.of_patients(connection, [visit.patient])[visit.referral_id]
    last, asked = referral.last, (request.step, request.actor, request.day, request.note)
    if (last.step, last.actor, last.day, last.note) == asked:
        return True  # the same form, sent twice
    if standing(visit, theirs) != request.expected or visit.state not in request.step.starts:
        return False
    check_step(request.step, request.day, request.note, visit.report.identity.day, date.today())
    others = covered_with(visit, theirs)
    apart = {each.id for each in others if _is_beyond(request, each)}
    covered = [visit, *(each for each in others if each.id not in apart)]
    taken = event(request.step, covered, actor=request.actor, day=request.day, note=request.note)
    referrals.add(connection, referral, taken)
    for each in covered:
        audit.record(connection, request.actor, request.step, each.reference)
    after = [replace(each, referral_id=None) if each.id in apart else each for each in theirs]
    deciding.settle(connection, theirs, after)
    return True


def _is_beyond(request: Request, other: Visit) -> bool:
    """Ending a referral does not answer a visit that the person cannot see, or that came after."""
    if request.step.ends not in FINISHED:
        return False
    unseen = request.clinic not in (None, other.clinic)
    return unseen or other.report.counted_from > (request.day or date.max)
