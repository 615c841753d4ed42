"""How well findings agree with their labels: by photograph, by visit and by source."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from drcore.clinical.finding import Finding, Scores
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye
from drcore.clinical.policy import Urgency, assess, photograph_of
from drcore.evaluation import measures
from drcore.evaluation.labels import Example
from drcore.evaluation.measures import REFERABLE, SIGHT_THREATENING, TRUTH, intervals, share
from drcore.imaging.field import Floats

Summary = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)
_ROWS = [*(str(grade.value) for grade in Grade), "macro", "weighted"]
_DISMISSED: dict[str, Any] = {
    "grade": Grade.NONE,
    "probabilities": (1, 0, 0, 0, 0),
    "unsure": False,
}
_FEWEST_FROM_A_CAMERA = 20  # cameras that put a serial number in their name would flood the page


@dataclass(frozen=True)
class Case:
    example: Example
    finding: Finding

    @property
    def scores(self) -> Scores | None:
        """Screening refers no picture that it takes for something else, so nor does this."""
        if not (result := self.finding.result):
            return None
        return result.scores if self.finding.graded else replace(result.scores, **_DISMISSED)


def summarise(cases: Sequence[Case]) -> Summary:
    """Every picture counts by its grade, however poor. Files with no picture are counted apart."""
    summary = _summary(cases)
    if any(case.example.source for case in cases):
        sources = _grouped(cases, lambda case: case.example.source)
    else:
        cameras = _grouped(cases, lambda case: case.finding.header.camera)
        sources = {
            name: each for name, each in cameras.items() if len(each) >= _FEWEST_FROM_A_CAMERA
        }
    if any(len(each) < len(cases) for each in sources.values()):
        summary["sources"] = {
            name or "Not stated": _summary(sources[name]) for name in sorted(sources)
        }
    return summary


def brief(summary: Summary) -> Summary:
    """Without the curves and the table by grade, for a model card."""
    return {
        name: brief(value) if isinstance(value, dict) else value
        for name, value in summary.items()
        if name not in ("grades", "roc", "reliability")
    }


def _summary(cases: Sequence[Case]) -> Summary:
    outcomes = Counter(case.finding.outcome for case in cases)
    summary: Summary = {
        "photographs": len(cases),
        "patients": len({case.example.patient for case in cases}),
        "outcomes": {each.value: outcomes[each] for each in Outcome if each in outcomes},
    }
    scored = [(case.example, scores) for case in cases if (scores := case.scores)]
    if not scored:
        return summary
    table = np.array(
        [
            (example.grade, each.grade, each.referable_probability, sum(each.probabilities[3:]))
            for example, each in scored
        ]
    )
    patients = [example.patient for example, _ in scored]
    rates, ranges = measures.by_grade(table), intervals(measures.by_grade, table, patients)
    summary |= _with_intervals(measures.agreement, table, patients) | {
        "confusion": measures.confusion(table),
        "grades": {
            row: {name: rates[name][at] for name in rates}
            | {"intervals": {name: ranges[name][at] for name in rates}}
            for at, row in enumerate(_ROWS)
        },
        "roc": {
            name: measures.roc(table[:, TRUTH] >= grade, table[:, column])
            for name, grade, column in (
                ("referable", Grade.MODERATE, REFERABLE),
                ("sight_threatening", Grade.SEVERE, SIGHT_THREATENING),
            )
        },
        "reliability": measures.reliability(table),
    }
    if oedema := _oedema(cases):
        summary["oedema"] = oedema
    if visits := _by_visit(cases):
        summary["visits"] = visits
    return dict(_as_json(summary))


def _oedema(cases: Sequence[Case]) -> Summary:
    known = [
        (case, scores)
        for case in cases
        if (scores := case.scores) and None not in (case.example.oedema, scores.oedema)
    ]
    if not known:
        return {}
    table = np.array(
        [
            (
                case.example.oedema,
                scores.oedema,
                scores.oedema_probability,
                urgency_of([case], both_eyes=False),
            )
            for case, scores in known
        ]
    )
    patients = [case.example.patient for case, _ in known]
    counts = {"count": len(table), "with_oedema": int(table[:, TRUTH].sum())}
    return counts | _with_intervals(_oedema_agreement, table, patients)


def _oedema_agreement(table: Floats) -> dict[str, float]:
    (truth, named), (probability, urgency) = table.T[:2] > 0, table.T[2:]
    return {
        "auc": measures.auc(truth, probability),
        "sensitivity": share(named[truth]),
        "specificity": share(~named[~truth]),
        "cleared": share(urgency[truth] < Urgency.REVIEW),
    }


def _by_visit(cases: Sequence[Case]) -> Summary:
    """Visits with both eyes labelled, through the same policy as screening."""
    visits = {
        key: visit
        for key, visit in _grouped(cases, lambda c: (c.example.patient, c.example.visit)).items()
        if {case.example.eye for case in visit} >= set(Eye)
    }
    if not visits:
        return {}
    table = np.array(
        [
            (
                max(case.example.grade or 0 for case in visit),
                urgency_of(visit, both_eyes=True),
            )
            for visit in visits.values()
        ]
    )
    counts = {"count": len(table), "referable": (table[:, TRUTH] >= Grade.MODERATE).sum()}
    return counts | _with_intervals(_decisions, table, [patient for patient, _ in visits])


def _decisions(table: Floats) -> dict[str, float]:
    truth, urgency = table.T
    referable, others = urgency[truth >= Grade.MODERATE], urgency[truth < Grade.MODERATE]
    return {
        "referable_referred": share(referable >= Urgency.REFERRAL),
        "referable_sent_to_review": share(referable == Urgency.REVIEW),
        "others_cleared": share(others < Urgency.REVIEW),
        "others_sent_to_review": share(others == Urgency.REVIEW),
    }


def urgency_of(cases: Sequence[Case], *, both_eyes: bool) -> Urgency:
    photographs = [photograph_of(case.finding, case.example.eye) for case in cases]
    return assess(photographs, both_eyes=both_eyes).urgency


def _with_intervals(
    measure: Callable[[Floats], dict[str, float]], table: Floats, patients: Sequence[str]
) -> Summary:
    return {**measure(table), "intervals": intervals(measure, table, patients)}


def _grouped(cases: Sequence[Case], key: Callable[[Case], Key]) -> dict[Key, list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return groups


def _as_json(value: Any) -> Any:
    """Plain numbers, and null for NaN, which JSON does not have."""
    match value:
        case np.ndarray() | np.generic():
            return _as_json(value.tolist())
        case dict():
            return {name: _as_json(each) for name, each in value.items()}
        case list():
            return [_as_json(each) for each in value]
        case float():
            return None if math.isnan(value) else round(value, 6)
    return value
