"""What each urgency asks for, and by when. A site changes both in its settings."""

from dataclasses import dataclass
from datetime import date

from dateutil.relativedelta import relativedelta

from drcore.clinical.policy import Assessment, Urgency


@dataclass(frozen=True, kw_only=True)
class Advice:
    action: str
    days: int = 0
    months: int = 0

    def due(self, start: date) -> date:
        return start + relativedelta(days=self.days, months=self.months)


Policy = dict[Urgency, Advice]

DEFAULT_POLICY: Policy = {
    Urgency.IMMEDIATE: Advice(action="Immediate specialist care", days=7),
    Urgency.URGENT: Advice(action="Urgent ophthalmology consultation", days=28),
    Urgency.REFERRAL: Advice(action="Refer to ophthalmology", days=90),
    Urgency.REVIEW: Advice(action="A grader looks, or the patient is photographed again", days=28),
    Urgency.FOLLOW_UP: Advice(action="Follow up in 6 to 12 months", months=6),
    Urgency.ROUTINE: Advice(action="Routine annual screening", months=12),
}


def due_date(assessment: Assessment, start: date, policy: Policy) -> date:
    """Any reason for review brings the date forward to a review's, and never puts it back."""
    due = policy[assessment.urgency].due(start)
    return min(due, policy[Urgency.REVIEW].due(start)) if assessment.reasons else due
