"""One picture in every form, rightly and wrongly labelled."""

import subprocess
import tempfile
from io import BytesIO
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from PIL import Image
from pydicom import dcmread, uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space

from tests.conftest import require
from tests.pictures import dataset, encoded, saved, uncompressed


def rotated_by_exif(pixels, kind="JPEG"):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(np.rot90(pixels), kind, exif=exif)


def sixteen_bit(pixels, suffix, scale=257):
    return cv2.imencode(suffix, pixels[..., ::-1].astype(np.uint16) * scale)[1].tobytes()


def white_under_alpha(pixels):
    inside = pixels.max(axis=2, keepdims=True) > 10
    return encoded(np.dstack([np.where(inside, pixels, 255), inside * 255]).astype(np.uint8), "PNG")


def palette(pixels):
    return Image.fromarray(pixels).quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)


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


def deep(pixels, bits, said=None):
    return uncompressed(
        pixels.astype("<u2") << (bits - 8),
        SOPClassUID=uid.OphthalmicPhotography16BitImageStorage,
        BitsAllocated=16,
        BitsStored=said or bits,
        HighBit=(said or bits) - 1,
    )


def ycbcr(pixels):
    return convert_color_space(pixels, "RGB", "YBR_FULL")


def ybr(pixels):
    return uncompressed(ycbcr(pixels), PhotometricInterpretation="YBR_FULL")


def planar(pixels):
    return uncompressed(
        pixels, PlanarConfiguration=1, PixelData=pixels.transpose(2, 0, 1).tobytes()
    )


def rle(pixels):
    made = uncompressed(pixels)
    made.compress(uid.RLELossless)
    return saved(made)


def bare(pixels, implicit):
    made = uncompressed(pixels)
    del made.file_meta
    made.save_as(out := BytesIO(), implicit_vr=implicit, little_endian=True)
    return out.getvalue()


def wrapped(stream, pixels, syntax=uid.JPEGBaseline8Bit, colours="RGB", **elements):
    made = dataset(
        pixels, PhotometricInterpretation=colours, PixelData=encapsulate([stream]), **elements
    )
    made.file_meta.TransferSyntaxUID = syntax
    return saved(made)


def unmarked(stream):
    """Drops the JFIF marker, which is what would say how the stream's colours are coded."""
    assert stream[2:4] == b"\xff\xe0"
    return stream[:2] + stream[4 + int.from_bytes(stream[4:6]) :]


def unconverted_jpeg(pixels):
    return encoded(Image.frombytes("YCbCr", pixels.shape[1::-1], pixels.tobytes()), subsampling=0)


def j2k(pixels, *, transform):
    return imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", reversible=True, mct=transform)


def relabelled(data, **elements):
    made = dcmread(BytesIO(data))
    made.update(elements)
    return saved(made)


def through(command, data, suffixes=(".dcm", ".dcm")):
    """As another tool writes it. The paths go last, or where the command has {} for them."""
    require(command.split()[0])
    with tempfile.TemporaryDirectory() as folder:
        source, target = (Path(folder, f"{n}{suffix}") for n, suffix in enumerate(suffixes))
        source.write_bytes(data if isinstance(data, bytes) else saved(data))
        words = (command if "{}" in command else command + " {} {}").split()
        paths = iter([source, target])
        arguments = [next(paths) if word == "{}" else word for word in words]
        subprocess.run(arguments, check=True, capture_output=True)
        return target.read_bytes()


def htj2k(pixels, options, syntax, colours):
    command = f"ojph_compress -i {{}} -o {{}} {options}"
    stream = through(command, encoded(pixels, "PPM"), (".ppm", ".j2c"))
    return wrapped(stream, pixels, syntax, colours)


EXACT = {
    "png 16 bit": lambda p: sixteen_bit(p, ".png"),
    "tiff": lambda p: encoded(p, "TIFF"),
    "tiff lzw": lambda p: encoded(p, "TIFF", compression="tiff_lzw"),
    "tiff 16 bit": lambda p: sixteen_bit(p, ".tif"),
    "tiff turned": lambda p: rotated_by_exif(p, "TIFF"),
    "bmp": lambda p: encoded(p, "BMP"),
    "webp lossless": lambda p: encoded(p, "WEBP", lossless=True, method=0),
    "jp2": lambda p: encoded(p, "JPEG2000"),
    "j2k": lambda p: j2k(p, transform=True),
    "ppm": lambda p: encoded(p, "PPM"),
    "tga": lambda p: encoded(p, "TGA"),
    "pcx": lambda p: encoded(p, "PCX"),
    "qoi": imagecodecs.qoi_encode,
    "bare lossless jpeg": lambda p: imagecodecs.jpeg8_encode(
        p, lossless=True, colorspace="RGB", outcolorspace="RGB"
    ),
    "explicit": lambda p: saved(uncompressed(p)),
    "implicit": lambda p: saved(uncompressed(p, uid.ImplicitVRLittleEndian)),
    "deflated": lambda p: saved(uncompressed(p, uid.DeflatedExplicitVRLittleEndian)),
    "rle": rle,
    "planar": lambda p: saved(planar(p)),
    "12 bit": lambda p: saved(deep(p, 12)),
    "16 bit": lambda p: saved(deep(p, 16)),
    "no preamble": lambda p: saved(uncompressed(p))[132:],
    "no meta, implicit": lambda p: bare(p, True),
    "no meta, explicit": lambda p: bare(p, False),
    "jp2 in dicom": lambda p: wrapped(encoded(p, "JPEG2000"), p, uid.JPEG2000Lossless),
    "dcmtk big endian": lambda p: through("dcmconv +tb", uncompressed(p)),
    "dcmtk deflated": lambda p: through("dcmconv +td", uncompressed(p)),
    "dcmtk rle": lambda p: through("dcmcrle", uncompressed(p)),
    "dcmtk lossless": lambda p: through("dcmcjpeg +e1", uncompressed(p)),
    "dcmtk lossless, fragments": lambda p: through("dcmcjpeg +el +fs 16 -ot", uncompressed(p)),
    "dcmtk lossless 12 bit": lambda p: through("dcmcjpeg +e1", deep(p, 12)),
    "dcmtk jpeg-ls": lambda p: through("dcmcjpls", uncompressed(p)),
    "dcmtk jpeg-ls by plane": lambda p: through("dcmcjpls +in", planar(p)),
    "gdcm deflated": lambda p: through("gdcmconv --deflated", uncompressed(p)),
    "gdcm rle": lambda p: through("gdcmconv --rle", uncompressed(p)),
    "gdcm lossless": lambda p: through("gdcmconv --jpeg", uncompressed(p)),
    "gdcm lossless 12 bit": lambda p: through("gdcmconv --jpeg", deep(p, 12)),
    "gdcm lossless 16 bit": lambda p: through("gdcmconv --jpeg", deep(p, 16)),
    "gdcm jpeg-ls": lambda p: through("gdcmconv --jpegls", uncompressed(p)),
    "gdcm jpeg-ls 12 bit": lambda p: through("gdcmconv --jpegls", deep(p, 12)),
    "gdcm jpeg 2000": lambda p: through("gdcmconv --j2k", uncompressed(p)),
    "gdcm jpeg 2000 16 bit": lambda p: through("gdcmconv --j2k", deep(p, 16)),
    "htj2k": lambda p: htj2k(p, "-reversible true", uid.HTJ2KLosslessRPCL, "YBR_RCT"),
}

CLOSE = {
    "baseline": encoded,
    "progressive": lambda p: encoded(p, progressive=True),
    "cmyk": lambda p: encoded(Image.fromarray(p).convert("CMYK")),
    "exif rotated": rotated_by_exif,
    "padded after its end": lambda p: encoded(p) + bytes(4096),
    "png alpha": white_under_alpha,
    "png palette": lambda p: encoded(palette(p), "PNG"),
    "gif": lambda p: encoded(palette(p), "GIF"),
    "webp": lambda p: encoded(p, "WEBP", quality=95),
    "avif": lambda p: encoded(p, "AVIF", quality=95, speed=10),
    "dicom jpeg": lambda p: saved(dataset(p)),
    "dicom vl": lambda p: saved(dataset(p, SOPClassUID=uid.VLPhotographicImageStorage)),
    "dicom secondary": lambda p: saved(dataset(p, SOPClassUID=uid.SecondaryCaptureImageStorage)),
    "ybr": lambda p: saved(ybr(p)),
    "dicom palette": palette_dicom,
    "ybr jpeg 2000": lambda p: wrapped(
        j2k(ycbcr(p), transform=False), p, uid.JPEG2000Lossless, "YBR_FULL"
    ),
    "dcmtk baseline": lambda p: through("dcmcjpeg +eb +q 95", uncompressed(p)),
    "dcmtk baseline rgb": lambda p: through("dcmcjpeg +eb +cr +q 95", uncompressed(p)),
    "dcmtk 12 bit": lambda p: through("dcmcjpeg +ee +bt", deep(p, 12)),
    "dcmtk spectral": lambda p: through("dcmcjpeg +es +q 95", uncompressed(p)),
    "dcmtk progressive": lambda p: through("dcmcjpeg +ep +q 95", uncompressed(p)),
    "dcmtk lossless ybr": lambda p: through("dcmcjpeg +e1", ybr(p)),
    "dcmtk near-lossless": lambda p: through("dcmcjpls +en", uncompressed(p)),
    "gdcm lossless ybr": lambda p: through("gdcmconv --jpeg", ybr(p)),
    "gdcm jpeg-ls ybr": lambda p: through("gdcmconv --jpegls", ybr(p)),
    "gdcm lossy jpeg 2000": lambda p: through(
        "gdcmconv --j2k --lossy --irreversible -q 48", uncompressed(p)
    ),
    "htj2k lossy": lambda p: htj2k(p, "-qstep 0.004", uid.HTJ2K, "YBR_ICT"),
}

MISLABELLED = {
    "ycbcr said to be rgb": lambda p: saved(uncompressed(ycbcr(p))),
    "rgb said to be ycbcr": lambda p: saved(uncompressed(p, PhotometricInterpretation="YBR_FULL")),
    "ycbcr jpeg said to be rgb": lambda p: wrapped(unmarked(encoded(p)), p),
    "rgb jpeg with no marker": lambda p: wrapped(unmarked(unconverted_jpeg(p)), p),
    "rgb jpeg said to be ycbcr": lambda p: wrapped(unconverted_jpeg(p), p, colours="YBR_FULL"),
    "ycbcr jpeg marked as rgb": lambda p: wrapped(encoded(ycbcr(p), keep_rgb=True), p),
    "transformed jpeg 2000 said to be ycbcr": lambda p: wrapped(
        j2k(p, transform=True), p, uid.JPEG2000Lossless, "YBR_FULL"
    ),
    "jpeg 2000 said to be planar": lambda p: wrapped(
        j2k(p, transform=True), p, uid.JPEG2000Lossless, "YBR_RCT", PlanarConfiguration=1
    ),
    "dcmtk lossless said to be planar": lambda p: relabelled(
        through("dcmcjpeg +e1", uncompressed(p)), PlanarConfiguration=1
    ),
    "gdcm lossless said to be planar": lambda p: relabelled(
        through("gdcmconv --jpeg", uncompressed(p)), PlanarConfiguration=1
    ),
    "8 bits said to be 16": lambda p: saved(deep(p, 8, said=16)),
    "8 bits said to be 12": lambda p: saved(deep(p, 8, said=12)),
    "10 bits said to be 16": lambda p: saved(deep(p, 10, said=16)),
    "12 bits said to be 16": lambda p: saved(deep(p, 12, said=16)),
    "14 bits said to be 16": lambda p: saved(deep(p, 14, said=16)),
    "lossless 12 bits said to be 16": lambda p: through("dcmcjpeg +e1", deep(p, 12, said=16)),
    "jpeg 2000 12 bits said to be 16": lambda p: through("gdcmconv --j2k", deep(p, 12, said=16)),
    "8 bits in a 16-bit png": lambda p: sixteen_bit(p, ".png", 1),
    "12 bits in a 16-bit tiff": lambda p: sixteen_bit(p, ".tif", 16),
}

FORMS = EXACT | CLOSE | MISLABELLED
