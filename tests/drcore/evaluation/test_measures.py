import numpy as np
import pytest
from sklearn import calibration, metrics

from drcore.evaluation.measures import agreement, by_grade, confusion, intervals, reliability, roc

GRADES = list(range(5))


def drawn(seed):
    """With seed 0, two grades never occur."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(GRADES if seed else [0, 2, 4], 200)
    shown = np.clip(truth + rng.choice([-2, 0, 0, 2], 200), 0, 4)
    scores = np.round((truth + rng.uniform(0, 4, (2, 200))) / 8, 1)
    return np.column_stack([truth, shown, *scores])


@pytest.mark.parametrize("seed", range(5))
def test_measures_match_scikit_learn(seed):
    truth, shown, referable, threatening = (table := drawn(seed)).T
    expected = {
        "accuracy": metrics.accuracy_score(truth, shown),
        "misclassification_rate": metrics.zero_one_loss(truth, shown),
        "macro_f1": metrics.f1_score(truth, shown, average="macro"),
        "quadratic_kappa": metrics.cohen_kappa_score(
            truth, shown, labels=GRADES, weights="quadratic"
        ),
        "referable_auc": metrics.roc_auc_score(truth >= 2, referable),
        "sight_threatening_auc": metrics.roc_auc_score(truth >= 3, threatening),
        "referable_sensitivity": metrics.recall_score(truth >= 2, shown >= 2),
        "referable_specificity": metrics.recall_score(truth < 2, shown < 2),
    }
    assert {name: agreement(table)[name] for name in expected} == pytest.approx(expected)
    assert (confusion(table) == metrics.confusion_matrix(truth, shown, labels=GRADES)).all()
    curve = metrics.roc_curve(truth >= 2, referable, drop_intermediate=False)
    np.testing.assert_allclose(roc(truth >= 2, referable), np.column_stack(curve[:2]))


@pytest.mark.parametrize("seed", range(5))
def test_measures_by_grade_match_scikit_learn(seed):
    truth, shown, *_ = (table := drawn(seed)).T
    ours = by_grade(table)
    for grade in np.unique(truth).astype(int):
        has, said = truth == grade, shown == grade
        positive, negative = metrics.class_likelihood_ratios(has, said)
        expected = {
            "accuracy": metrics.accuracy_score(has, said),
            "misclassification_rate": metrics.zero_one_loss(has, said),
            "precision": metrics.precision_score(has, said),
            "sensitivity": metrics.recall_score(has, said),
            "specificity": metrics.recall_score(~has, ~said),
            "f1": metrics.f1_score(has, said),
            "negative_predictive_value": metrics.precision_score(~has, ~said),
            "false_positive_rate": 1 - metrics.recall_score(~has, ~said),
            "false_negative_rate": 1 - metrics.recall_score(has, said),
            "positive_likelihood_ratio": positive,
            "negative_likelihood_ratio": negative,
        }
        assert {name: values[grade] for name, values in ours.items()} == pytest.approx(expected)
    for at, average in ((5, "macro"), (6, "weighted")):
        expected = metrics.precision_recall_fscore_support(truth, shown, average=average)[:3]
        averaged = [ours[name][at] for name in ("precision", "sensitivity", "f1")]
        assert averaged == pytest.approx(expected)


def test_the_calibration_plot_matches_scikit_learn():
    table = drawn(1)
    table[:, 2] = np.random.default_rng(0).random(len(table))
    seen, said = calibration.calibration_curve(table[:, 0] >= 2, table[:, 2], n_bins=10)
    np.testing.assert_allclose(np.array(reliability(table))[:, :2], np.column_stack([said, seen]))


def test_calibration_error_and_missed_severe_eyes():
    table = np.array([[0, 0, 0.05, 0], [0, 0, 0.05, 0], [3, 1, 0.05, 0], [4, 4, 1.0, 1]])
    assert agreement(table)["calibration_error"] == pytest.approx(0.85 / 4)
    assert agreement(table)["severe_not_referred"] == 0.5


def test_one_class_has_no_auc():
    assert np.isnan(agreement(np.array([[0, 0, 0.1, 0], [0, 0, 0.2, 0]]))["referable_auc"])


def test_more_copies_of_the_same_patients_do_not_narrow_an_interval():
    table, patients = drawn(1), np.arange(200).astype(str)
    once = intervals(agreement, table, patients)["accuracy"]
    copied = intervals(agreement, table.repeat(4, axis=0), patients.repeat(4))["accuracy"]
    assert once[0] < agreement(table)["accuracy"] < once[1]
    np.testing.assert_allclose(copied, once)


def test_a_grade_that_is_never_given_and_a_perfect_share_do_not_flatter():
    table = np.array([[0, 0, 0.1, 0], [2, 2, 0.9, 0], [4, 2, 0.9, 0]])
    assert by_grade(table)["precision"][5] == pytest.approx((1 + 0.5 + 0) / 3)
    assert np.isnan(intervals(agreement, table, ["a", "b", "c"])["referable_sensitivity"]).all()
