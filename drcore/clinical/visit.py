"""A patient, a visit, and the evidence in it."""

from dataclasses import dataclass
from datetime import date, datetime

from drcore.clinical.dates import Backlog
from drcore.clinical.identity import Header, Identity
from drcore.clinical.policy import Urgency
from drcore.clinical.referral import State
from drcore.clinical.report import Report, ReportedPhotograph


@dataclass(frozen=True, kw_only=True)
class Patient:
    """A photograph with no ID has a patient of its own, whose issuer and ID are empty."""

    id: int
    issuer: str = ""
    patient_id: str = ""


@dataclass(frozen=True, kw_only=True)
class Visit:
    id: int
    reference: str
    key: str | None
    """Photographs with this key join the visit."""
    patient: Patient
    taken_on: date | None
    found_on: date
    backlog: Backlog
    superseded: bool = False
    note: str = ""
    """Why an upgrade put it back on the look-back list."""
    clinic: str = ""

    stale_since: datetime | None = None
    """Its evidence has changed since it was last decided."""
    version: int = 0
    decision: Report | None = None
    """The latest, once there is one."""
    seconds_to_result: float | None = None

    referral_id: int | None = None
    state: State = State.NONE
    """The referral's, repeated with its day so that lists need no join."""
    state_on: date | None = None

    deliver_at: datetime | None = None
    """When to work out who must be told of it."""
    digested: bool = False
    rescreened_from: Urgency | None = None
    """The urgency before a new model changed the result, until a person releases that change."""

    @property
    def report(self) -> Report:
        assert self.decision, "the visit has not been decided"
        return self.decision

    @property
    def urgency(self) -> Urgency | None:
        """None until it is decided, and once it is withdrawn."""
        return (
            None if not self.decision or self.decision.withdrawn else self.report.assessment.urgency
        )

    @property
    def held(self) -> bool:
        return self.backlog.held


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """One file that counts in a visit."""

    photograph: ReportedPhotograph
    identity: Identity
    header: Header
    """With the accession number, and the study, series and instance UIDs."""
    archive: str
    found_at: datetime
    overwritten: bool = False
    """By a later photograph of the same visit and eye."""
    shared: bool = False
    """The photograph counts in another visit too."""
    study_shared: bool = False
    """Its study also holds another patient ID."""
    id_shared: bool = False
    """Another patient has its ID, differently typed."""
    signed_urgency: Urgency | None = None
    """A grader's for this photograph, in whichever visit it then was."""
