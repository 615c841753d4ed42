"""How well findings agree with their labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import rankdata

from drcore.evaluation.labels import Example
from drcore.imaging.field import Floats
from drcore.screening.finding import Finding
from drcore.screening.grades import Grade, Outcome
from drcore.screening.identity import Eye
from drcore.screening.policy import Photograph, Urgency, assess

_RESAMPLES = 500
_CALIBRATION_BINS = 10
Measures = dict[str, Any]


@dataclass(frozen=True)
class Case:
    example: Example
    finding: Finding


def evaluate(cases: Sequence[Case]) -> Measures:
    """Every picture counts by its grade, however poor. Files with no picture are counted apart."""
    measures = _measure(cases)
    sources = sorted({case.example.source for case in cases})
    if len(sources) > 1:
        measures["sources"] = {
            source: _measure([case for case in cases if case.example.source == source])
            for source in sources
        }
    return measures


def _measure(cases: Sequence[Case]) -> Measures:
    scored = [(case.example, found.scores) for case in cases if (found := case.finding.result)]
    outcomes = [case.finding.outcome for case in cases]
    measures: Measures = {
        "photographs": len(cases),
        "outcomes": {each.value: outcomes.count(each) for each in Outcome if each in outcomes},
    }
    if not scored:
        return measures
    table = np.array([(ex.grade, each.grade, each.referable_probability) for ex, each in scored])
    measures |= agreement(table)
    measures["intervals"] = _intervals(table, [example.patient for example, _ in scored])
    measures["confusion"] = confusion(table).tolist()
    if visits := _by_visit(cases):
        measures["visits"] = visits
    return measures


def agreement(table: Floats) -> dict[str, float | None]:
    """The table has a row for each photograph: true grade, grade shown, referable probability."""
    truth, shown, probability = table.T
    referable, referred = truth >= Grade.MODERATE, shown >= Grade.MODERATE
    return {
        "accuracy": _share(truth == shown),
        "quadratic_kappa": _quadratic_kappa(confusion(table)),
        "referable_auc": _auc(referable, probability),
        "referable_sensitivity": _share(referred[referable]),
        "referable_specificity": _share(~referred[~referable]),
        "severe_not_referred": _share(~referred[truth >= Grade.SEVERE]),
        "calibration_error": _calibration_error(referable, probability),
    }


def confusion(table: Floats) -> Floats:
    """A row for each true grade, and a column for each grade shown."""
    cells = (table[:, 0] * len(Grade) + table[:, 1]).astype(int)
    return np.bincount(cells, minlength=len(Grade) ** 2).reshape(len(Grade), -1)


def _quadratic_kappa(observed: Floats) -> float | None:
    distance = np.subtract.outer(list(Grade), list(Grade)) ** 2
    by_chance = (np.outer(observed.sum(1), observed.sum(0)) * distance).sum() / observed.sum()
    return float(1 - (observed * distance).sum() / by_chance) if by_chance else None


def _auc(positive: Floats, score: Floats) -> float | None:
    count = positive.sum()
    pairs = count * (len(positive) - count)
    return (
        float((rankdata(score)[positive].sum() - count * (count + 1) / 2) / pairs)
        if pairs
        else None
    )


def _calibration_error(positive: Floats, probability: Floats) -> float:
    bins = np.minimum((probability * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, probability - positive)).sum() / len(positive))


def _share(flags: Floats) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _intervals(table: Floats, patients: Sequence[str]) -> dict[str, list[float]]:
    """95% intervals. Patients are resampled whole, because their photographs are alike."""
    number = np.unique(patients, return_inverse=True)[1]
    count = number.max() + 1
    rng = np.random.default_rng(0)
    draws = defaultdict(list)
    for _ in range(_RESAMPLES):
        times = np.bincount(rng.integers(count, size=count), minlength=count)
        for name, value in agreement(np.repeat(table, times[number], axis=0)).items():
            if value is not None:
                draws[name].append(value)
    return {name: np.percentile(values, [2.5, 97.5]).tolist() for name, values in draws.items()}


def _by_visit(cases: Sequence[Case]) -> Measures:
    """Patients with both eyes labelled, through the same policy as screening."""
    patients = defaultdict(list)
    for case in cases:
        patients[case.example.patient].append(case)
    rows = [
        (
            max(case.example.grade or 0 for case in visit),
            assess([_photograph(case) for case in visit], both_eyes=True).urgency,
        )
        for visit in patients.values()
        if {case.example.eye for case in visit} >= set(Eye)
    ]
    if not rows:
        return {}
    truth, urgency = np.array(rows).T
    referable = truth >= Grade.MODERATE
    return {
        "count": len(rows),
        "referable": int(referable.sum()),
        "referable_referred": _share(urgency[referable] >= Urgency.REFERRAL),
        "referable_sent_to_review": _share(urgency[referable] == Urgency.REVIEW),
        "others_cleared": _share(urgency[~referable] < Urgency.REVIEW),
        "others_sent_to_review": _share(urgency[~referable] == Urgency.REVIEW),
    }


def _photograph(case: Case) -> Photograph:
    graded = case.finding.graded
    return Photograph(
        eye=case.example.eye,
        outcome=case.finding.outcome,
        grade=graded.scores.grade if graded else None,
        unsure=bool(graded and graded.scores.unsure),
    )
