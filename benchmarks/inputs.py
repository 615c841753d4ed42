"""Archives of distinct full-size pictures, made from a few camera originals and kept for reuse."""

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin
from pydicom.encaps import encapsulate

from tests.pictures import dataset, encoded, eye, saved, uncompressed


def archive_of(kind, count, originals, work):
    suffix, store = _KINDS[kind]
    folder = work / f"{kind}-{count}".replace(" ", "-")
    folder.mkdir(parents=True, exist_ok=True)
    sources = sorted(path for path in originals.iterdir() if path.suffix in (".jpg", ".jpeg"))
    for number in range(count):
        if not (target := folder / f"{number:05}{suffix}").exists():
            source = Image.open(sources[number % len(sources)])
            down, right = divmod(number // len(sources), 8)
            # Whole blocks, so that saving again keeps the file's size and detail.
            shifted = np.roll(np.asarray(source), (16 * down, 16 * right), axis=(0, 1))
            target.write_bytes(store(shifted, source, number))
    return folder


def _jpeg(pixels, source, number):
    sampling = JpegImagePlugin.get_sampling(source)
    return encoded(pixels, quality=-1, qtables=source.quantization, subsampling=sampling)


def _jpeg_dicom(pixels, source, number):
    frame = encapsulate([_jpeg(pixels, source, number)])
    size = {"Rows": source.height, "Columns": source.width}
    return saved(dataset(eye(), PixelData=frame, **size, **_whose(number)))


def _whose(number):
    return {"PatientID": f"P{number // 2}", "ImageLaterality": "RL"[number % 2]}


_KINDS = {
    "JPEG": (".jpg", _jpeg),
    "JPEG DICOM": (".dcm", _jpeg_dicom),
    "PNG": (".png", lambda pixels, *_: cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()),
    "uncompressed DICOM": (
        ".dcm",
        lambda pixels, _, number: saved(uncompressed(pixels, **_whose(number))),
    ),
}
