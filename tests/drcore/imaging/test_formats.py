"""One picture, one result: however it is stored or framed."""

import os
from functools import cache
from io import BytesIO

import cv2
import gdcm
import numpy as np
import pytest
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space

from drcore.imaging.decode import Source
from tests.pictures import SICK, dataset, encoded, eye, framed, lettered, saved, uncompressed


def rotated_by_exif(pixels):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(np.rot90(pixels), exif=exif)


def sixteen_bit(pixels, suffix):
    return cv2.imencode(suffix, pixels[..., ::-1].astype(np.uint16) * 257)[1].tobytes()


def white_under_alpha(pixels):
    inside = pixels.max(axis=2, keepdims=True) > 10
    return encoded(np.dstack([np.where(inside, pixels, 255), inside * 255]).astype(np.uint8), "PNG")


def palette(pixels):
    return Image.fromarray(pixels).quantize(256, kmeans=1, dither=Image.Dither.NONE)


def palette_dicom(pixels):
    image = palette(pixels)
    made = uncompressed(
        np.asarray(image), SamplesPerPixel=1, PhotometricInterpretation="PALETTE COLOR"
    )
    table = np.resize(image.getpalette(), (256, 3)).astype("<u2") * 257
    for name, column in zip(("Red", "Green", "Blue"), table.T, strict=True):
        made.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        setattr(made, f"{name}PaletteColorLookupTableData", column.tobytes())
    return saved(made)


def deep(pixels, bits):
    return uncompressed(
        pixels.astype("<u2") << (bits - 8),
        SOPClassUID=uid.OphthalmicPhotography16BitImageStorage,
        BitsAllocated=16,
        BitsStored=bits,
        HighBit=bits - 1,
    )


def through_gdcm(made, syntax):
    made.SOPClassUID = uid.SecondaryCaptureImageStorage
    made.save_as("plain.dcm", enforce_file_format=True)
    reader, change, writer = (
        gdcm.ImageReader(),
        gdcm.ImageChangeTransferSyntax(),
        gdcm.ImageWriter(),
    )
    reader.SetFileName("plain.dcm")
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName("packed.dcm")
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    with open("packed.dcm", "rb") as packed:
        return packed.read()


def rle(pixels):
    made = uncompressed(pixels)
    made.compress(uid.RLELossless)
    return saved(made)


def bare(pixels, implicit):
    made = uncompressed(pixels)
    del made.file_meta
    made.save_as(out := BytesIO(), implicit_vr=implicit, little_endian=True)
    return out.getvalue()


def said_rgb(stream, pixels):
    """Drops the JFIF marker, which is what would say how the stream's colours are coded."""
    assert stream[2:4] == b"\xff\xe0"
    stream = stream[:2] + stream[4 + int.from_bytes(stream[4:6]) :]
    return saved(dataset(pixels, PhotometricInterpretation="RGB", PixelData=encapsulate([stream])))


def unconverted_jpeg(pixels):
    return encoded(Image.frombytes("YCbCr", pixels.shape[1::-1], pixels.tobytes()), subsampling=0)


FORMATS = {
    "baseline": encoded,
    "progressive": lambda p: encoded(p, progressive=True),
    "cmyk": lambda p: encoded(Image.fromarray(p).convert("CMYK")),
    "exif rotated": rotated_by_exif,
    "padded after its end": lambda p: encoded(p) + bytes(4096),
    "png 16 bit": lambda p: sixteen_bit(p, ".png"),
    "png alpha": white_under_alpha,
    "png palette": lambda p: encoded(palette(p), "PNG"),
    "tiff": lambda p: encoded(p, "TIFF"),
    "tiff lzw": lambda p: encoded(p, "TIFF", compression="tiff_lzw"),
    "tiff 16 bit": lambda p: sixteen_bit(p, ".tif"),
    "dicom jpeg": lambda p: saved(dataset(p)),
    "dicom vl": lambda p: saved(dataset(p, SOPClassUID=uid.VLPhotographicImageStorage)),
    "dicom secondary": lambda p: saved(dataset(p, SOPClassUID=uid.SecondaryCaptureImageStorage)),
    "explicit": lambda p: saved(uncompressed(p)),
    "implicit": lambda p: saved(uncompressed(p, uid.ImplicitVRLittleEndian)),
    "deflated": lambda p: saved(uncompressed(p, uid.DeflatedExplicitVRLittleEndian)),
    "rle": rle,
    "jpeg lossless": lambda p: through_gdcm(uncompressed(p), "JPEGLosslessProcess14_1"),
    "jpeg lossless 12 bit": lambda p: through_gdcm(deep(p, 12), "JPEGLosslessProcess14_1"),
    "jpeg-ls": lambda p: through_gdcm(uncompressed(p), "JPEGLSLossless"),
    "jpeg 2000": lambda p: through_gdcm(uncompressed(p), "JPEG2000Lossless"),
    "jpeg 2000 16 bit": lambda p: through_gdcm(deep(p, 16), "JPEG2000Lossless"),
    "ybr": lambda p: saved(
        uncompressed(
            convert_color_space(p, "RGB", "YBR_FULL"), PhotometricInterpretation="YBR_FULL"
        )
    ),
    "planar": lambda p: saved(
        uncompressed(p, PlanarConfiguration=1, PixelData=p.transpose(2, 0, 1).tobytes())
    ),
    "dicom palette": palette_dicom,
    "12 bit": lambda p: saved(deep(p, 12)),
    "16 bit": lambda p: saved(deep(p, 16)),
    "no preamble": lambda p: saved(uncompressed(p))[132:],
    "no meta, implicit": lambda p: bare(p, True),
    "no meta, explicit": lambda p: bare(p, False),
    "ycbcr said to be rgb": lambda p: said_rgb(encoded(p), p),
    "rgb with no marker": lambda p: said_rgb(unconverted_jpeg(p), p),
}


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


@cache
def stored(form, lesions):
    return FORMATS[form](eye(1, lesions))


def assert_scores_the_same(screen, data, lesions):
    plain, found = screen(encoded(eye(1, lesions), "PNG")), screen(data)
    assert found.outcome == plain.outcome == "graded", found.reason
    expected = plain.result.scores.referable_probability
    assert found.result.scores.referable_probability == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_decodes_to_the_same_pixels(form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "picture").write_bytes(stored(form, SICK))
    pixels = Source(tmp_path / "picture").decode(768).pixels
    assert np.abs(pixels - eye(1, SICK).astype(int)).mean() < 2


@pytest.mark.parametrize("lesions", [0, SICK])
@pytest.mark.parametrize("form", FORMATS)
def test_every_format_scores_the_same(form, lesions, screen, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_scores_the_same(screen, stored(form, lesions), lesions)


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
    cv2.circle(pixels, (520, 250), 7, (150, 40, 25), cv2.FILLED)
    cv2.circle(pixels, (532, 258), 4, (150, 40, 25), cv2.FILLED)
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
