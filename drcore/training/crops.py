"""Crops for training. A large file is decoded once, and its crop is kept on disk."""

from dataclasses import astuple
from hashlib import sha256
from pathlib import Path

import numpy as np

from drcore.imaging.decode import read_pixels
from drcore.imaging.field import Box, Crop, crop_to_field
from drcore.store.disk import atomic_file

_WORTH_KEEPING = 4  # times the crop's pixels


class Crops:
    def __init__(self, folder: Path | None = None) -> None:
        """With no folder, nothing is kept."""
        self.folder = folder

    def read(self, path: Path, size: int, *, whole_frame: bool = False) -> Crop:
        facts = (path.resolve(), path.stat().st_mtime_ns, size, whole_frame)
        kept = self.folder and self.folder / f"{sha256(repr(facts).encode()).hexdigest()[:20]}.npy"
        if kept and kept.exists():
            with kept.open("rb") as file:
                pixels, inside, (left, top, width, height) = (np.load(file) for _ in range(3))
            box = Box(left=left, top=top, width=width, height=height)
            return Crop(pixels=pixels, inside=inside, box=box)
        original = read_pixels(path)
        crop = crop_to_field(original, size, whole_frame=whole_frame)
        if kept and original.size >= _WORTH_KEEPING * crop.pixels.size:
            with atomic_file(kept) as file:
                for part in (crop.pixels, crop.inside, astuple(crop.box)):
                    np.save(file, part)
        return crop
