"""Must the recipient be told again?"""

from dataclasses import dataclass
from datetime import date

from drcore.clinical.identity import Eye
from drcore.clinical.report import Report

_IN_A_DIGEST = ("Urgency", "Due date", "Patient ID", "Name", "Worst finding", "Other finding")


@dataclass(frozen=True, kw_only=True)
class Change:
    topic: str
    before: str
    after: str


def changes(told: Report, report: Report, *, in_digest: bool = False) -> list[Change]:
    """What someone who was sent `told` might act on, and is no longer so."""
    before, after = _facts(told), _facts(report)
    if not told.identity.issuer:
        after["Issuer"] = ""  # naming it makes nothing that they were sent untrue
    if gone := told.digests - report.digests:
        before["Photographs"] = f"{len(told.digests)}"
        after["Photographs"] = f"{len(gone)} of those taken out of this visit"
    return [
        Change(topic=topic, before=before[topic] or "none", after=after[topic] or "none")
        for topic in before
        if before[topic] != after[topic] and (topic in _IN_A_DIGEST or not in_digest)
    ]


def written(day: date | None) -> str:
    """With the month in letters, which no country misreads."""
    return f"{day.day} {day:%b %Y}" if day else ""


def _facts(report: Report) -> dict[str, str]:
    who, reading = report.identity, report.reading
    eyes = {each.eye: each.words for each in report.eye_grades}
    oedema = any(each.oedema for each in report.eye_grades)
    worst = [report.grade.words] if report.grade is not None else []
    return {
        "Urgency": report.assessment.urgency.words,
        "Due date": written(report.due_on),
        "Patient ID": who.patient_id,
        "Issuer": who.issuer,
        "Name": who.patient_name,
        "Date of birth": written(who.birth_date),
        "Doubts": " ".join(report.doubts).removesuffix("."),
        "Worst finding": ", ".join(worst + ["Macular oedema"] * oedema),
        "Right eye": eyes.get(Eye.RIGHT, ""),
        "Left eye": eyes.get(Eye.LEFT, ""),
        "Other finding": reading.other_finding if reading else "",
    }
