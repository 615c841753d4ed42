"""Keeps one patient's referrals true to their visits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from sqlalchemy import Connection

from drcore.clinical import cover
from drcore.clinical.referral import PENDING, SYSTEM, Event, Referral, State, Step, why_reopen
from drcore.clinical.supersession import is_superseded
from drcore.clinical.visit import Visit
from drcore.store import referrals
from drcore.store.columns import now

_NOT_CALLED_FOR = "No visit calls for it any longer."


def refer(
    connection: Connection, theirs: Sequence[Visit], known: Mapping[int, Referral]
) -> list[Visit]:
    """Their visits, each under the referral that it needs."""
    mine = {key: each for key, each in known.items() if each.patient == theirs[0].patient.id}
    visits = [_reviewed(visit, theirs, mine.get(visit.referral_id or 0)) for visit in theirs]
    for number, visit in enumerate(visits):
        if cover.calls_for_referral(visit) and not visit.referral_id:
            referral = _joined(visit, visits, mine)
            referral = referral or referrals.open_for(
                connection, visit.patient, [event(Step.OPEN, [visit])]
            )
            mine[referral.id], visits[number] = referral, replace(visit, referral_id=referral.id)
    for key, referral in mine.items():
        covered = [visit for visit in visits if visit.referral_id == key]
        if not covered and referral.state in PENDING:
            mine[key] = referrals.add(
                connection, referral, event(Step.CLOSE, [], note=_NOT_CALLED_FOR)
            )
        elif why := why_reopen(referral, cover.urgency_of(covered), cover.digests_of(covered)):
            mine[key] = referrals.add(connection, referral, event(Step.REOPEN, covered, note=why))
    return [_with_state(visit, mine.get(visit.referral_id or 0)) for visit in visits]


def event(
    step: Step,
    covered: Sequence[Visit],
    *,
    actor: str = SYSTEM,
    day: date | None = None,
    note: str = "",
) -> Event:
    urgency, digests = cover.urgency_of(covered), tuple(sorted(cover.digests_of(covered)))
    return Event(
        step=step, at=now(), actor=actor, day=day, note=note, urgency=urgency, digests=digests
    )


def _reviewed(visit: Visit, theirs: Sequence[Visit], referral: Referral | None) -> Visit:
    """Superseded or not, and out of a referral that no longer covers it."""
    if not visit.decision:
        return visit
    yields = visit.held and not (referral and referral.in_hand)
    superseded = yields and is_superseded(visit, theirs)
    if superseded != visit.superseded:
        visit = replace(visit, superseded=superseded, note="")
    out = referral and (cover.leaves(visit, referral) or cover.parts(visit, theirs, referral))
    return replace(visit, referral_id=None) if out else visit


def _joined(visit: Visit, theirs: Sequence[Visit], mine: Mapping[int, Referral]) -> Referral | None:
    others = ((each, mine[each.referral_id]) for each in theirs if each.referral_id)
    return next(
        (referral for other, referral in others if cover.joins(visit, other, referral)), None
    )


def _with_state(visit: Visit, referral: Referral | None) -> Visit:
    state, day = (referral.state, referral.last.day) if referral else (State.NONE, None)
    unchanged = (state, day) == (visit.state, visit.state_on)
    return visit if unchanged else replace(visit, state=state, state_on=day)
