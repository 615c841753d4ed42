import copy
import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
import safetensors.torch
import skimage.data
import timm
import torch

from drcore.errors import JobError
from drcore.evaluation.labels import read_labels
from drcore.model.bundle import SecondLook, Thresholds, open_bundle
from drcore.model.network import Network
from drcore.model.scores import decide
from drcore.model.screener import Screener
from drcore.model.torch_runtime import load_network
from drcore.training import loop
from drcore.training.calibrate import referral_thresholds
from drcore.training.cpu_speed import avoid_slow_gradients
from drcore.training.crops import Crops
from drcore.training.data import Data, read_data
from drcore.training.losses import label_loss
from drcore.training.recipe import HoldOut, load_recipe
from drcore.training.samples import GraderSamples
from drcore.training.start import starting_network
from drcore.training.train import train
from tests.pictures import SICK, dicom, encoded, eye

TINY = """
name = "tiny"
screening_size = 64
[grader]
start = "scratch"
samples = 24
batch = 4
learning_rate = 1e-3
lesion_share = 0.3
pairs_from = 16
check_every = 24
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
        site.put(f"{number}.jpg", encoded(eye(number, SICK * (number % 2), 128)))
        rows.append(f"{number}.jpg,{3 * (number % 2)},{split},camera{number // 2}")
    site.put("labels.csv", "\n".join(rows).encode())
    lesions = np.abs(eye(1, SICK, 128).astype(int) - eye(1, 0, 128)).max(axis=2) > 10
    site.put("1.mask.png", encoded(lesions.astype(np.uint8) * 2, "PNG"))
    site.put("lesions.csv", b"file,split\n1.jpg,train\n7.jpg,test\n")
    site.put("others/cup_1.jpg", encoded(skimage.data.coffee()))
    site.put("tiny.toml", TINY.encode())
    beside = {"lesions": site.archive / "lesions.csv", "not_fundus": site.archive / "others"}
    return read_data(site.archive / "labels.csv", **beside)


def fitted(data):
    return [each for each in data.photographs if each.split == "train"]


def test_a_recipe_file_trains_exports_and_screens(site, data):
    site.command(
        "train", "tiny.toml", "--labels", "labels.csv", "--lesions", "lesions.csv", cwd=site.archive
    )
    bundle = open_bundle(site.archive / "drscreen-training/bundle")
    assert bundle.weights("gate", "onnx") == open_bundle().weights("gate", "onnx")
    assert bundle.card.grader.size == 64
    splits = [each.split for each in read_labels(site.archive / "drscreen-training/splits.csv")]
    assert splits == [each.split for each in data.photographs]
    assert bundle.card.results["val"]["photographs"] == 2
    graded = json.loads(
        site.command("grade", site.archive / "0.jpg", "--json", "--model", bundle.folder).stdout
    )
    assert graded["model"] == bundle.version


@pytest.mark.parametrize("name", [path.stem for path in files("drcore.training").glob("*/*.toml")])
def test_every_recipe_trains_exports_and_screens_an_archive(site, data, name, monkeypatch):
    site.put("6.jpg", b""), site.put("7.jpg", b"")  # using a test row would now stop the run
    recipe = load_recipe(name, epochs=1, start=None if name == "fine-tune" else "scratch")
    small = recipe.grader.model_copy(update={"batch": 4})
    recipe = recipe.model_copy(update={"grader": small})
    bundle = train(recipe, Data(photographs=data.photographs), site.folder / "out", lambda *_: None)
    default = open_bundle().card
    assert bundle.card.terms == default.terms
    assert [bundle.has_seen(each.digest) for each in data.photographs] == [True] * 4 + [False] * 4
    if name == "fine-tune":  # two val photographs cannot choose any
        assert bundle.card.calibration == default.calibration
        assert bundle.card.thresholds == default.thresholds
    if name.startswith("paper"):
        probably_referable = np.array([0.3, 0.05, 0.2, 0.2, 0.25])
        assert decide(probably_referable, bundle.card.thresholds) == (0, True)
    assert "<polyline" in (site.folder / "out/grader-curves.html").read_text()
    monkeypatch.setenv("DRSCREEN_MODEL", str(bundle.folder))
    site.put("visit/a.dcm", dicom(0, SICK))
    site.command("run", site.archive / "visit")
    [visit] = site.visits()
    assert f"Model {bundle.version}" in site.report(visit)
    assert (site.home / visit["report"]).read_text().count("data:image/jpeg") >= 2


def test_a_teacher_is_asked_once_and_never_sees_the_held_out_source(site, data, monkeypatch):
    held_out = 'hold_out = { source = "camera1", samples = 24 }\n[grader.architecture]'
    teacher = TINY[TINY.index("[grader]") :].replace("[grader", "[teacher").replace("96", "128")
    site.put("taught.toml", (TINY.replace("[grader.architecture]", held_out) + teacher).encode())
    recipe, stages, shown = load_recipe("archive/taught.toml"), [], []
    run = loop.Training.run

    def noting(training, samples, *others, **named):
        shown.append(
            ({each.source for each in samples.everything.examples}, samples[0].teacher_cells.ndim)
        )
        return run(training, samples, *others, **named)

    monkeypatch.setattr(loop.Training, "run", noting)
    data, out = replace(data, others=[]), site.folder / "out"
    first = train(recipe, data, out, lambda stage, *_: stages.append(stage))
    assert shown == [({"camera0"}, 1), ({"camera0", "camera1"}, 3)]
    assert "Asking the teacher" in stages
    stages.clear()
    assert train(recipe, data, out, lambda stage, *_: stages.append(stage)).version == first.version
    assert set(stages) == {"Measuring"}


def test_the_default_recipe_trains_every_network_and_output(site, data):
    recipe = load_recipe("default")
    stages = {"teacher": None}
    sizes = {"first_stage": 96, "grader": 128, "locator": 96, "gate": 96, "outliner": 192}
    for name, size in sizes.items():
        stage = getattr(recipe, name)
        architecture = stage.architecture.model_copy(update={"size": size})
        brief = {"start": "scratch", "samples": 8, "batch": 4, "smaller_size": 96}
        stages[name] = stage.model_copy(update=brief | {"architecture": architecture})
    look = SecondLook(size=128, views=2, between=(0, 1))
    recipe = recipe.model_copy(update=stages | {"screening_size": 96, "second_look": look})
    labels = {"oedema": True, "other_disease": True, "disc": (0.2, 0.5), "fovea": (0.5, 0.5)}
    data = replace(
        data,
        photographs=[replace(each, **labels) if each.grade else each for each in data.photographs],
        marked=[*data.marked, replace(data.marked[0], split="val")],
        others=[replace(data.others[0], split="train")],
    )
    bundle = train(recipe, data, site.folder / "out", lambda *_: None)
    assert bundle.card.grader.extras == ("oedema", "other_disease")
    assert {"grader", "gate", "outliner"} <= bundle.card.training.keys()
    scores = Screener(bundle).screen_pixels(eye()).result.scores
    assert None not in (scores.oedema, scores.other_disease, scores.macula_seen, scores.lesions)


def test_an_output_with_no_labels_and_no_trained_start_is_left_out(site, data):
    site.put("more.toml", (TINY + 'extras = ["oedema"]').encode())
    recipe, data = load_recipe("archive/more.toml"), replace(data, others=[])
    assert train(recipe, data, site.folder / "out", lambda *_: None).card.grader.extras == ()


def test_fine_tuning_starts_from_the_default_weights():
    recipe, default = load_recipe("fine-tune"), open_bundle()
    network = starting_network(recipe.grader, "grader", None, resuming=False)
    torch.testing.assert_close(network.state_dict(), load_network(default, "grader").state_dict())


def test_fine_tuning_keeps_the_outputs_that_a_site_has_no_labels_for(site, data):
    stage = load_recipe("fine-tune").grader
    small = stage.architecture.model_copy(update={"size": 128})
    facts = {"architecture": small, "batch": 4, "epochs": 1}
    stage = stage.model_copy(update=facts)
    samples, taught = GraderSamples(fitted(data), [], stage, 0, Crops()), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            loop, "label_loss", lambda *given: taught.append(given[2]) or label_loss(*given)
        )
        loop.Training(stage, "grader", site.folder / "a.pt", 0).run(samples, fitted(data), print)
    pictures = torch.tensor(np.stack([samples[number].picture for number in range(4)]))
    start = load_network(open_bundle(), "grader")(pictures)[0].sigmoid()
    torch.testing.assert_close(taught[0][:, 4:], start[:, 4:], atol=0.1, rtol=0)


def test_a_small_val_split_leaves_every_threshold_as_it_started():
    before = Thresholds(grades=(0.6, 0.2, 0.45, 0.35), unsure=0.1)
    assert referral_thresholds(load_recipe("fine-tune"), [], before) == before


def test_backbone_weights_come_from_a_named_file(tmp_path):
    weights = timm.create_model("mobilenetv3_small_100").state_dict()
    safetensors.torch.save_file(weights, path := tmp_path / "weights.safetensors")
    stage = load_recipe("paper1", start=str(path)).grader
    network = starting_network(stage, "grader", None, resuming=False)
    torch.testing.assert_close(network.backbone.conv_stem.weight, weights["conv_stem.weight"])
    whole_grader = str(open_bundle().folder / "grader.safetensors")
    for wrong in (
        load_recipe("paper2-b3", start=str(path)).grader,
        load_recipe("default", start=whole_grader).first_stage,
    ):
        with pytest.raises(JobError, match="cannot be started from"):
            starting_network(wrong, "grader", None, resuming=False)


def test_the_best_weights_after_the_warm_up_epochs_are_kept(site, data, monkeypatch):
    accuracies = iter([0.9, 0.5, 0.7, 0.7, 0.6])
    monkeypatch.setattr(loop, "_measure", lambda *_: {"val_accuracy": next(accuracies)})
    facts = {"samples": 20, "best_after": 1, "check_every": 4}
    stage = load_recipe("archive/tiny.toml").grader.model_copy(update=facts)
    training, seen = loop.Training(stage, "grader", site.folder / "best.pt", 0), []
    kept = training.run(
        GraderSamples(fitted(data), [], stage, 0, Crops()),
        fitted(data),
        lambda *_: seen.append(copy.deepcopy(training.average.state_dict())),
    )
    torch.testing.assert_close(kept.state_dict(), seen[2])


def test_an_interrupted_run_ends_with_the_same_weights(site, data, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_EVERY", 2)
    stage = load_recipe("archive/tiny.toml").grader
    samples = GraderSamples(fitted(data), data.marked[:1], stage, 0, Crops())

    def run(name, advance=lambda *_: None):
        return (
            loop.Training(stage, "grader", site.folder / name, 0)
            .run(samples, fitted(data), advance)
            .state_dict()
        )

    def interrupt(seen, length):
        if seen == 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("resumed.pt", interrupt)
    resumed_at = []
    resumed = run("resumed.pt", lambda seen, _: resumed_at.append(seen))
    torch.testing.assert_close(resumed, run("straight.pt"))
    assert resumed_at[0] == 12


def test_a_held_out_source_is_unseen_until_its_time(site, data):
    stage = load_recipe("archive/tiny.toml").grader
    stage = stage.model_copy(update={"hold_out": HoldOut(source="camera1", samples=40)})
    samples = GraderSamples(fitted(data), [], stage, 0, Crops())
    site.put("2.jpg", b""), site.put("3.jpg", b"")
    assert all(samples[number].picture.any() for number in range(40))
    with pytest.raises(Exception, match="empty"):
        [samples[number] for number in range(40, 80)]


def test_a_pair_is_two_views_of_one_picture(data):
    samples = GraderSamples(fitted(data), [], load_recipe("archive/tiny.toml").grader, 0, Crops())
    for number in range(16, 40, 2):
        one, other = samples[number], samples[number + 1]
        assert (one.targets == other.targets).all()
        assert (one.picture != other.picture).any()


def test_the_fast_gradients_are_the_true_ones():
    torch.manual_seed(0)
    plain = Network(load_recipe("default").gate.architecture).double()
    avoid_slow_gradients(fast := copy.deepcopy(plain))
    pictures = torch.randn(2, 3, 64, 64, dtype=torch.double)
    for network in (plain, fast):
        network.stages(pictures)[0].square().sum().backward()
    torch.testing.assert_close(
        fast.backbone.conv_stem.weight.grad, plain.backbone.conv_stem.weight.grad
    )
