"""Sets a bundle's referral threshold for one site, and checks it on other patients."""

import math
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

import numpy as np
from scipy.stats import binom

from drcore.errors import JobError
from drcore.evaluation.summary import Case, Summary, brief, summarise
from drcore.model.bundle import Bundle, Thresholds
from drcore.model.scores import decide, threshold_for

_DOUBT = 0.05
_FEWEST_OTHERS = 20  # patients with no referable disease, to show what the threshold costs


def for_site(bundle: Bundle, cases: Sequence[Case], sensitivity: float) -> Bundle:
    """The bundle with a new threshold, and its check among the results on its card."""
    learnt = {case.example.patient for case in cases if was_trained_on(case, bundle)}
    choosing, checking = _halves(
        [case for case in cases if case.scores and case.example.patient not in learnt]
    )
    # With fewer, even catching them all would not show the target with 95% confidence.
    fewest = math.ceil(math.log(_DOUBT) / math.log(sensitivity))
    choosers, checkers = len(_referable(choosing)), len(_referable(checking))
    others = len({case.example.patient for case in checking}) - checkers
    if min(choosers, checkers) < fewest or others < _FEWEST_OTHERS:
        raise JobError(
            f"Too few patients to set a sensitivity of {sensitivity:g}. It takes {fewest} with "
            f"referable disease to choose the threshold, from outside any test split, and {fewest} "
            f"more with {_FEWEST_OTHERS} others to check it. Here there are {choosers}, "
            f"{checkers} and {others}, without the {len(learnt)} that the model trained on."
        )
    probabilities = [
        case.scores.referable_probability
        for case in choosing
        if case.scores and case.example.referable
    ]
    # The most misses among these patients that would still show the target with that confidence.
    allowed = max(0, binom.ppf(_DOUBT, choosers, 1 - sensitivity) - 1)
    threshold = threshold_for(probabilities, 1 - allowed / choosers)
    before = bundle.card.thresholds.grades[1] if bundle.card.thresholds.grades else None
    thresholds = bundle.card.thresholds.referring_from(threshold)
    check = summarise([_regraded(case, thresholds) for case in checking])
    if check["referable_sensitivity"] < sensitivity:
        raise JobError(
            f"The threshold did not hold: it caught {check['referable_sensitivity']:.1%} on the "
            f"patients kept to check it, for a target of {sensitivity:.1%}. Label more patients."
        )
    site: Summary = {
        "target_sensitivity": sensitivity,
        "threshold": threshold,
        "threshold_before": before,
        "check": brief(check),
    }
    # The card's other results were measured at the old threshold.
    return bundle.changed(thresholds=thresholds, results={"site": site})


def was_trained_on(case: Case, bundle: Bundle) -> bool:
    return bool(case.finding.result and bundle.has_seen(case.finding.result.digest))


def _halves(cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """Patients are dealt in turn, so that the halves are alike. Test rows only ever check."""
    referable = _referable(cases)
    tested = {case.example.patient for case in cases if case.example.split == "test"}
    dealt = sorted(
        {case.example.patient for case in cases} - tested,
        key=lambda patient: (patient in referable, sha256(patient.encode()).digest()),
    )
    choosers = set(dealt[::2])
    return (
        [case for case in cases if case.example.patient in choosers],
        [case for case in cases if case.example.patient not in choosers],
    )


def _referable(cases: Sequence[Case]) -> set[str]:
    return {case.example.patient for case in cases if case.example.referable}


def _regraded(case: Case, thresholds: Thresholds) -> Case:
    result = case.finding.result
    assert result
    grade, unsure = decide(np.array(result.scores.probabilities), thresholds)
    result = replace(result, scores=replace(result.scores, grade=grade, unsure=unsure))
    return Case(case.example, replace(case.finding, result=result))
