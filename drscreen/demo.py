"""A small archive of made-up patients, painted from one public-domain photograph."""

import secrets
from collections.abc import Callable
from datetime import date
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from drcore.errors import JobError
from drcore.imaging.field import Pixels

if TYPE_CHECKING:
    from drcore.site.home import Site

GRADER = "demo"
RETINA = Path(__file__).with_name("retina.jpg")
_NOTE = "ABOUT-THIS-DEMO.txt"
# Each made-up patient's name, and how many lesions the right and left eye get. None is a blur.
_PATIENTS = (
    ("Healthy", 0, 0),
    ("Few lesions", 0, 14),
    ("Many lesions", 170, 45),
    ("Blurred eye", None, 0),
)


def build_archive(folder: Path, prepare: Callable[[], None]) -> None:
    """Leaves an earlier demo as it is, and never writes among other files."""
    if (folder / _NOTE).exists():
        return
    if folder.parent.is_dir() and any(folder.parent.iterdir()):
        raise JobError(f"{folder.parent} holds other files. Name a new folder for the demo.")
    prepare()
    folder.mkdir()
    for number, (name, *eyes) in enumerate(_PATIENTS, start=1):
        for side, lesions in zip("RL", eyes, strict=True):
            pixels = eye(number, side, lesions or 0)
            if lesions is None:
                pixels = cv2.GaussianBlur(pixels, (0, 0), 28)
            dataset = as_dicom(pixels, side, f"DEMO-{number}", f"Synthetic^{name}", date.today())
            dataset.save_as(folder / f"synthetic-{number}-{side}.dcm", enforce_file_format=True)
    (folder / "cut-short.jpg").write_bytes(RETINA.read_bytes()[:40_000])
    (folder / _NOTE).write_text("The patients are made up, and their lesions are painted on.\n")


def add_login(site: "Site") -> str:
    """Returns the grader's password, which is this demo's alone and is kept in its folder."""
    from drcore.accounts import logins
    from drcore.store.disk import write_text

    if not (kept := site.settings.home / "demo-password.txt").exists():
        logins.add(
            site.database, site.settings, GRADER, password := secrets.token_hex(6), None, GRADER
        )
        write_text(kept, password)
    return kept.read_text()


def eye(seed: int, side: str, lesions: int, *, oedema: bool = True) -> Pixels:
    """The photograph is of a left eye. Each seed turns it a little, to make a new picture."""
    rng = np.random.default_rng([seed, ord(side)])
    pixels = np.asarray(Image.open(RETINA))
    size = len(pixels)
    turn = cv2.getRotationMatrix2D((size / 2, size / 2), rng.uniform(-8, 8), 1)
    pixels = _paint(rng, cv2.warpAffine(pixels, turn, (size, size)), lesions, oedema)
    return cv2.flip(pixels, 1) if side == "R" else pixels


def _paint(rng: Generator, pixels: Pixels, lesions: int, oedema: bool) -> Pixels:
    """Dark blots for haemorrhages, and clusters of yellow flecks for hard exudates."""
    size = len(pixels)
    blood, exudate = np.zeros((2, size, size), np.float32)
    for number in range(lesions):
        angle, reach = rng.uniform(0, 2 * np.pi), 0.4 * size * rng.uniform(0.02, 1) ** 0.5
        flecks = number % 7 == 6
        if flecks and not oedema:
            reach = 0.41 * size  # far from the fovea
        centre = size / 2 + reach * np.array([np.cos(angle), np.sin(angle)])
        radius = rng.uniform(2, 4) if flecks else rng.uniform(3, 6 + min(lesions, 150) / 20)
        for _ in range(16 if flecks else 4):
            spot = (centre + rng.normal(0, 16 if flecks else radius / 2, 2)).astype(int).tolist()
            cv2.circle(
                exudate if flecks else blood, spot, round(radius * rng.uniform(0.6, 1.2)), 1, -1
            )
    if not lesions:
        return pixels
    painted = pixels * (1 - cv2.GaussianBlur(blood, (0, 0), 2)[..., None] * (0.17, 0.42, 0.36))
    painted += cv2.GaussianBlur(exudate, (0, 0), 1.3)[..., None] * (25, 70, 20)
    return np.asarray(np.clip(painted, 0, 255), np.uint8)


def as_dicom(pixels: Pixels, side: str, patient_id: str, name: str, taken_on: date) -> Dataset:
    """An Ophthalmic Photography file with JPEG pixels, as most fundus cameras write."""
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.SOPInstanceUID = uid.generate_uid()
    dataset.Modality, dataset.ImageLaterality = "OP", side
    dataset.PatientID, dataset.PatientName = patient_id, name
    dataset.StudyDate = f"{taken_on:%Y%m%d}"
    dataset.Rows, dataset.Columns, dataset.SamplesPerPixel = pixels.shape
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 8, 8, 7
    dataset.PixelRepresentation = dataset.PlanarConfiguration = 0
    dataset.PhotometricInterpretation = "YBR_FULL_422"
    Image.fromarray(pixels).save(encoded := BytesIO(), "JPEG", quality=93, subsampling="4:2:2")
    dataset.PixelData = encapsulate([encoded.getvalue()])
    return dataset
