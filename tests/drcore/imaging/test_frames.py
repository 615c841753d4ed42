"""Every photograph in a file counts."""

import numpy as np

from tests.pictures import SICK, eye, saved, uncompressed


def test_a_sick_second_frame_speaks_for_its_file(screen):
    frames = np.stack([eye(1), eye(1, SICK)])
    found = screen(saved(uncompressed(eye(), NumberOfFrames=2, PixelData=frames.tobytes())))
    referable = {each.frame: each.result.scores.grade.referable for each in found.photographs}
    assert referable == {1: False, 2: True}
    assert found.result == found.frames[1].result
