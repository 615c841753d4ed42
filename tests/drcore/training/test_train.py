import copy
import json

import numpy as np
import pytest
import skimage.data
import torch

from drcore.model.bundle import open_bundle
from drcore.model.network import Network
from drcore.training import loop
from drcore.training.cpu_speed import avoid_slow_gradients
from drcore.training.recipe import HoldOut, load_recipe
from drcore.training.samples import Augmented
from drcore.training.train import gate_examples, read_data
from tests.pictures import SICK, encoded, eye

TINY = """
name = "tiny"
screening_size = 64
[grader]
imagenet = false
samples = 24
batch = 4
learning_rate = 1e-3
lesion_share = 0.3
pairs_from = 16
[grader.architecture]
backbone = "mobilenetv3_small_100"
size = 96
normalisation = "local_contrast"
fine_channels = 16
top_cells = 3
output = "ordinal"
"""


@pytest.fixture
def data(site):
    rows = ["file,grade,split,source"]
    for number, split in enumerate(["train"] * 4 + ["val"] * 2 + ["test"] * 2):
        # A test row that was opened would stop the run.
        site.put(
            f"{number}.jpg",
            b"" if split == "test" else encoded(eye(number, SICK * (number % 2), 128)),
        )
        rows.append(f"{number}.jpg,{3 * (number % 2)},{split},camera{number // 2}")
    site.put("labels.csv", "\n".join(rows).encode())
    lesions = np.abs(eye(1, SICK, 128).astype(int) - eye(1, 0, 128)).max(axis=2) > 10
    site.put("1.mask.png", encoded(lesions.astype(np.uint8) * 2, "PNG"))
    site.put("lesions.csv", b"file,split\n1.jpg,train\n7.jpg,test\n")
    site.put("others/cup_1.jpg", encoded(skimage.data.coffee()))
    site.put("tiny.toml", TINY.encode())
    return read_data(*(site.archive / name for name in ("labels.csv", "lesions.csv", "others")))


def fitted(data):
    return [each for each in data.photographs if each.split == "train"]


def test_a_recipe_trains_exports_and_screens(site, data):
    site.command(
        "train", "tiny.toml", "--labels", "labels.csv", "--lesions", "lesions.csv", cwd=site.archive
    )
    bundle = open_bundle(site.archive / "drscreen-training/bundle")
    assert bundle.weights("gate", "onnx") == open_bundle().weights("gate", "onnx")
    assert bundle.card.grader.size == 64
    assert bundle.card.results["val"]["photographs"] == 2
    graded = json.loads(
        site.command("grade", site.archive / "0.jpg", "--json", "--model", bundle.folder).stdout
    )
    assert graded["model"] == bundle.version


def test_an_interrupted_run_ends_with_the_same_weights(site, data, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_EVERY", 2)
    course = load_recipe("archive/tiny.toml").grader
    samples = Augmented(fitted(data), data.marked, course, 0)

    def run(name, advance=lambda seen: None):
        return (
            loop.Training(course, site.folder / name, 0)
            .run(samples, fitted(data), advance)
            .state_dict()
        )

    def interrupt(seen):
        if seen == 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("resumed.pt", interrupt)
    resumed_at = []
    torch.testing.assert_close(run("resumed.pt", resumed_at.append), run("straight.pt"))
    assert resumed_at[0] == 12


def test_a_held_out_source_is_unseen_until_its_time(site, data):
    course = load_recipe("archive/tiny.toml").grader
    course = course.model_copy(update={"hold_out": HoldOut(source="camera1", samples=40)})
    samples = Augmented(fitted(data), [], course, 0)
    site.put("2.jpg", b""), site.put("3.jpg", b"")
    assert all(samples[number].picture.any() for number in range(40))
    with pytest.raises(Exception, match="empty"):
        [samples[number] for number in range(40, 80)]


def test_a_pair_is_two_views_of_one_picture(data):
    samples = Augmented(fitted(data), [], load_recipe("archive/tiny.toml").grader, 0)
    for number in range(16, 40, 2):
        one, other = samples[number], samples[number + 1]
        assert (one.targets == other.targets).all()
        assert (one.picture != other.picture).any()


def test_the_gate_is_shown_good_spoilt_and_other_pictures(data):
    examples = [each for each in gate_examples(data) if each.split != "test"]
    samples = Augmented(examples, [], load_recipe("default").gate, 0)
    seen = {str(samples[number].targets.tolist()) for number in range(60)}
    assert seen == {"[0.0, 0.0]", "[0.0, 1.0]", "[1.0, nan]"}


def test_the_fast_gradients_are_the_true_ones():
    torch.manual_seed(0)
    plain = Network(load_recipe("default").gate.architecture).double()
    avoid_slow_gradients(fast := copy.deepcopy(plain))
    pictures = torch.randn(2, 3, 64, 64, dtype=torch.double)
    for network in (plain, fast):
        network.backbone(pictures)[0].square().sum().backward()
    torch.testing.assert_close(
        fast.backbone.conv_stem.weight.grad, plain.backbone.conv_stem.weight.grad
    )
