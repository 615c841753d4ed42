"""The Secondary Capture: each eye's worst photograph, and the result in words, for any viewer."""

from collections.abc import Iterator, Mapping
from functools import cache
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont, ImageOps
from pydicom import Dataset

from drcore.imaging.evidence import PREVIEW_SIDE, exhibits
from drcore.reports.dicom.parts import Part, stamped
from drcore.reports.entry import Entry
from drcore.store.evidence import Pictures

_GAP, _TEXT_WIDTH = 24, 680  # pixels
_LARGE, _USUAL, _SMALL = 46, 23, 18
_WHITE, _GREY = (255, 255, 255), (185, 185, 185)
_LATEST_HOLDS = "If this study holds a later version or a withdrawal, disregard this one."
_Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def secondary_capture(entry: Entry, pictures: Mapping[int, Pictures]) -> Dataset:
    page = _page(entry, pictures)
    made = Dataset()
    made.ImageType, made.ConversionType = ["DERIVED", "SECONDARY"], "WSD"
    made.BurnedInAnnotation, made.LossyImageCompression = "YES", "01"
    made.BodyPartExamined, made.ImageLaterality, made.PatientOrientation = "EYE", "B", ""
    made.DerivationDescription = f"Screening report {entry.report.reference}" + (
        f", replacing version {entry.replaces}" if entry.replaces else ""
    )
    made.Columns, made.Rows = page.size
    made.SamplesPerPixel, made.PhotometricInterpretation = 3, "RGB"
    made.BitsAllocated, made.BitsStored, made.HighBit = 8, 8, 7
    made.PixelRepresentation = made.PlanarConfiguration = 0
    made.add_new("PixelData", "OB", page.tobytes())
    return stamped(made, entry, Part.CAPTURE)


def _page(entry: Entry, pictures: Mapping[int, Pictures]) -> Image.Image:
    """White on black, and wider than high, as a reading room's screens are."""
    columns = [_evidence(entry, pictures), _words(entry)]
    width = sum(each.width + _GAP for each in columns) + _GAP
    page = Image.new("RGB", (width, max(each.height for each in columns) + 2 * _GAP))
    page.paste(columns[0], (_GAP, _GAP))
    page.paste(columns[1], (2 * _GAP + columns[0].width, _GAP))
    return page


def _evidence(entry: Entry, pictures: Mapping[int, Pictures]) -> Image.Image:
    side, title = PREVIEW_SIDE, 2 * _USUAL
    rows = []
    for finding in entry.findings:
        shown = (pictures.get(each.result_id or 0) for each in entry.report.of_eye(finding.eye))
        worst = next(filter(None, shown), None)
        row = Image.new("RGB", (2 * side, title + side * bool(worst)))
        name = f"{finding.eye.capitalize()} eye" if finding.eye else "Eye not marked"
        outlined = " with its lesions outlined" if worst and worst.lesions else ""
        name += f": the worst photograph{outlined}, and its heatmap" if worst else ": no picture"
        ImageDraw.Draw(row).text((0, _GAP // 2), name, _WHITE, _font(_USUAL))
        if worst:
            plain, heatmap, *outlines = exhibits(worst.preview, worst.heatmap, worst.lesions)
            for left, jpeg in ((0, outlines[0] if outlines else plain), (side, heatmap)):
                row.paste(ImageOps.pad(Image.open(BytesIO(jpeg)), (side, side)), (left, title))
        rows.append(row)
    return _stacked(rows)


def _words(entry: Entry) -> Image.Image:
    (verdict, *rest), small_print = entry.words
    paragraphs = [
        ("Diabetic retinopathy screening", _USUAL, _GREY),
        (verdict, _LARGE, _WHITE),
        *((line, _USUAL, _WHITE) for line in rest),
        *((line, _SMALL, _GREY) for line in (*small_print, _LATEST_HOLDS)),
    ]
    blocks = []
    for text, size, colour in paragraphs:
        lines, step = list(_wrapped(text, _font(size))), round(1.3 * size)
        blocks.append(block := Image.new("RGB", (_TEXT_WIDTH, step * len(lines) + size // 2)))
        for number, line in enumerate(lines):
            ImageDraw.Draw(block).text((0, number * step), line, colour, _font(size))
    return _stacked(blocks)


def _wrapped(text: str, font: _Font) -> Iterator[str]:
    line = ""
    for word in text.split():
        if line and font.getlength(f"{line} {word}") > _TEXT_WIDTH:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
    yield line


def _stacked(blocks: list[Image.Image]) -> Image.Image:
    stack, top = Image.new("RGB", (blocks[0].width, sum(each.height for each in blocks))), 0
    for each in blocks:
        stack.paste(each, (0, top))
        top += each.height
    return stack


@cache
def _font(size: int) -> _Font:
    """Pillow's own font has little beyond ASCII, and a grader's name or note may."""
    try:
        return ImageFont.truetype("DejaVuSans.ttf", round(0.92 * size))
    except OSError:
        return ImageFont.load_default(size)
