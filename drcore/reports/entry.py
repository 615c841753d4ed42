"""One version of a visit as it goes into a patient's record, whatever the standard."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from drcore.clinical import entries
from drcore.clinical.corrections import Change, changes
from drcore.clinical.entries import EntryStatus, EyeFinding, Flag, Order
from drcore.clinical.report import Report
from drcore.reports.render import render
from drcore.settings.rules import Letterhead
from drcore.store.messages import Delivery, Kind, Message, Told


@dataclass(frozen=True, kw_only=True)
class Entry:
    token: str
    """Its identifiers follow from this, so a second attempt is known for a repeat."""
    made_at: datetime
    version: int
    report: Report
    """For a withdrawal, the last one that was sent."""
    order: Order
    withdrawn: bool
    earlier: tuple[Told, ...]
    """What it replaces or withdraws, oldest first."""
    letterhead: Letterhead

    @classmethod
    def of(
        cls, message: Message, delivery: Delivery, earlier: list[Told], letterhead: Letterhead
    ) -> "Entry":
        return cls(
            token=message.token,
            made_at=message.created_at.astimezone().replace(microsecond=0),
            version=delivery.version,
            report=delivery.report,
            order=delivery.order or Order(),
            withdrawn=message.kind is Kind.RETRACTION,
            earlier=tuple(earlier),
            letterhead=letterhead,
        )

    @property
    def status(self) -> EntryStatus:
        if self.withdrawn:
            return EntryStatus.WITHDRAWN
        return entries.status_of(self.report, [each.report for _, each in self.earlier])

    @property
    def replaces(self) -> int | None:
        return self.earlier[-1][1].version if self.earlier else None

    @property
    def changes(self) -> list[Change]:
        return changes(self.earlier[-1][1].report, self.report) if self.earlier else []

    @property
    def flag(self) -> Flag:
        return entries.flag_of(self.report.assessment.urgency)

    @cached_property
    def findings(self) -> list[EyeFinding]:
        return entries.eye_findings(self.report)

    @property
    def models(self) -> str:
        return ", ".join(sorted({each.model for each in self.report.photographs} - {""}))

    @property
    def patient_id(self) -> str:
        return self.order.patient_id or self.report.identity.patient_id

    @property
    def name(self) -> tuple[str, ...]:
        """Family, given and middle name, and prefix and suffix, as far as they are known."""
        if written := self.order.facts.patient_name.strip("=").partition("=")[0]:
            return tuple(written.split("^")[:5])
        return tuple(self.report.identity.patient_name.split(", ", 1))

    @cached_property
    def words(self) -> list[list[str]]:
        """The lines of the result, and then those of its small print."""
        blocks = render("entry.txt", entry=self).strip().split("\n\n")
        return [
            ["".join(filter(str.isprintable, line)) for line in block.split("\n")]
            for block in blocks
        ]

    @property
    def lines(self) -> list[str]:
        return [line for block in self.words for line in block]
