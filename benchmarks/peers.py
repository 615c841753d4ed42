"""What `drscreen run` is timed against, each as one process on one core.

Only their time is used, which weights do not change, so their answers are thrown away.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image


def decoded(path):
    if path.suffix != ".dcm":
        return Image.open(path).convert("RGB")
    import pydicom

    return Image.fromarray(pydicom.dcmread(path).pixel_array)


def paper(paths, out):
    """The first paper's: MobileNetV3-Small at 224, pytorch-grad-cam and an overlay."""
    import torch
    from pytorch_grad_cam import GradCAM
    from pytorch_grad_cam.utils.image import show_cam_on_image
    from torchvision import models, transforms

    torch.set_num_threads(1)
    network = models.mobilenet_v3_small(num_classes=5).eval()
    grad_cam = GradCAM(network, [network.features[-1][0]])
    resize = transforms.Resize((224, 224))
    normalise = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    for path in paths:
        picture = resize(decoded(path))
        heatmap = grad_cam(normalise(transforms.functional.to_tensor(picture))[None], None)[0]
        grad_cam.outputs.softmax(1)  # the grade comes from Grad-CAM's own forward pass
        overlay = show_cam_on_image(np.float32(picture) / 255, heatmap, use_rgb=True)
        Image.fromarray(overlay).save(Path(out, f"{path.stem}.jpg"))


def fastdrs(paths, out):
    """Its lightest network, MobileNetV2 at 224. It draws no heatmap."""
    import torch
    from fastdrs import Predictor, build_model

    torch.set_num_threads(1)
    predictor = Predictor(build_model("mobilenet_v2", pretrained=False))
    for path in paths:
        predictor.predict(path)


def bare(paths, out):
    """The libraries' own decoding, then the default model. No hash, database or report."""
    from drcore.model.bundle import open_bundle
    from drcore.model.memory import reuse_freed_memory
    from drcore.model.screener import Screener

    reuse_freed_memory()
    screener = Screener(open_bundle())
    for path in paths:
        if path.suffix == ".dcm":
            import pydicom

            pixels = pydicom.dcmread(path).pixel_array
        else:
            pixels = np.asarray(Image.open(path))
        screener.screen_pixels(pixels)


if __name__ == "__main__":
    peer, folder, out, part, parts = sys.argv[1:]
    cv2.setNumThreads(0)
    share = sorted(Path(folder).iterdir())[int(part) :: int(parts)]
    {"paper": paper, "fastdrs": fastdrs, "bare": bare}[peer](share, out)
