"""A decoded picture, and the ways that decoding can end without one."""

from dataclasses import dataclass

import numpy as np
from blake3 import blake3

from drcore.clinical.finding import Finding
from drcore.clinical.grades import Outcome
from drcore.clinical.identity import Header
from drcore.imaging.field import Pixels, halve

MOST_BYTES = 400_000_000
MOST_PIXELS = 80_000_000
MOST_PHOTOGRAPHS = 16
FEWEST_ON_A_SIDE = 64
MONOCHROME = "a monochrome picture, such as red-free, infrared, angiography or OCT"
WIDE_FIELD = "a wide-field photograph"


@dataclass(frozen=True, kw_only=True)
class Picture:
    pixels: Pixels
    """Upright RGB, and smaller than the original where that has pixels to spare."""
    width: int
    height: int
    digest: str
    """Names the picture, whatever the header around it says."""
    corrected: bool = False
    """These are not the pixels that the header describes."""


class UnusableFile(Exception):
    """A file that gives no picture. Its text is the reason, and holds no patient data."""

    outcome: Outcome
    header = Header()

    def finding(self, header: Header) -> Finding:
        return Finding(
            outcome=self.outcome,
            reason=str(self),
            header=header,
            may_pass=isinstance(self, Inaccessible),
            colour=isinstance(self, UnsupportedColour),
        )


class Unsupported(UnusableFile):
    outcome = Outcome.UNSUPPORTED


class UnsupportedColour(Unsupported):
    """It may well be a colour photograph of an eye, so its visit must not pass over it."""


class Unreadable(UnusableFile):
    outcome = Outcome.UNREADABLE


class Inaccessible(Unreadable):
    """The system refused, so the cause may pass although the file never changes."""


def whole_picture(pixels: Pixels, side: int, stated: Pixels | None = None) -> Picture:
    """Reduced by the same steps as a JPEG, so that both forms of a picture crop alike.

    Where a header had to be corrected, `stated` is the picture by that header's word. It names the
    photograph, so that no correction, now or later, changes a hash. A blank one could not.
    """
    height, width = pixels.shape[:2]
    half = halve(pixels)
    # A quarter of the pixels name it as surely, and all of them would take half the network's time.
    digest = blake3((halve(stated) if stated is not None and stated.any() else half).data)
    while min(pixels.shape[:2]) // 2 >= side and len(pixels) > height // 8:
        pixels = half if len(pixels) == height else halve(pixels)
    return Picture(
        pixels=pixels,
        width=width,
        height=height,
        digest=digest.hexdigest(),
        corrected=stated is not None,
    )


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise Unreadable(
            f"{width} x {height} pixels is over the limit of {MOST_PIXELS // 10**6} megapixels"
        )
    if min(width, height) < FEWEST_ON_A_SIDE:
        raise Unsupported(f"a picture of {width} x {height} pixels, too small to be a photograph")


def check_count(frames: int) -> None:
    if frames > MOST_PHOTOGRAPHS:
        raise UnsupportedColour(f"a video: it holds over the limit of {MOST_PHOTOGRAPHS} pictures")


def check_filled(samples: Pixels) -> None:
    """Refuses uncompressed pixels that end in the zeros of an unfinished, preallocated copy.

    A camera's black bars are zeros too, but they match at the top or leave a symmetric field.
    """
    if samples[-1].any():
        return
    rows = samples.reshape(len(samples), -1)
    used = np.flatnonzero(rows.any(axis=1))
    if len(used):
        above, below = used[0], len(rows) - 1 - used[-1]
        # The last row may be cut part-way, so look a little way in.
        inset = min(2, len(used) - 1)
        top, bottom = (np.mean(rows[row] > 0) for row in (used[inset], used[-1 - inset]))
        symmetric = abs(top - bottom) < 0.06 and bottom < 0.9 and len(used) > len(rows) / 3
        if below - above < 0.02 * len(rows) or symmetric:
            return
    raise Unreadable("the picture ends in zeros, as an unfinished copy does")
