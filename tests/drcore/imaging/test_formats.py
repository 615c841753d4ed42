"""One picture, one result: however it is stored or framed."""

import os

import cv2
import numpy as np
import pytest

from drcore.imaging.decode import Source
from tests.drcore.imaging.forms import EXACT, FORMS, MISLABELLED, rle, rotated_by_exif, ycbcr
from tests.pictures import SICK, encoded, eye, framed, lettered, saved, uncompressed

FRAMINGS = {
    "black bars": lambda p: framed(p, 0, 500, 0),
    "small in a large frame": lambda p: framed(p, 700, 900, 0),
    "clipped circle": lambda p: p[50:-50],
    "white border": lambda p: framed(p, 40, 60, 255),
    "white surround": lambda p: np.where(p.max(axis=2, keepdims=True) > 20, p, 255).astype(
        np.uint8
    ),
    "burnt-in text": lettered,
}


@pytest.fixture
def decoded(tmp_path):
    def decoded(data):
        (tmp_path / "picture").write_bytes(data)
        return Source(tmp_path / "picture").decode(768)

    return decoded


def assert_scores_the_same(screen, data, lesions, within=0.05):
    plain, found = screen(encoded(eye(1, lesions), "PNG")), screen(data)
    assert found.outcome == plain.outcome == "graded", found.reason
    expected = plain.result.scores.referable_probability
    assert found.result.scores.referable_probability == pytest.approx(expected, abs=within)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_decodes_to_the_same_pixels(form, decoded):
    pixels = eye(1, SICK, 384)[20:-20]
    error = np.abs(decoded(FORMS[form](pixels)).pixels - pixels.astype(int)).mean()
    assert error <= (0 if form in EXACT else 2)


@pytest.mark.parametrize("lesions", [0, SICK])
@pytest.mark.parametrize(
    "form", ["baseline", "cmyk", "png palette", "webp", "avif", "htj2k lossy", "dcmtk progressive"]
)
def test_lossy_forms_score_the_same(form, lesions, screen):
    within = 0.1 if form == "png palette" else 0.05  # 256 colours blur what tells blood from dust
    assert_scores_the_same(screen, FORMS[form](eye(1, lesions)), lesions, within)


@pytest.mark.parametrize("said", ["RGB", "YBR_FULL"])
@pytest.mark.parametrize("coded", [np.asarray, ycbcr])
def test_colours_are_read_rightly_with_no_black_surround(coded, said, decoded):
    pixels = eye()[200:-200, 200:-200] // 2
    data = saved(uncompressed(coded(pixels), PhotometricInterpretation=said))
    assert np.abs(decoded(data).pixels - pixels.astype(int)).max() <= 2


@pytest.mark.parametrize("dimmed", [5, 20])
@pytest.mark.parametrize("form", ["12 bit", "16 bit", "png 16 bit"])
def test_a_dark_picture_is_not_taken_for_one_with_fewer_bits(form, dimmed, decoded):
    dark = eye() // dimmed
    assert np.array_equal(decoded(FORMS[form](dark)).pixels, dark)


def drawn():
    """Made by arithmetic alone, so that no library's version changes its hash."""
    y, x = np.mgrid[-64:64, -64:64]
    field = np.dstack([150 + x + y // 4, 80 + y // 2, 30 + (x * y) % 16])
    return (field * (x * x + y * y < 3600)[..., None]).astype(np.uint8)


RELEASED_HASHES = {
    "12 bit": "fe65ed016318e85d",
    "12 bits in a 16-bit tiff": "8018803425cbd24b",
    "12 bits said to be 16": "8018803425cbd24b",
    "dcmtk baseline": "5e0fb3a3d365a50a",
    "dcmtk lossless said to be planar": "c2d582a2a62458c2",
    "explicit": "fe65ed016318e85d",
    "gdcm jpeg 2000 16 bit": "fe65ed016318e85d",
    "gdcm jpeg-ls ybr": "32876242b7e411c2",
    "gdcm lossless 12 bit": "fe65ed016318e85d",
    "rgb said to be ycbcr": "9bd194922db7d4c7",
    "transformed jpeg 2000 said to be ycbcr": "9bd194922db7d4c7",
    "ybr": "32876242b7e411c2",
    "ycbcr said to be rgb": "7cc3024f8697a91a",
}


@pytest.mark.parametrize("form", RELEASED_HASHES)
def test_a_photograph_keeps_the_hash_that_version_0_1_gave_it(form, decoded):
    assert decoded(FORMS[form](drawn())).digest[:16] == RELEASED_HASHES[form]


@pytest.mark.parametrize("form", ["8 bits said to be 16", "8 bits in a 16-bit png"])
def test_pictures_that_their_headers_would_make_black_have_hashes_of_their_own(form, decoded):
    assert decoded(MISLABELLED[form](eye())).digest == decoded(encoded(eye(), "PNG")).digest


@pytest.mark.parametrize("lesions", [0, SICK])
@pytest.mark.parametrize("framing", FRAMINGS)
def test_every_framing_scores_the_same(framing, lesions, screen):
    assert_scores_the_same(screen, encoded(FRAMINGS[framing](eye(1, lesions))), lesions)


@pytest.mark.parametrize(
    "name", ["none", "wrong.txt", "A B.DCM", "é.jpg", os.fsdecode(b"\xff.png")]
)
def test_the_name_does_not_matter(name, screen):
    assert screen(encoded(eye()), name).outcome == "graded"


def test_the_peak_is_in_the_upright_originals_pixels(screen):
    pixels = eye().copy()
    cv2.circle(pixels, (520, 250), 7, (200, 45, 40), cv2.FILLED)
    cv2.circle(pixels, (532, 258), 4, (200, 45, 40), cv2.FILLED)
    for data in (encoded, rotated_by_exif):
        found = screen(data(framed(cv2.resize(pixels, None, fx=2, fy=2), 0, 400, 0)))
        assert found.result.peak == pytest.approx((400 + 2 * 524, 2 * 253), abs=50)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_a_large_picture_is_reduced_alike_in_every_format(tmp_path, kind):
    (tmp_path / "large").write_bytes(encoded(cv2.resize(eye(), (3000, 2400)), kind))
    picture = Source(tmp_path / "large").decode(500)
    assert (picture.pixels.shape, picture.width, picture.height) == ((600, 750, 3), 3000, 2400)


def test_edited_metadata_makes_no_new_photograph(screen):
    digests = {screen(encoded(eye(), comment=note)).result.digest for note in ("a", "bb")}
    assert len(digests) == 1
    assert screen(encoded(eye(1))).result.digest not in digests
    assert screen(encoded(eye(), "PNG")).result.digest == screen(rle(eye())).result.digest
