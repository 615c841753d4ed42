"""Photographs and DICOM files that the tests build from the demo's public-domain retina."""

from datetime import date
from functools import cache
from io import BytesIO

import cv2
import numpy as np
from PIL import Image
from pydicom import uid

from drscreen import demo

TODAY = date.today()
SICK = 170  # painted lesions


@cache
def eye(seed=0, lesions=0, size=768, *, oedema=False):
    """A left eye. Its hard exudates come near the fovea only for `oedema`."""
    # The median takes out specks of dust, so that a healthy eye is far from any threshold.
    pixels = cv2.medianBlur(demo.eye(seed, "L", lesions, oedema=oedema), 5)
    return np.asarray(Image.fromarray(pixels).resize((size, size), Image.Resampling.BOX))


def numbered(pixels, number):
    """A number drawn into the black corner makes a distinct photograph that grades the same."""
    pixels = pixels.copy()
    pixels[:4, :56] = [[[200 * (number >> bit // 4 & 1)] for bit in range(56)]]
    return pixels


def framed(pixels, rows, columns, colour):
    return np.pad(pixels, ((rows, rows), (columns, columns), (0, 0)), constant_values=colour)


def lettered(pixels):
    size = len(pixels) / 1100
    at = (round(6 * size), round(34 * size))
    return cv2.putText(pixels.copy(), "DOE J 1234", at, 0, size, (255,) * 3, round(3 * size))


def encoded(pixels, kind="JPEG", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    if kind == "JPEG":
        options.setdefault("quality", 95)
    image.save(out := BytesIO(), kind, **options)
    return out.getvalue()


def sided(pixels, side):
    """The model can tell the side, so a right eye is the left one mirrored."""
    return pixels[:, ::-1] if side == "R" else pixels


def jpeg(seed=0, lesions=0, side="L"):
    return encoded(sided(eye(seed, lesions), side))


def dataset(pixels, patient="P1", side="L", day=TODAY, **elements):
    made = demo.as_dicom(pixels, side, patient, "Doe^Jo", day or TODAY)
    if day is None:
        made.StudyDate = ""
    for keyword, value in elements.items():
        setattr(made, keyword, value)
    return made


def uncompressed(pixels, syntax=uid.ExplicitVRLittleEndian, **elements):
    made = dataset(eye(), PhotometricInterpretation="RGB")
    made.file_meta.TransferSyntaxUID = syntax
    made.Rows, made.Columns = pixels.shape[:2]
    del made.PixelData
    made.add_new("PixelData", "OB" if pixels.dtype == np.uint8 else "OW", pixels.tobytes())
    for keyword, value in elements.items():
        setattr(made, keyword, value)
    return made


def saved(made):
    made.save_as(out := BytesIO(), enforce_file_format=True)
    return out.getvalue()


def dicom(seed=0, lesions=0, patient="P1", side="L", day=TODAY, mark=0, **elements):
    pixels = sided(eye(seed, lesions), side)
    return saved(dataset(numbered(pixels, mark), patient, side, day, **elements))
