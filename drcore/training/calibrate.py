"""Fits a trained bundle's probabilities and thresholds on the val split."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from drcore.evaluation.labels import Example
from drcore.imaging.field import Floats
from drcore.model.bundle import Calibration, Thresholds, open_bundle
from drcore.model.scores import threshold_for
from drcore.screening.finding import Scores
from drcore.training.recipe import Recipe

_FEWEST = 10  # on each side of a grade, to fit anything to it
_ENOUGH_TO_RAISE = 60  # referable photographs, to trust a threshold above the default bundle's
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


def referral_thresholds(
    recipe: Recipe, val: Sequence[tuple[Example, Scores]], gate: Thresholds
) -> Thresholds:
    """The gate's thresholds, with those for the grades beside them."""
    bare = gate.model_copy(update={"grades": None, "unsure": 1})
    if recipe.grader.architecture.output == "softmax":
        return bare
    referable = [scores.referable_probability for each, scores in val if (each.grade or 0) >= 2]
    refer = threshold_for(referable, recipe.sensitivity)
    unsure = threshold_for(referable, recipe.review_sensitivity)
    if len(referable) < _ENOUGH_TO_RAISE:
        default = open_bundle().card.thresholds
        assert default.grades
        refer, unsure = min(refer, default.grades[1]), min(unsure, default.unsure)
    return bare.referring_from(refer).model_copy(update={"unsure": unsure})


def gate_thresholds(val: Sequence[tuple[Example, Scores]]) -> Thresholds:
    """Refuses few good photographs, and calls no val fundus something else."""
    good = [scores.ungradable_probability for each, scores in val if each.gradable] or [0.5]
    strangest = max(scores.not_fundus_probability for _, scores in val)
    return Thresholds(
        ungradable=max(0.5, round(float(np.quantile(good, 1 - _GOOD_REFUSED)), 4)),
        not_fundus=max(_SURELY_NOT_FUNDUS, (1 + strangest) / 2),
    )
