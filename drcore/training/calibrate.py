"""Fits a trained bundle's probabilities and thresholds on the val split."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from drcore.evaluation.labels import Example
from drcore.imaging.field import Floats
from drcore.model.bundle import Calibration, Thresholds
from drcore.screening.finding import Scores
from drcore.training.recipe import Recipe

_FEWEST = 10  # on each side of a grade, to fit anything to it
_SIGHT_THREATENING = 0.4  # under a half, because seeing such an eye late costs more than early
_GOOD_REFUSED = 0.015
_SURELY_NOT_FUNDUS = 0.98


def fit_calibration(logits: Floats, targets: Floats) -> Calibration:
    """Platt scaling, which also undoes the shift that balanced sampling gives."""
    fits = []
    for column, wanted in zip(logits.T, targets.T, strict=True):
        scale, shift = 1.0, 0.0
        if min(wanted.sum(), (1 - wanted).sum()) >= _FEWEST:
            fit = LogisticRegression(C=100).fit(column[:, None], wanted)
            if fit.coef_[0, 0] > 0:
                scale, shift = float(fit.coef_[0, 0]), float(fit.intercept_[0])
        fits.append((round(scale, 4), round(shift, 4)))
    scales, shifts = zip(*fits, strict=True)
    return Calibration(scale=scales, shift=shifts)


def referral_thresholds(recipe: Recipe, val: Sequence[tuple[Example, Scores]]) -> dict[str, object]:
    if recipe.grader.architecture.output == "softmax":
        return {"grades": None, "unsure": 1}
    referable = [scores.referable_probability for each, scores in val if (each.grade or 0) >= 2]
    refer, unsure = (
        # Never above a half: that would clear an eye that is more likely referable than not.
        min(0.5, round(float(np.quantile(referable, 1 - share)), 4))
        for share in (recipe.sensitivity, recipe.review_sensitivity)
    )
    return {"grades": (0.5, refer, _SIGHT_THREATENING, _SIGHT_THREATENING), "unsure": unsure}


def gate_thresholds(val: Sequence[tuple[Example, Scores]]) -> Thresholds:
    """Refuses few good photographs, and calls no val fundus something else."""
    good = [scores.ungradable_probability for each, scores in val if each.gradable] or [0.5]
    strangest = max(scores.not_fundus_probability for _, scores in val)
    return Thresholds(
        ungradable=max(0.5, round(float(np.quantile(good, 1 - _GOOD_REFUSED)), 4)),
        not_fundus=max(_SURELY_NOT_FUNDUS, (1 + strangest) / 2),
    )
