import numpy as np
import pytest
import torch
from sklearn.utils.class_weight import compute_class_weight

from drcore.evaluation.labels import Example
from drcore.imaging.decode import read_pixels
from drcore.imaging.field import crop_to_field
from drcore.imaging.normalise import normalise
from drcore.training.crops import Crops
from drcore.training.losses import label_loss
from drcore.training.published import Published, smote
from drcore.training.recipe import load_recipe
from tests.pictures import encoded, eye

GRADES = [0, 0, 0, 0, 1, 1, 2, 2, 3, 4]


@pytest.fixture
def examples(site):
    paths = [site.put(f"{n}.jpg", encoded(eye(n % 4, size=128 + n))) for n in range(len(GRADES))]
    return [Example(path=p, grade=g, patient=p.name) for p, g in zip(paths, GRADES, strict=True)]


def test_smote_reaches_the_second_papers_counts_from_near_neighbours():
    grades = np.repeat(range(5), [1805, 370, 999, 193, 295])
    pictures = [np.array([number]) for number in range(len(grades))]
    blends = smote(pictures, grades, load_recipe("paper2-b3").grader.smote, 0)
    one, other = np.array([blend[:2] for blend in blends]).T
    assert np.bincount([*grades, *grades[one]]).tolist() == [1805, 1500, 1600, 1400, 1400]
    assert (grades[one] == grades[other]).all()
    assert set(abs(one - other)) == {1, 2, 3, 4, 5}


def test_the_first_papers_loss_is_torchs_with_inverse_frequency_weights(examples):
    samples = Published(examples, load_recipe("paper1").grader, 0, Crops())
    targets = torch.tensor(np.stack([samples[number].targets for number in range(10)]))
    assert sorted(targets.argmax(1).tolist()) == GRADES
    weights = compute_class_weight("balanced", classes=np.arange(5), y=GRADES)
    reference = torch.nn.CrossEntropyLoss(torch.tensor(weights).float())
    logits = torch.randn(6, 5, generator=torch.manual_seed(0))
    loss = label_loss(samples.stage, logits, targets[:6])
    torch.testing.assert_close(loss, reference(logits, targets[:6].argmax(1)))


def test_the_second_paper_trains_on_what_screening_sees_and_on_one_altered_copy(examples):
    stage = load_recipe("paper2-b3").grader
    samples = Published(examples, stage, 0, Crops())
    crop = crop_to_field(read_pixels(examples[0].path), 224)
    screened = normalise(crop.pixels, crop.inside, stage.architecture.normalisation)
    first, second = (
        [samples[start + n].picture.tobytes() for n in range(samples.epoch)]
        for start in (0, samples.epoch)
    )
    assert first.count(screened.tobytes()) == 1
    assert first != second
    assert set(first) == set(second)
    assert len(set(first)) == 2 * (4 + 3 + 4 + 1 + 1)  # a grade with one photograph has no blends
