"""The peer: the first paper's pipeline, as one process on one core.

Pillow, MobileNetV3-Small at 224, pytorch-grad-cam and an overlay. Only its time is used, which
the weights do not change, so its answers are thrown away.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.image import show_cam_on_image
from torchvision import models, transforms


def main(folder, out, part, parts):
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    network = models.mobilenet_v3_small(num_classes=5).eval()
    grad_cam = GradCAM(network, [network.features[-1][0]])
    resize = transforms.Resize((224, 224))
    normalise = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    for path in sorted(Path(folder).iterdir())[int(part) :: int(parts)]:
        picture = resize(Image.open(path).convert("RGB"))
        heatmap = grad_cam(normalise(transforms.functional.to_tensor(picture))[None], None)[0]
        grad_cam.outputs.softmax(1)  # the grade comes from Grad-CAM's own forward pass
        overlay = show_cam_on_image(np.float32(picture) / 255, heatmap, use_rgb=True)
        Image.fromarray(overlay).save(Path(out, path.name))


if __name__ == "__main__":
    main(*sys.argv[1:])
