"""How far the referable probability moves when a real photograph is stored or framed otherwise.

python -m benchmarks.steadiness FOLDER_OF_ORIGINALS [BUNDLE]
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from drcore.imaging.decode import read_pixels
from drcore.imaging.picture import MOST_PIXELS
from drcore.model.bundle import open_bundle
from drcore.model.screener import Screener
from tests.pictures import encoded, framed, lettered, saved, uncompressed

FORMS = {
    "uncompressed DICOM": lambda p: saved(uncompressed(p)),
    "JPEG again, quality 95": encoded,
    "black bars": lambda p: encoded(framed(p, len(p) * 3 // 100, len(p) * 3 // 10, 0)),
    "white border": lambda p: encoded(framed(p, len(p) // 20, len(p) // 20, 255)),
    "text in a corner": lambda p: encoded(lettered(p)),
    "5% clipped above and below": lambda p: encoded(p[len(p) // 20 : -len(p) // 20]),
}


def main(folder, model=None):
    screener, moves = Screener(open_bundle(model and Path(model))), defaultdict(list)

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
