"""Every photograph in a file counts, and its previews do not."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from drcore.imaging.decode import Source
from drcore.imaging.picture import MOST_PHOTOGRAPHS, UnsupportedColour
from tests.drcore.imaging.forms import through
from tests.pictures import SICK, encoded, eye, saved, uncompressed


def paged(kind, first, *others, **options):
    others = [Image.fromarray(pixels) for pixels in others]
    return encoded(first, kind, save_all=True, append_images=others, **options)


def frames(*pictures, **elements):
    elements = {
        "NumberOfFrames": len(pictures),
        "PixelData": np.stack(pictures).tobytes(),
    } | elements
    return uncompressed(pictures[0], **elements)


def tiff(*pages):
    """Each page is its pixels and its own tags."""
    with TiffImagePlugin.AppendingTiffWriter(out := BytesIO()) as writer:
        for pixels, tags in pages:
            Image.fromarray(pixels).save(writer, "TIFF", tiffinfo=tags)
            writer.newFrame()
        return out.getvalue()


SEVERAL = {
    "tiff": lambda *p: paged("TIFF", *p),
    "mpo": lambda *p: paged("MPO", *p, quality=95),
    "png": lambda *p: paged("PNG", *p, compress_level=1),
    "webp": lambda *p: paged("WEBP", *p, lossless=True, method=0),
    "dicom": lambda *p: saved(frames(*p)),
    "dicom with no count": lambda *p: saved(frames(*p, NumberOfFrames=None)),
    "dcmtk jpeg": lambda *p: through("dcmcjpeg +eb +q 95", frames(*p)),
    "dcmtk jpeg, fragments": lambda *p: through("dcmcjpeg +eb +q 95 +fs 8 -ot", frames(*p)),
    "dcmtk rle": lambda *p: through("dcmcrle", frames(*p)),
    "gdcm jpeg-ls": lambda *p: through("gdcmconv --jpegls", frames(*p)),
    "gdcm jpeg 2000": lambda *p: through("gdcmconv --j2k", frames(*p)),
}


@pytest.fixture
def source(tmp_path):
    def source(data):
        (tmp_path / "file").write_bytes(data)
        return Source(tmp_path / "file")

    return source


@pytest.mark.parametrize("form", SEVERAL)
def test_each_frame_is_a_photograph_of_its_own(form, source):
    pictures = [np.rot90(eye(size=256), turns) for turns in range(3)]
    file = source(SEVERAL[form](*pictures))
    assert file.frames == [1, 2, 3]
    decoded = [file.decode(256, frame) for frame in file.frames]
    assert len({picture.digest for picture in decoded}) == 3
    for picture, pixels in zip(decoded, pictures, strict=True):
        assert np.abs(picture.pixels - pixels.astype(int)).mean() < 2


@pytest.mark.parametrize("form", ["tiff", "dicom"])
def test_a_sick_second_frame_speaks_for_its_file(form, screen):
    found = screen(SEVERAL[form](eye(1), eye(1, SICK)))
    referable = {each.frame: each.result.scores.grade.referable for each in found.photographs}
    assert referable == {1: False, 2: True}
    assert found.result == found.frames[1].result


@pytest.mark.parametrize("form", ["tiff", "webp", "dicom", "dicom with no count"])
def test_past_the_limit_it_is_a_video(form, source):
    pictures = [np.roll(eye(size=64), shift, 0) for shift in range(MOST_PHOTOGRAPHS + 1)]
    assert len(source(SEVERAL[form](*pictures[1:])).frames) == MOST_PHOTOGRAPHS
    with pytest.raises(UnsupportedColour, match=r"a video.*16"):
        source(SEVERAL[form](*pictures))


PREVIEWS = {
    "thumbnail": lambda: (eye(size=96), {}),
    "reduced copy": lambda: (eye(size=384), {}),
    "marked": lambda: (eye(size=384)[::-1], {254: 1}),
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("preview", PREVIEWS)
def test_a_preview_is_passed_over(preview, order, source):
    file = source(tiff(*[(eye(), {}), PREVIEWS[preview]()][::order]))
    assert file.frames == [None]
    assert np.array_equal(file.decode(768).pixels, eye())


def test_a_smaller_picture_of_another_eye_is_no_preview(source):
    assert source(paged("TIFF", eye(), eye(size=96), eye(size=384)[:, ::-1])).frames == [1, 3]


def test_a_smaller_picture_that_differs_by_its_lesions_is_no_preview(source):
    assert source(paged("TIFF", eye(1), eye(1, SICK, 384))).frames == [1, 2]


def test_a_first_page_still_names_the_photograph_that_it_previews(source):
    small, logo = eye(size=96), np.full((96, 96, 3), (0, 90, 200), np.uint8)
    pages = {"small": [small], "full": [eye()], "both": [small, eye()], "logo": [logo, eye()]}
    digest = {name: source(paged("TIFF", *p)).decode(64).digest for name, p in pages.items()}
    assert digest["both"] == digest["small"]
    assert digest["logo"] == digest["full"]


@pytest.mark.parametrize("form", ["tiff", "mpo"])
@pytest.mark.parametrize("kept", [0.5001, 0.8])
def test_a_cut_second_page_is_reported_beside_the_first(form, kept, screen):
    data = SEVERAL[form](eye(), eye())
    found = screen(data[: int(len(data) * kept) + 100])
    assert [each.outcome for each in found.photographs] == ["graded", "unreadable"]


def test_a_red_free_page_does_not_hide_the_colour_one(screen):
    found = screen(paged("TIFF", eye()[..., 1], eye()))
    assert [each.outcome for each in found.photographs] == ["unsupported", "graded"]
