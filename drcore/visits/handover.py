"""When a visit's photographs all move to another, what people did for them goes too."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from drcore.clinical.identity import Identity, could_be_one_person, is_same_person
from drcore.clinical.referral import FINISHED, SYSTEM, Step
from drcore.clinical.visit import Visit
from drcore.store import audit, referrals, visits
from drcore.store.columns import now

_MAYBE_ANOTHER = "It was ended under another ID, which may have been someone else's."


def hand_over(
    connection: Connection, old: Visit, heir: Visit, who: Identity, theirs: Sequence[Visit]
) -> Visit:
    """`who` is the heir's patient as the photographs have it, and `theirs` are their visits."""
    audit.record(connection, SYSTEM, "took over", heir.reference, f"from visit {old.reference}")
    pass_readings(connection, old, heir, who)
    was = old.report.identity
    # An appointment was made for a person, and not for the photographs.
    known = [it.report.identity for it in theirs if it.urgency is not None and it.id != old.id]
    if not all(could_be_one_person(was, each) for each in (who, *known)):
        return heir
    return with_referral(connection, old, heir, sure=is_same_person(was, who))


def with_referral(connection: Connection, old: Visit, heir: Visit, *, sure: bool = True) -> Visit:
    """The heir, under a referral of its own patient that has the history of the old visit's."""
    if not old.referral_id:
        return heir
    known = referrals.of_patients(connection, [old.patient, heir.patient])
    source = known[old.referral_id]
    own = known[heir.referral_id] if heir.referral_id and heir.urgency is not None else None
    if own and (own.acted_on or not source.acted_on):
        return heir
    events = source.events
    if source.state in FINISHED and not sure:
        again = replace(source.last, step=Step.REOPEN, at=now(), actor=SYSTEM, day=None)
        events += (replace(again, note=_MAYBE_ANOTHER),)
    # Visits that shared a referral still do.
    theirs = (each for each in known.values() if each.patient == heir.patient.id)
    referral = next((each for each in theirs if each.events == events), None)
    referral = referral or referrals.open_for(connection, heir.patient, events)
    return replace(heir, referral_id=referral.id, state=referral.state, state_on=referral.last.day)


def pass_readings(connection: Connection, old: Visit, heir: Visit, who: Identity) -> None:
    """A reading is of the photographs, whoever's they are. A doubt that it answered is not."""
    signed = visits.readings(connection, [old.id, heir.id])
    if old.id not in signed or (heir.id in signed and heir.urgency is not None):
        return
    passed = signed[old.id]
    if who.patient_id != old.patient.patient_id:
        passed = [replace(each, doubts=(), visits_shown=()) for each in passed]
    earlier = [each for each in passed[:-1] if each not in signed.get(heir.id, [])]
    visits.add_readings(connection, heir.id, [*earlier, passed[-1]])
