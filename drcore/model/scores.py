"""From logits to what is shown: probabilities, a grade, and whether to trust it."""

import math
from collections.abc import Sequence

import numpy as np

from drcore.clinical.finding import Scores
from drcore.clinical.grades import Grade
from drcore.imaging.field import Floats
from drcore.model.architecture import Architecture
from drcore.model.bundle import Card, Thresholds

_PLAIN_TO_SEE = 0.7


def score(card: Card, logits: Floats, gate_logits: Floats) -> Scores:
    probabilities = grade_probabilities(card, logits)
    grade, unsure = decide(probabilities, card.thresholds)
    said = by_name(card.grader, logits) | by_name(card.gate, gate_logits)
    oedema, other = said.get("oedema"), said.get("other_disease")
    return Scores(
        grade=grade,
        probabilities=tuple(probabilities.tolist()),
        unsure=unsure,
        ungradable_probability=said["ungradable"],
        not_fundus_probability=said["not_fundus"],
        oedema_probability=oedema,
        oedema=None if oedema is None else oedema >= card.thresholds.oedema,
        other_disease_probability=other,
        other_disease=None if other is None else other >= card.thresholds.other_disease,
    )


def by_name(architecture: Architecture, logits: Floats) -> dict[str, float]:
    """Each logit as a probability."""
    return dict(zip(architecture.logits, sigmoid(logits).tolist(), strict=True))


def grade_probabilities(card: Card, logits: Floats) -> Floats:
    if card.grader.output == "softmax":
        weights = np.exp(logits.astype(float) - logits.max())
        return np.asarray(weights / weights.sum())
    at_least = sigmoid(logits[:4] * np.array(card.calibration.scale) + card.calibration.shift)
    # A sign of a worse grade also counts towards every milder one.
    at_least = np.maximum.accumulate(at_least[::-1])[::-1]
    return np.asarray(np.abs(np.diff([1, *at_least, 0])))


def decide(probabilities: Floats, thresholds: Thresholds) -> tuple[Grade, bool]:
    """The grade, and whether it is too near a referral to clear."""
    grade = grade_of(probabilities, thresholds)
    near = probabilities[Grade.MODERATE :].sum() >= thresholds.unsure
    grave = probabilities[Grade.SEVERE :].sum() >= thresholds.unsure_of_severe
    return grade, not grade.referable and bool(near or grave)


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


def has_signs(scores: Scores) -> bool:
    """Whether there is retinopathy to show evidence for."""
    return scores.grade > Grade.NONE or scores.unsure or bool(scores.oedema)


def heat_strength(scores: Scores) -> float:
    """How likely retinopathy is. A borderline finding needs its evidence, so it never fades."""
    return max(1 - scores.probabilities[0], _PLAIN_TO_SEE if has_signs(scores) else 0)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits.astype(float) / 2))
