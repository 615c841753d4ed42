import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st

from drcore.errors import JobError
from drcore.imaging import evidence
from drcore.imaging.evidence import overlay
from drcore.model import screener as module
from drcore.model.bundle import open_bundle
from drcore.model.scores import decide, score
from drcore.model.torch_runtime import TorchRuntime
from tests.pictures import SICK, encoded, eye, jpeg

CARD = open_bundle().card
GATE = np.zeros(len(CARD.gate.logits))


def test_a_healthy_eye_is_clear_and_its_heatmap_is_quiet(screen):
    result = screen(jpeg()).result
    assert result.scores.grade == 0
    assert overlay(result.preview, result.heatmap) == result.preview


def test_an_eye_full_of_lesions_is_referred_and_its_heatmap_shows(screen):
    result = screen(jpeg(lesions=SICK)).result
    assert result.scores.grade >= 2
    assert max(result.heatmap) > 200
    assert overlay(result.preview, result.heatmap) != result.preview


@pytest.mark.parametrize(
    "spoil",
    [lambda p: cv2.GaussianBlur(p, (0, 0), 16), lambda p: p // 16, lambda p: 215 + p // 10],
    ids=["blurred", "dark", "washed out"],
)
def test_a_poor_photograph_is_ungradable_and_keeps_a_grade(spoil, screen):
    finding = screen(encoded(spoil(eye())))
    assert finding.outcome == "ungradable"
    assert finding.graded


@pytest.mark.parametrize("framed", [False, True])
@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea"])
def test_other_pictures_are_not_fundus(name, framed, screen):
    pixels = cv2.resize(getattr(skimage.data, name)(), (512, 512))
    if framed:
        pixels = cv2.copyTo(
            pixels, cv2.circle(np.zeros((512, 512), np.uint8), (256, 256), 250, 1, -1)
        )
    assert screen(encoded(pixels)).outcome == "not_fundus"


@given(st.lists(st.floats(-40, 40), min_size=4, max_size=4))
def test_the_grade_shown_agrees_with_the_referral_decision(logits):
    scores = score(CARD, np.array(logits + [0] * len(CARD.grader.extras)), GATE)
    assert sum(scores.probabilities) == pytest.approx(1)
    assert min(scores.probabilities) >= 0
    assert scores.grade.referable == (scores.referable_probability >= CARD.thresholds.grades[1])
    assert not (scores.unsure and scores.grade.referable)


def test_a_small_chance_of_severe_disease_is_not_cleared():
    assert decide(np.array([0.9, 0.04, 0.06, 0, 0]), CARD.thresholds) == (0, False)
    assert decide(np.array([0.9, 0.04, 0, 0, 0.06]), CARD.thresholds) == (0, True)


def test_a_model_that_gives_no_number_clears_nobody(screen, screener, monkeypatch):
    monkeypatch.setattr(
        screener, "grader", lambda _: (np.full((1, 4), np.nan), np.zeros((1, 26, 26)))
    )
    screener.grader.batch = 1
    with pytest.raises(JobError, match="not a number"):
        screen(jpeg())


def test_the_batched_path_keeps_order_and_scores(screener, tmp_path, monkeypatch):
    paths = [tmp_path / str(number) for number in range(4)]
    for path, data in zip(paths, [jpeg(), b"", jpeg(lesions=SICK), b"text"], strict=True):
        path.write_bytes(data)
    monkeypatch.setattr(
        module, "open_runtime", lambda bundle, part, _: TorchRuntime(bundle, part, "cpu")
    )
    batched = list(module.Screener(open_bundle(), "as for a GPU").screen(paths))
    assert [each.outcome for each in batched] == ["graded", "unreadable", "graded", "unsupported"]
    for one, other in zip(batched[::2], screener.screen(paths[::2]), strict=True):
        expected = pytest.approx(other.result.scores.probabilities, abs=1e-3)
        assert one.result.scores.probabilities == expected


def test_the_first_papers_overlay_is_jet_from_blue_to_red():
    grey = evidence.jpeg(np.full((64, 64, 3), 100, np.uint8))
    drawn = overlay(grey, evidence.jet_grid(np.array([[0, 0], [1, 1]], np.float32)))
    pixels = cv2.imdecode(np.frombuffer(drawn, np.uint8), cv2.IMREAD_COLOR_RGB)
    np.testing.assert_allclose(pixels[[0, -1], 0], [[60, 60, 111], [111, 60, 60]], atol=4)


@pytest.mark.parametrize("low", [{"grades": (0.5, 0, 0.5, 0.5)}, {"unsure": 0}])
def test_an_unlikely_referral_or_review_still_shows_its_evidence(low):
    bundle = open_bundle()
    bundle = bundle.changed(thresholds=bundle.card.thresholds.model_copy(update=low))
    result = module.Screener(bundle).screen_pixels(eye(1, 0)).result
    assert result.scores.probabilities[0] > 0.55
    assert overlay(result.preview, result.heatmap) != result.preview
