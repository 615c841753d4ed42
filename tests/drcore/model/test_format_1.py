"""Bundles from the first release, and sites' fine-tunes of them, decide as they always did."""

import subprocess
from pathlib import Path

import cv2
import pytest

from drcore.model.bundle import open_bundle
from drcore.model.screener import Screener
from tests.pictures import eye

HERE = Path(__file__).parent
RELEASE = "e59eb24"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    (folder / "card.json").write_bytes((HERE / "format_1_card.json").read_bytes())
    return folder


@pytest.fixture(scope="module")
def released(folder):
    """Its weights are too large to keep beside the new ones, so they come from git's history."""
    for name in ("grader.onnx", "gate.onnx"):
        show = ["git", "show", f"{RELEASE}:drcore/model/default/{name}"]
        shown = subprocess.run(show, cwd=HERE, capture_output=True, check=False)
        if shown.returncode:
            pytest.skip("the first release is not in this checkout's history")
        (folder / name).write_bytes(shown.stdout)
    return Screener(open_bundle(folder))


def test_its_version_is_unchanged(folder):
    assert open_bundle(folder).version == "default-708c3d51"


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (lambda: eye(), ("graded", 0, 0.0729)),
        (lambda: eye(2, 14, oedema=True), ("graded", 2, 0.9654)),
        (lambda: cv2.GaussianBlur(eye(), (0, 0), 16), ("ungradable", 0, 0.0282)),
        (lambda: eye(size=128), ("graded", 0, 0.0228)),
    ],
    ids=["healthy", "referable", "blurred", "small"],
)
def test_it_gives_the_first_releases_answers_and_assesses_nothing_else(released, picture, expected):
    finding = released.screen_pixels(picture())
    scores = finding.result.scores
    found = (finding.outcome, scores.grade, scores.referable_probability)
    assert found == pytest.approx(expected, abs=1e-3)
    others = (scores.oedema, scores.other_disease, scores.macula_seen, scores.lesions, scores.disc)
    assert others == (None,) * 5
