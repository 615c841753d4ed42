"""Does a later visit supersede this one?"""

from collections.abc import Hashable, Sequence
from datetime import date

from drcore.clinical.dates import Backlog, implausible
from drcore.clinical.doubts import surely_one_patient
from drcore.clinical.identity import Eye
from drcore.clinical.policy import Urgency, worst
from drcore.clinical.reading import Quality
from drcore.clinical.report import Report
from drcore.clinical.visit import Visit


def successors(theirs: Sequence[Visit]) -> list[Visit]:
    """Of visits that would answer the same, only the latest. A test ID may have thousands."""
    dated = [
        (day, it) for it in theirs if it.urgency is not None and (day := _trusted_day(it.report))
    ]
    latest = {_answer(it.report): it for _, it in sorted(dated, key=lambda pair: pair[0])}
    return list(latest.values())


def is_superseded(visit: Visit, candidates: Sequence[Visit]) -> bool:
    """A referral that arrives late may be today's, from a clock that was reset to a likely year.

    So no visit that was found before it answers it.
    """
    late = visit.backlog is Backlog.LATE and visit.report.assessment.urgency.refers
    since = visit.found_on if late else date.min
    later = (each.report for each in candidates if each.found_on >= since)
    return any(supersedes(report, visit.report) for report in later)


def supersedes(later: Report, earlier: Report) -> bool:
    """For two visits of one patient, of which the earlier is held and was never booked."""
    if later.withdrawn or earlier.withdrawn or not surely_one_patient(later, earlier):
        return False
    before, after = _trusted_day(earlier), _trusted_day(later)
    if not (before and after and before < after):
        return False
    if not _eyes_at_stake(earlier) <= _eyes_seen(later):
        return False
    if later.assessment.urgency >= earlier.assessment.urgency or _may_clear(later, earlier):
        return True
    return bool(later.reading and later.signed and earlier.key in later.reading.visits_shown)


def _answer(later: Report) -> Hashable:
    """All that `supersedes` asks of a later visit, but for its date."""
    who = later.identity.patient_name, later.identity.birth_date, bool(later.doubts)
    found = _eyes_seen(later), later.assessment.urgency, later.assesses("oedema")
    return who, found, later.signed, later.reading and later.reading.visits_shown


def _eyes_seen(report: Report) -> frozenset[Eye | None]:
    return frozenset(each.eye for each in report.eye_grades if each.quality is Quality.GRADABLE)


def _may_clear(later: Report, earlier: Report) -> bool:
    """Without a grader who was shown it: never an urgent eye, nor what was not looked for."""
    if earlier.assessment.urgency >= Urgency.URGENT or (earlier.reading and earlier.reading.refer):
        return False
    oedema = earlier.oedema_signs or any(each.oedema for each in earlier.eye_grades)
    return not oedema or later.signed or later.assesses("oedema")


def _trusted_day(report: Report) -> date | None:
    """Asked again, since a decision keeps to the rules of the day that it was made."""
    day = report.identity.day
    return day if day == report.counted_from and not implausible(report.identity) else None


def _eyes_at_stake(report: Report) -> set[Eye]:
    """Those that made its urgency, or that refer. Both, where no one eye explains it."""
    urgency = report.assessment.urgency
    unmarked = worst([each for each in report.unseen if not each.eye])
    found = {each.eye: each.urgency for each in report.eye_grades}
    if unmarked.refers or urgency == unmarked or urgency not in found.values():
        return set(Eye)
    return {eye for eye in Eye if eye not in found or found[eye] == urgency or found[eye].refers}
