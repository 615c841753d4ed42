"""What the gate's maps say: where the disc and the fovea are, and which eye this is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from drcore.clinical.identity import Eye
from drcore.imaging.field import Field, Floats

_SURE_OF_SIDE = 0.9
_DEGREES_APART = 15.5  # the disc and the fovea, in nearly every eye


@dataclass(frozen=True, kw_only=True)
class Anatomy:
    """Positions are in the upright original's pixels. An older gate leaves everything None."""

    disc: tuple[int, int] | None = None
    fovea: tuple[int, int] | None = None
    eye: Eye | None = None
    macula_seen: bool | None = None
    degrees: float | None = None
    """The field's width."""


def anatomy_of(said: Mapping[str, float], maps: Mapping[str, Floats], field: Field) -> Anatomy:
    if "fovea" not in maps:
        return Anatomy()
    disc, fovea = (
        field.in_original(*summit(maps[name])) if said[absent] < 0.5 else None
        for name, absent in (("disc", "no_disc"), ("fovea", "no_macula"))
    )
    right = said["right_eye"]
    eye = Eye.RIGHT if right >= _SURE_OF_SIDE else Eye.LEFT if right <= 1 - _SURE_OF_SIDE else None
    if not (disc and fovea):
        return Anatomy(disc=disc, fovea=fovea, macula_seen=fovea is not None)
    # A right eye's disc lies to the right of its fovea. Both outputs must say the same.
    agreed = (eye is Eye.RIGHT) == (disc[0] > fovea[0])
    return Anatomy(
        disc=disc,
        fovea=fovea,
        eye=eye if agreed else None,
        macula_seen=True,
        degrees=_DEGREES_APART * max(field.size) / max(1, math.dist(disc, fovea)),
    )


def summit(cells: Floats) -> tuple[float, float]:
    """Where a map of logits peaks, between its cells, in fractions of its width and height."""
    row, column = divmod(int(cells.argmax()), cells.shape[1])
    rows, columns = np.ogrid[: len(cells), : cells.shape[1]]
    weights = np.exp(cells - cells.max()) * ((abs(rows - row) <= 2) & (abs(columns - column) <= 2))
    x, y = ((weights * each).sum() / weights.sum() + 0.5 for each in (columns, rows))
    return float(x / cells.shape[1]), float(y / len(cells))
