"""The arithmetic of agreement. A measure that the data cannot give is NaN."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from scipy.stats import rankdata

from drcore.clinical.grades import Grade
from drcore.imaging.field import Floats

_RESAMPLES = 500
_CALIBRATION_BINS = 10
_ROC_POINTS = 200
# A table has a row for each photograph or visit, and these columns.
TRUTH, SHOWN, REFERABLE, SIGHT_THREATENING = range(4)


def agreement(table: Floats) -> dict[str, float]:
    truth, shown = table[:, TRUTH], table[:, SHOWN]
    referable, referred = truth >= Grade.MODERATE, shown >= Grade.MODERATE
    matrix = confusion(table)
    return {
        "accuracy": share(truth == shown),
        "misclassification_rate": share(truth != shown),
        "macro_f1": _average(_one_against_rest(matrix)["f1"], np.ones(len(Grade))),
        "quadratic_kappa": _quadratic_kappa(matrix),
        "referable_auc": auc(referable, table[:, REFERABLE]),
        "sight_threatening_auc": auc(truth >= Grade.SEVERE, table[:, SIGHT_THREATENING]),
        "referable_sensitivity": share(referred[referable]),
        "referable_specificity": share(~referred[~referable]),
        "severe_not_referred": share(~referred[truth >= Grade.SEVERE]),
        "calibration_error": sum(
            count * abs(said - seen) / len(table) for said, seen, count in reliability(table)
        ),
    }


def by_grade(table: Floats) -> dict[str, Floats]:
    """Each measure for each grade against the rest, then its plain and its weighted average."""
    matrix = confusion(table)
    support = matrix.sum(1)
    present = support + matrix.sum(0) > 0
    rates = {
        name: np.array([*values, _average(values, present), _average(values, support)])
        for name, values in _one_against_rest(matrix).items()
    }
    # These come from the averaged rates, because one grade's ratio is often infinite.
    sensitivity, specificity = rates["sensitivity"], rates["specificity"]
    return rates | {
        "positive_likelihood_ratio": _ratio(sensitivity, 1 - specificity),
        "negative_likelihood_ratio": _ratio(1 - sensitivity, specificity),
    }


def confusion(table: Floats) -> Floats:
    """A row for each true grade, and a column for each grade shown."""
    cells = (table[:, TRUTH] * len(Grade) + table[:, SHOWN]).astype(int)
    return np.bincount(cells, minlength=len(Grade) ** 2).reshape(len(Grade), -1)


def roc(positive: Floats, score: Floats) -> list[list[float]]:
    """False and true positive rates, from the strictest threshold to the most lenient."""
    if positive.all() or not positive.any():
        return []
    order = np.argsort(-score)
    ends = np.flatnonzero(np.diff(score[order], append=-1))  # tied scores pass together
    ends = ends[np.unique(np.linspace(0, len(ends) - 1, _ROC_POINTS).round().astype(int))]
    rates = [np.cumsum(side[order])[ends] / side.sum() for side in (~positive, positive)]
    return [[0, 0], *np.column_stack(rates).tolist()]


def reliability(table: Floats) -> list[list[float]]:
    """For each tenth of referable probability: its mean, the share truly referable, the count."""
    probability, referable = table[:, REFERABLE], table[:, TRUTH] >= Grade.MODERATE
    bins = np.minimum((probability * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    sums = (np.bincount(bins, probability), np.bincount(bins, referable), np.bincount(bins))
    return [[said / n, seen / n, int(n)] for said, seen, n in zip(*sums, strict=True) if n]


def intervals(
    measure: Callable[[Floats], dict[str, float] | dict[str, Floats]],
    table: Floats,
    patients: Sequence[str],
) -> dict[str, Floats]:
    """95% intervals. Patients are resampled whole, because their photographs are alike."""
    number = np.unique(patients, return_inverse=True)[1]
    count = number.max() + 1
    rng = np.random.default_rng(0)
    resamples = (
        np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(_RESAMPLES)
    )
    draws = [measure(np.repeat(table, times[number], axis=0)) for times in resamples]
    with warnings.catch_warnings(action="ignore"):  # a measure may be NaN in every draw
        ends = {
            name: np.nanpercentile([draw[name] for draw in draws], [2.5, 97.5], axis=0)
            for name in draws[0]
        }
    # Resampling finds no spread in a share of 0 or 1, which does not make it certain.
    return {name: np.where(each[0] < each[1], each, np.nan).T for name, each in ends.items()}


def share(flags: Floats) -> float:
    return float(_ratio(flags.sum(), len(flags)))


def _one_against_rest(matrix: Floats) -> dict[str, Floats]:
    """Precision is 0 for a grade that occurs and is never given, or the average would flatter."""
    found, total = matrix.diagonal(), matrix.sum()
    missed, false = matrix.sum(1) - found, matrix.sum(0) - found
    cleared = total - found - missed - false
    return {
        "accuracy": (found + cleared) / total,
        "misclassification_rate": (missed + false) / total,
        "precision": _ratio(found, np.maximum(found + false, missed > 0)),
        "sensitivity": _ratio(found, found + missed),
        "specificity": _ratio(cleared, cleared + false),
        "f1": _ratio(2 * found, 2 * found + missed + false),
        "negative_predictive_value": _ratio(cleared, cleared + missed),
        "false_positive_rate": _ratio(false, cleared + false),
        "false_negative_rate": _ratio(missed, found + missed),
    }


def _quadratic_kappa(observed: Floats) -> float:
    distance = np.subtract.outer(list(Grade), list(Grade)) ** 2
    by_chance = (np.outer(observed.sum(1), observed.sum(0)) * distance).sum() / observed.sum()
    return float(1 - _ratio((observed * distance).sum(), by_chance))


def auc(positive: Floats, score: Floats) -> float:
    count = positive.sum()
    wins = rankdata(score)[positive].sum() - count * (count + 1) / 2
    return float(_ratio(wins, count * (len(positive) - count)))


def _average(values: Floats, weights: Floats) -> float:
    known = ~np.isnan(values)
    return float(_ratio(values[known] @ weights[known], weights[known].sum()))


def _ratio(part: Floats | float, whole: Floats | float) -> Floats:
    return np.asarray(part / np.where(whole, whole, np.nan))
