"""The exported graph's Grad-CAM is the reference's, and both runtimes give the same answer."""

import numpy as np
import pytest
import torch
from pytorch_grad_cam import GradCAM

from drcore.imaging.field import crop_to_field
from drcore.imaging.normalise import normalise
from drcore.model.architecture import Architecture
from drcore.model.bundle import Bundle, open_bundle
from drcore.model.export import export
from drcore.model.network import Network
from drcore.model.onnx_runtime import OnnxRuntime
from drcore.model.torch_runtime import TorchRuntime, load_network
from tests.pictures import SICK, eye

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def pictures(architecture, *lesions):
    crops = [crop_to_field(eye(2, count), architecture.size) for count in lesions]
    return np.stack([normalise(c.pixels, c.inside, architecture.normalisation) for c in crops])


class LogitsOnly(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, channels_first):
        return self.network(channels_first.permute(0, 2, 3, 1))[0]


def assert_matches_reference(bundle, targets, layer="neck"):
    network, batch = load_network(bundle, "grader"), pictures(bundle.card.grader, SICK)
    reference = GradCAM(LogitsOnly(network).eval(), [network.get_submodule(layer)])
    reference(torch.from_numpy(batch).permute(0, 3, 1, 2), targets)
    seen = reference.activations_and_grads
    activations, gradients = (np.asarray(each[0]) for each in (seen.activations, seen.gradients))
    expected = reference.get_cam_image(None, None, targets, activations, gradients)
    assert np.ptp(expected) > 0
    _, heatmap = OnnxRuntime(bundle, "grader")(batch)
    np.testing.assert_allclose(heatmap, expected, atol=2e-3 * np.ptp(expected))


def test_default_heatmap_is_grad_cam():
    assert_matches_reference(open_bundle(), [lambda logits: logits[0] + logits[1]])


@pytest.mark.parametrize(
    ("facts", "layer"),
    [
        (
            {"hidden": (64,), "activation": "hardswish", "heatmap": "jet"},
            "backbone.blocks.5.0.conv",
        ),
        ({"hidden": (32, 16), "dropout_between": 0.1}, "neck"),
    ],
)
def test_the_papers_heatmaps_are_grad_cam(facts, layer, tmp_path):
    default = open_bundle()
    backbone = default.card.gate.backbone
    architecture = Architecture(
        backbone=backbone, size=192, normalisation="colour", output="softmax", **facts
    )
    torch.manual_seed(0)
    network, trained = Network(architecture), load_network(default, "gate").backbone
    network.backbone.load_state_dict(trained.state_dict(), strict=False)
    if network.ending:
        network.ending[0].load_state_dict(trained.blocks[-1][-1].bn1.state_dict())
    network.head.layers[0].weight.data *= 20  # so that every piece of the activation is used
    files = export(network, tmp_path, "grader")
    card = default.card.model_copy(update={"grader": architecture, "files": files})
    assert_matches_reference(Bundle(tmp_path, card), None, layer)


@pytest.mark.parametrize("part", ["grader", "gate", "outliner"])
@pytest.mark.parametrize(
    ("device", "within"), [("cpu", 2e-3), pytest.param("cuda", 0.15, marks=NEEDS_GPU)]
)
def test_torch_and_onnx_runtime_agree(part, device, within):
    bundle = open_bundle()
    batch = pictures(bundle.card.networks[part], 0, 12, SICK)
    logits, heatmaps = TorchRuntime(bundle, part, device)(batch)
    onnx = OnnxRuntime(bundle, part)
    for number, picture in enumerate(batch):
        expected_logits, expected_heatmap = onnx(picture[None])
        np.testing.assert_allclose(logits[number], expected_logits[0], atol=within)
        spread = np.ptp(expected_heatmap)
        np.testing.assert_allclose(heatmaps[number], expected_heatmap[0], atol=within * spread)


def test_running_out_of_memory_halves_the_batch():
    bundle = open_bundle()
    runtime, batch = TorchRuntime(bundle, "gate", "cpu"), pictures(bundle.card.gate, 0, 12, SICK)
    expected, _ = runtime(batch)

    def small_memory(_, given):
        if len(given[0]) > 2:
            raise torch.OutOfMemoryError

    runtime.network.register_forward_pre_hook(small_memory)
    np.testing.assert_allclose(runtime(batch)[0], expected, atol=1e-4)
    assert runtime.batch == 2


def test_the_exported_graph_holds_no_paths():
    assert b"site-packages" not in open_bundle().weights("grader", "onnx")
