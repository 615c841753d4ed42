"""Works out what a visit's report should say now, from its files and any signed reading."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from drcore.clinical.advice import Policy, due_date
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Identity
from drcore.clinical.policy import Urgency, assess, counted_from
from drcore.clinical.reading import assess_signed
from drcore.clinical.referral import State
from drcore.clinical.report import Report, ReportedPhotograph, digests, identity_doubts, keys, shown
from drcore.store import outbox, visits
from drcore.store.columns import Row

_CARRIED = "The urgency is a grader's, signed while a photograph was filed under another visit."
_STANDS = "A newer model grades this visit lower. The referral that was already made stands."


def draft(connection: Connection, row: Row, files: Sequence[Row], policy: Policy) -> Report:
    standing = [file for file in files if not file.overwritten] or files
    exhibits = shown([_exhibit(file) for file in standing])
    identities = [file.identity for file in standing if file.outcome != Outcome.NOT_FUNDUS]
    identities = identities or [standing[0].identity]
    worst_now = max(exhibit.grade or 0 for exhibit in exhibits)
    doubts = identity_doubts(
        identities,
        birth_dates=visits.birth_dates(connection, row),
        shared=any(file.shared and file.grade is not None for file in standing),
        overwritten=any((file.grade or 0) > max(worst_now, Grade.MILD) for file in files),
    )
    both_eyes, stands = bool(row.patient_id), None
    if signoff := visits.latest_signoff(connection, row.id) if row.report else None:
        unseen = [exhibit for exhibit in exhibits if exhibit.key not in signoff.seen]
        changed = keys(exhibits) != set(signoff.seen)
        assessment = assess_signed(
            signoff, unseen, both_eyes=both_eyes, changed=changed, doubts=doubts
        )
    else:
        assessment = assess(exhibits, both_eyes=both_eyes, doubts=doubts)
        stands = _standing_referral(connection, row, exhibits, assessment.urgency)
        if stands:
            assessment = assessment.raised(stands, _STANDS)
    covered = {key.split()[0] for key in signoff.seen} if signoff else set()
    carried = Urgency(
        max((file.signed_urgency or 0) * (file.digest not in covered) for file in standing)
    )
    if carried.refers and carried > assessment.urgency:
        assessment = assessment.raised(carried, _CARRIED)
    identity = _patient(identities)
    start = counted_from(identity.taken_on, row.found_on)
    return Report(
        reference=row.reference,
        identity=identity,
        counted_from=start,
        assessment=assessment,
        action=policy[assessment.urgency].action,
        due_on=row.report.due_on if stands else due_date(assessment, start, policy),
        exhibits=exhibits,
        doubts=tuple(doubts),
        signoff=signoff,
        stands=bool(stands),
    )


def _standing_referral(
    connection: Connection, row: Row, exhibits: Sequence[ReportedPhotograph], urgency: Urgency
) -> Urgency | None:
    """A new model never lowers a referral that was sent or booked."""
    last: Report | None = row.report
    if not last or last.withdrawn or not digests(last.exhibits) <= digests(exhibits):
        return None
    before = last.assessment.urgency
    regraded = (
        {each.result_id for each in last.exhibits} - {each.result_id for each in exhibits} - {None}
    )
    if not (before.refers and urgency < before and (regraded or last.stands)):
        return None
    acted_on = (
        last.stands
        or row.state in (State.BOOKED, State.SEEN)
        or outbox.has_mail(connection, row.id)
    )
    return before if acted_on else None


def _exhibit(file: Row) -> ReportedPhotograph:
    graded = file.grade is not None
    return ReportedPhotograph(
        eye=file.identity.eye,
        outcome=Outcome(file.outcome or Outcome.UNREADABLE),
        grade=Grade(file.grade) if graded else None,
        unsure=graded and file.scores.unsure,
        path=file.path,
        reason=file.reason,
        digest=file.digest or "",
        result_id=file.result_id,
        model=file.model or "",
        scores=file.scores if graded else None,
    )


def _patient(identities: Sequence[Identity]) -> Identity:
    """The fullest account of the patient, whichever order the files came in."""
    names = (each.patient_name for each in identities)
    return replace(
        identities[0],
        patient_name=max(names, key=lambda name: (len(name), name)),
        birth_date=min((each.birth_date for each in identities if each.birth_date), default=None),
        eye=None,
        disputed=False,
    )
