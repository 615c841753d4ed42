"""From logits to what is shown: probabilities, a grade, and whether to trust it."""

import math
from collections.abc import Sequence

import numpy as np

from drcore.clinical.finding import Scores
from drcore.clinical.grades import Grade, Outcome
from drcore.imaging.field import Floats
from drcore.model.bundle import Card, Thresholds

_DOUBTFUL_FUNDUS = 0.5
_PLAIN_TO_SEE = 0.7


def score(card: Card, logits: Floats, gate_logits: Floats) -> Scores:
    if not (np.isfinite(logits).all() and np.isfinite(gate_logits).all()):
        # A NaN passes no threshold, so it would read as grade 0.
        raise FloatingPointError("the network's output is not a number")
    if card.grader.output == "softmax":
        weights = np.exp(logits.astype(float) - logits.max())
        probabilities = weights / weights.sum()
    else:
        at_least = sigmoid(logits * np.array(card.calibration.scale) + card.calibration.shift)
        # A sign of a worse grade also counts towards every milder one.
        at_least = np.maximum.accumulate(at_least[::-1])[::-1]
        probabilities = np.abs(np.diff([1, *at_least, 0]))
    grade, unsure = decide(probabilities, card.thresholds)
    not_fundus, ungradable = sigmoid(gate_logits).tolist()
    return Scores(
        grade=grade,
        probabilities=tuple(probabilities.tolist()),
        unsure=unsure,
        ungradable_probability=ungradable,
        not_fundus_probability=not_fundus,
    )


def decide(probabilities: Floats, thresholds: Thresholds) -> tuple[Grade, bool]:
    """The grade, and whether it is too near the referral threshold to clear."""
    grade = grade_of(probabilities, thresholds)
    return grade, not grade.referable and bool(probabilities[2:].sum() >= thresholds.unsure)


def threshold_for(referable: Sequence[float], sensitivity: float) -> float:
    """The threshold that catches this share of these referable photographs' probabilities."""
    caught = float(np.quantile(referable, 1 - sensitivity, method="lower"))
    # Never above a half: that would clear an eye that is more likely referable than not.
    return min(0.5, math.floor(caught * 1e6) / 1e6)


def grade_of(probabilities: Floats, thresholds: Thresholds) -> Grade:
    """The referral threshold decides first, so the grade always agrees with the decision."""
    if thresholds.grades is None:
        return Grade(int(probabilities.argmax()))
    mild, moderate, severe, proliferative = (
        probabilities[grade:].sum() >= threshold
        for grade, threshold in enumerate(thresholds.grades, start=1)
    )
    if not moderate:
        return Grade.MILD if mild else Grade.NONE
    if proliferative:
        return Grade.PROLIFERATIVE
    return Grade.SEVERE if severe else Grade.MODERATE


def heat_strength(scores: Scores) -> float:
    """How likely retinopathy is. A borderline finding needs its evidence, so it never fades."""
    found = scores.grade > Grade.NONE or scores.unsure
    return max(1 - scores.probabilities[0], _PLAIN_TO_SEE if found else 0)


def outcome_of(scores: Scores, thresholds: Thresholds) -> tuple[Outcome, str]:
    if scores.not_fundus_probability >= thresholds.not_fundus:
        return Outcome.NOT_FUNDUS, "not a photograph of the retina"
    if scores.not_fundus_probability >= _DOUBTFUL_FUNDUS:
        return Outcome.UNGRADABLE, "it may not show the retina"
    if scores.ungradable_probability >= thresholds.ungradable:
        return Outcome.UNGRADABLE, "too blurred, dark, washed out or hidden to clear"
    return Outcome.GRADED, ""


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits.astype(float) / 2))
