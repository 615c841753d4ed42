import numpy as np
import pytest
from sklearn import metrics

from drcore.errors import Problem
from drcore.evaluation.labels import Example, read_labels, with_splits
from drcore.evaluation.measures import agreement, confusion


@pytest.mark.parametrize("seed", range(5))
def test_measures_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice([0, 1, 2, 3, 4] if seed else [0, 2, 4], 200)
    shown = np.clip(truth + rng.choice([-2, 0, 0, 2], 200), 0, 4)
    probability = np.round((truth + rng.uniform(0, 4, 200)) / 8, 1)
    table = np.column_stack([truth, shown, probability])
    grades = list(range(5))
    expected = {
        "accuracy": metrics.accuracy_score(truth, shown),
        "quadratic_kappa": metrics.cohen_kappa_score(
            truth, shown, labels=grades, weights="quadratic"
        ),
        "referable_auc": metrics.roc_auc_score(truth >= 2, probability),
        "referable_sensitivity": metrics.recall_score(truth >= 2, shown >= 2),
        "referable_specificity": metrics.recall_score(truth < 2, shown < 2),
    }
    assert {name: agreement(table)[name] for name in expected} == pytest.approx(expected)
    assert (confusion(table) == metrics.confusion_matrix(truth, shown, labels=grades)).all()


def test_calibration_error_and_missed_severe_eyes():
    table = np.array([[0, 0, 0.05], [0, 0, 0.05], [3, 1, 0.05], [4, 4, 1.0]])
    assert agreement(table)["calibration_error"] == pytest.approx(0.85 / 4)
    assert agreement(table)["severe_not_referred"] == 0.5


def test_one_class_has_no_auc():
    assert agreement(np.array([[0, 0, 0.1], [0, 0, 0.2]]))["referable_auc"] is None


def test_no_patient_is_on_both_sides_of_a_split():
    examples = [Example(path=None, grade=0, patient=str(number // 2)) for number in range(200)]
    splits = [each.split for each in with_splits(examples)]
    assert splits[::2] == splits[1::2]
    assert set(splits) == {"train", "val"}


@pytest.mark.parametrize(
    ("row", "cause"), [("a.jpg,5", "line 2: the grade"), ("b.jpg,1", "line 2: there is no")]
)
def test_a_wrong_label_names_its_line(row, cause, tmp_path):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "labels.csv").write_text(f"file,grade\n{row}\n")
    with pytest.raises(Problem, match=cause):
        read_labels(tmp_path / "labels.csv")
