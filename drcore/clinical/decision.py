"""What a visit's report should say now, from its files and any signed reading."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import combinations

from drcore.clinical.advice import Policy, due_date
from drcore.clinical.dates import counted_from
from drcore.clinical.doubts import doubts_about, identities, standing
from drcore.clinical.grades import Outcome
from drcore.clinical.identity import Identity, could_be_one_person
from drcore.clinical.policy import Assessment, Urgency, assess
from drcore.clinical.reading import Reading, assess_signed
from drcore.clinical.referral import State
from drcore.clinical.report import Report, ReportedPhotograph, keys
from drcore.clinical.visit import Evidence, Visit

_CARRIED = "The urgency is a grader's, signed while a photograph was filed under another visit."
_STANDS = "A newer model grades this visit lower. The referral that was already made stands."


def decide(
    visit: Visit,
    files: Sequence[Evidence],
    reading: Reading | None,
    policy: Policy,
    *,
    birth_dates: set[date],
    sent: bool,
) -> Report:
    """`sent` says whether anyone has been told of the visit, or is about to be."""
    current, stated = standing(files), identities(files)
    photographs = _reported([file.photograph for file in current])
    doubts = doubts_about(files, birth_dates=birth_dates)
    identity = _fullest(stated)
    assessment = _assess(photographs, reading, doubts, both_eyes=bool(identity.patient))
    stands = not reading and _referral_stands(visit, photographs, assessment.urgency, sent=sent)
    if stands:
        assessment = assessment.raised(visit.report.assessment.urgency, _STANDS)
    carried = max(file.signed_urgency or Urgency.ROUTINE for file in current)
    if carried.refers and carried > assessment.urgency:
        assessment, stands = assessment.raised(carried, _CARRIED), False
    start = counted_from(identity.day, visit.found_on)
    return Report(
        reference=visit.reference,
        identity=identity,
        counted_from=start,
        assessment=assessment,
        action=policy[assessment.urgency].action,
        due_on=visit.report.due_on if stands else due_date(assessment, start, policy),
        photographs=photographs,
        doubts=doubts,
        people=_in_conflict(stated, birth_dates),
        reading=reading,
        stands=stands,
    )


def _reported(photographs: Sequence[ReportedPhotograph]) -> tuple[ReportedPhotograph, ...]:
    """Pictures of something else count only as a failed attempt, when there is nothing more."""
    fundus = [each for each in photographs if each.outcome is not Outcome.NOT_FUNDUS]
    return tuple(sorted(fundus or photographs, key=_worst_first))


def _worst_first(photograph: ReportedPhotograph) -> tuple[int, int, bool, str]:
    """The order does not depend on file names."""
    return -photograph.urgency, -(photograph.grade or 0), not photograph.digest, photograph.digest


def _assess(
    photographs: Sequence[ReportedPhotograph],
    reading: Reading | None,
    doubts: Sequence[str],
    *,
    both_eyes: bool,
) -> Assessment:
    if not reading:
        return assess(photographs, both_eyes=both_eyes, doubts=doubts)
    unseen = [each for each in photographs if each.key not in reading.seen]
    changed = keys(photographs) != set(reading.seen)
    return assess_signed(reading, unseen, both_eyes=both_eyes, changed=changed, doubts=doubts)


def _referral_stands(
    visit: Visit, photographs: Sequence[ReportedPhotograph], urgency: Urgency, *, sent: bool
) -> bool:
    """A new model never lowers a referral that was sent or booked."""
    if not (visit.urgency and visit.urgency.refers and urgency < visit.urgency):
        return False
    last = visit.report
    if not last.digests <= {each.digest for each in photographs}:
        return False
    results = {None, *(each.result_id for each in photographs)}
    regraded = any(each.result_id not in results for each in last.photographs)
    return last.stands or (regraded and (sent or visit.state in (State.BOOKED, State.SEEN)))


def _in_conflict(stated: Sequence[Identity], birth_dates: set[date]) -> tuple[Identity, ...]:
    people = {
        Identity(patient_name=each.patient_name, birth_date=each.birth_date) for each in stated
    }
    elsewhere = birth_dates - {each.birth_date for each in stated}
    people |= {Identity(birth_date=each) for each in elsewhere}
    agree = all(could_be_one_person(*pair) for pair in combinations(people, 2))
    return () if agree else tuple(sorted(people - {Identity()}, key=_named_first))


def _named_first(person: Identity) -> tuple[bool, str]:
    return not person.patient_name, repr(person)


def _fullest(stated: Sequence[Identity]) -> Identity:
    """The fullest account of the patient, whichever order the files came in."""
    names = (each.patient_name for each in stated)
    return replace(
        stated[0],
        patient_name=max(names, key=lambda name: (len(name), name)),
        birth_date=min((each.birth_date for each in stated if each.birth_date), default=None),
        eye=None,
        disputed=False,
    )
