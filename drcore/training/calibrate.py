"""Fits a trained bundle's probabilities and thresholds on the val split."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from drcore.clinical.finding import Scores
from drcore.clinical.grades import Grade
from drcore.evaluation.labels import Example
from drcore.imaging.field import Floats
from drcore.model.bundle import Calibration, Card, Thresholds
from drcore.model.scores import grade_probabilities, threshold_for
from drcore.training.recipe import Recipe
from drcore.training.samples import grade_targets

_FEWEST = 10  # on each side of a grade, to fit anything to it
_ENOUGH_TO_CHOOSE = 60  # referable photographs; with fewer, one wrong label sets the threshold
_GOOD_REFUSED = 0.015
_SURELY_NOT_FUNDUS = 0.98


def fit_calibration(
    val: Sequence[tuple[Example, Scores]], before: Calibration, prevalence: float | None
) -> Calibration:
    """Platt scaling of uncalibrated scores, which also undoes the shift from balanced sampling.

    A grade with too few photographs keeps the calibration from `before`.
    """
    logits = np.array([_logits(scores) for _, scores in val])
    targets = np.array([grade_targets(example) for example, _ in val])
    fits: list[tuple[float, float]] = []
    columns = zip(logits.T, targets.T, before.scale, before.shift, strict=True)
    for column, wanted, scale, shift in columns:
        if min((wanted == 1).sum(), (wanted == 0).sum()) >= _FEWEST:
            known = ~np.isnan(wanted)
            fit = LogisticRegression(C=100).fit(column[known, None], wanted[known])
            if fit.coef_[0, 0] > 0:
                scale, shift = float(fit.coef_[0, 0]), float(fit.intercept_[0])
                if prevalence and len(fits) + 1 == Grade.MODERATE:
                    shift += float(logit(prevalence) - logit(wanted[known].mean()))
        fits.append((round(scale, 4), round(shift, 4)))
    scales, shifts = zip(*fits, strict=True)
    return Calibration(scale=scales, shift=shifts)


def calibrated(scores: Scores, card: Card) -> Scores:
    return replace(scores, probabilities=tuple(grade_probabilities(card, _logits(scores))))


def _logits(scores: Scores) -> Floats:
    at_least = np.cumsum(scores.probabilities[::-1])[-2::-1]
    return np.asarray(logit(at_least.clip(1e-12, 1 - 1e-12)))


def referral_thresholds(
    recipe: Recipe, val: Sequence[tuple[Example, Scores]], before: Thresholds
) -> Thresholds:
    """With a small val, `before` stays."""
    if recipe.grader.architecture.output == "softmax":
        # Even where the likeliest grade is shown, an eye that is probably referable is not cleared.
        return before.model_copy(update={"grades": None, "unsure": 0.5, "unsure_of_severe": 1})
    referable = [scores.referable_probability for each, scores in val if each.referable]
    if len(referable) < _ENOUGH_TO_CHOOSE and before.grades:
        return before
    refer = threshold_for(referable, recipe.sensitivity)
    unsure = threshold_for(referable, recipe.review_sensitivity)
    return before.referring_from(refer).model_copy(update={"unsure": unsure})


def gate_thresholds(val: Sequence[tuple[Example, Scores]], before: Thresholds) -> Thresholds:
    """Refuses few good photographs, and calls no val fundus something else."""
    good = [scores.ungradable_probability for each, scores in val if each.gradable] or [0.5]
    strangest = max(scores.not_fundus_probability for _, scores in val)
    ungradable = max(0.5, round(float(np.quantile(good, 1 - _GOOD_REFUSED)), 4))
    not_fundus = max(_SURELY_NOT_FUNDUS, (1 + strangest) / 2)
    return before.model_copy(update={"ungradable": ungradable, "not_fundus": not_fundus})
