"""How long a result waits for a visit's other photographs before anyone is told."""

from datetime import timedelta

from drcore.clinical.identity import Eye
from drcore.clinical.policy import Urgency
from drcore.clinical.report import Report

_USUAL_WAIT = timedelta(minutes=10)
LONGEST_WAIT = timedelta(hours=4)


def wait_before_telling(report: Report, *, sent: bool) -> timedelta:
    if report.signed or sent:
        return timedelta()  # a correction waits for nothing
    eyes = {each.eye for each in report.photographs}
    awaited = report.identity.patient and len(eyes) == 1 and eyes < set(Eye)
    can_wait = awaited and report.assessment.urgency is not Urgency.IMMEDIATE
    return LONGEST_WAIT if can_wait else _USUAL_WAIT
