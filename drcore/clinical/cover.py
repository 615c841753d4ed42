"""Which visits a referral covers."""

from collections.abc import Collection, Mapping
from datetime import date

from drcore.clinical.doubts import surely_one_patient
from drcore.clinical.identity import could_be_one_person
from drcore.clinical.policy import Urgency
from drcore.clinical.referral import FINISHED, PENDING, Referral, State
from drcore.clinical.visit import Visit


def calls_for_referral(visit: Visit) -> bool:
    return not visit.superseded and (visit.urgency or Urgency.ROUTINE) >= Urgency.REVIEW


def joins(visit: Visit, other: Visit, referral: Referral) -> bool:
    """Whether a visit comes under the referral of the patient's other visit, and needs no new one.

    A review never does: whoever closes one should not end a referral with it.
    """
    if referral.state not in PENDING or (referral.last.day or date.max) < visit.found_on:
        return False
    refer = all(each.urgency and each.urgency.refers for each in (visit, other))
    alike = (visit.clinic, visit.held) == (other.clinic, other.held)
    return refer and alike and surely_one_patient(visit.report, other.report)


def leaves(visit: Visit, referral: Referral) -> bool:
    """A booking outlasts a lower grade, and so does a referral that a person reopened after it."""
    if calls_for_referral(visit):
        return False
    if visit.urgency is None:
        return referral.state in PENDING
    return referral.state is State.OPEN and referral.last.urgency >= Urgency.REVIEW


def parts(visit: Visit, covered: Collection[Visit], referral: Referral) -> bool:
    """Whether a visit that shares a referral now needs its own, so that ending it ends no other."""
    if referral.state not in PENDING or not calls_for_referral(visit):
        return False
    shared = [each for each in covered if calls_for_referral(each)]
    first = min(shared, key=lambda each: each.id, default=visit)
    if not could_be_one_person(first.report.identity, visit.report.identity):
        return True
    only_review = visit.urgency is Urgency.REVIEW and urgency_of(shared).refers
    return only_review and referral.state is State.OPEN


def why_reopen_shared(
    referral: Referral, covered: Collection[Visit], before: Mapping[int, Visit]
) -> str:
    """One visit can grow more urgent while another keeps the referral's urgency as it was."""
    if referral.state not in FINISHED or len(covered) < 2:
        return ""
    for visit in filter(calls_for_referral, covered):
        was, urgency = before[visit.id].urgency, visit.report.assessment.urgency
        if was is not None and urgency > was:
            return f"Visit {visit.reference} rose from {was.words} to {urgency.words}."
    return ""


def urgency_of(covered: Collection[Visit]) -> Urgency:
    calling = [each.report.assessment.urgency for each in covered if calls_for_referral(each)]
    return max(calling, default=Urgency.ROUTINE)


def digests_of(covered: Collection[Visit]) -> set[str]:
    return {digest for each in covered if each.decision for digest in each.report.digests}
