"""How far the referable probability moves when a real photograph is stored or framed otherwise.

python -m benchmarks.steadiness FOLDER_OF_ORIGINALS
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2

from drcore.imaging.decode import read_pixels
from drcore.imaging.picture import MOST_PIXELS
from drcore.model.bundle import open_bundle
from drcore.model.screener import Screener
from tests.pictures import encoded, saved, uncompressed


def framed(pixels, rows, columns, colour):
    down, across = (round(share * len(pixels)) for share in (rows, columns))
    return cv2.copyMakeBorder(
        pixels, down, down, across, across, cv2.BORDER_CONSTANT, value=[colour] * 3
    )


def lettered(pixels):
    size = len(pixels) / 1000
    at = (round(10 * size), round(40 * size))
    return cv2.putText(pixels.copy(), "DOE J 1234", at, 0, size, (255,) * 3, round(2 * size))


FORMS = {
    "uncompressed DICOM": lambda p: saved(uncompressed(p)),
    "JPEG again, quality 95": encoded,
    "black bars": lambda p: encoded(framed(p, 0.03, 0.3, 0)),
    "white border": lambda p: encoded(framed(p, 0.05, 0.05, 255)),
    "text in a corner": lambda p: encoded(lettered(p)),
    "5% clipped above and below": lambda p: encoded(p[len(p) // 20 : -len(p) // 20]),
}


def main(folder):
    screener, moves = Screener(open_bundle()), defaultdict(list)

    def probability(path):
        return next(screener.screen([path])).result.scores.referable_probability

    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(each for each in Path(folder).iterdir() if each.suffix != ".csv"):
            pixels, plain = read_pixels(path, MOST_PIXELS), probability(path)
            for name, store in FORMS.items():
                (copy := Path(scratch, "copy")).write_bytes(store(pixels))
                moves[name].append(abs(probability(copy) - plain))
    for name, each in moves.items():
        within = sum(move <= 0.05 for move in each)
        print(f"{name}: {within} of {len(each)} within 0.05; the most is {max(each):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
