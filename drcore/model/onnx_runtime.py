"""A bundle's network in ONNX Runtime, for a CPU."""

import os
from collections.abc import Sequence

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads

import numpy as np
import onnxruntime

from drcore.imaging.field import Floats
from drcore.model.bundle import Bundle, Part


class OnnxRuntime:
    def __init__(self, bundle: Bundle, part: Part) -> None:
        self.batch = 8  # they still run one by one, but the weights stay in the cache between them
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # there is a process for each core
        self.session = onnxruntime.InferenceSession(
            bundle.weights(part, "onnx"), options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, pictures: Sequence[Floats]) -> tuple[Floats, Floats]:
        outputs = [self.session.run(None, {"pictures": picture[None]}) for picture in pictures]
        logits, heatmaps = map(np.concatenate, zip(*outputs, strict=True))
        return logits, heatmaps
