"""Keeps one patient's referrals true to their visits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from sqlalchemy import Connection

from drcore.clinical import cover
from drcore.clinical.referral import PENDING, SYSTEM, Event, Referral, State, Step, why_reopen
from drcore.clinical.supersession import is_superseded, successors
from drcore.clinical.visit import Visit
from drcore.store import referrals
from drcore.store.columns import now

_NOT_CALLED_FOR = "No visit calls for it any longer."


def refer(
    connection: Connection,
    theirs: Sequence[Visit],
    known: Mapping[int, Referral],
    before: Mapping[int, Visit],
) -> list[Visit]:
    """Their visits, each under the referral that it needs. `before` has them as they were."""
    mine = {key: each for key, each in known.items() if each.patient == theirs[0].patient.id}
    later = successors(theirs) if len(theirs) > 1 else []
    visits = [_reviewed(visit, later, mine.get(visit.referral_id or 0)) for visit in theirs]
    under = _by_referral(visits)
    for number, visit in enumerate(visits):
        if (key := visit.referral_id) and cover.parts(visit, under[key], mine[key]):
            visits[number] = replace(visit, referral_id=None)
    for number, visit in enumerate(visits):
        if cover.calls_for_referral(visit) and not visit.referral_id:
            referral = _joined(visit, visits, mine)
            referral = referral or referrals.open_for(
                connection, visit.patient, [event(Step.OPEN, [visit])]
            )
            mine[referral.id], visits[number] = referral, replace(visit, referral_id=referral.id)
    under = _by_referral(visits)
    for key, referral in mine.items():
        covered = under[key]
        if not covered and referral.state in PENDING:
            mine[key] = referrals.add(
                connection, referral, event(Step.CLOSE, [], note=_NOT_CALLED_FOR)
            )
        elif why := _why_reopen(referral, covered, before):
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


def _why_reopen(referral: Referral, covered: Sequence[Visit], before: Mapping[int, Visit]) -> str:
    why = why_reopen(referral, cover.urgency_of(covered), cover.digests_of(covered))
    return why or cover.why_reopen_shared(referral, covered, before)


def _by_referral(visits: Sequence[Visit]) -> dict[int | None, list[Visit]]:
    under = defaultdict(list)
    for visit in visits:
        under[visit.referral_id].append(visit)
    return under


def _reviewed(visit: Visit, later: Sequence[Visit], referral: Referral | None) -> Visit:
    """Superseded or not, and out of a referral that it no longer calls for."""
    if not visit.decision:
        return visit
    yields = visit.held and not (referral and referral.in_hand)
    superseded = yields and is_superseded(visit, later)
    if superseded != visit.superseded:
        visit = replace(visit, superseded=superseded, note="")
    return replace(visit, referral_id=None) if referral and cover.leaves(visit, referral) else visit


def _joined(visit: Visit, theirs: Sequence[Visit], mine: Mapping[int, Referral]) -> Referral | None:
    others = ((each, mine[each.referral_id]) for each in theirs if each.referral_id)
    return next(
        (referral for other, referral in others if cover.joins(visit, other, referral)), None
    )


def _with_state(visit: Visit, referral: Referral | None) -> Visit:
    state, day = (referral.state, referral.last.day) if referral else (State.NONE, None)
    unchanged = (state, day) == (visit.state, visit.state_on)
    return visit if unchanged else replace(visit, state=state, state_on=day)
