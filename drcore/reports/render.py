"""The Jinja environment that every page and message is rendered in."""

import posixpath
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from drcore.archives.paths import printable
from drcore.clinical.corrections import written
from drcore.clinical.finding import Lesion
from drcore.clinical.grades import Grade, Outcome
from drcore.clinical.identity import Eye
from drcore.clinical.policy import Urgency
from drcore.reports.text import as_text

TEMPLATES = str(files("drcore.templates"))


def render(template: str, /, **facts: object) -> str:
    return environment().get_template(template).render(facts)


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    return equip(jinja)


def equip(jinja: Environment) -> Environment:
    jinja.filters |= {
        "day": written,
        "count": "{:,}".format,
        "percent": percent,
        "as_text": as_text,
    }
    jinja.filters |= {"printable": printable, "folder": posixpath.dirname}
    jinja.globals |= {"Eye": Eye, "Grade": Grade, "Outcome": Outcome, "Urgency": Urgency}
    return jinja


def percent(probability: float) -> str:
    """A model is never certain, so rounding must not say that it is."""
    if probability < 0.005:
        return "<1%"
    return ">99%" if probability >= 0.995 else f"{probability:.0%}"


def embedded(preview: bytes, heatmap: bytes, lesions: Sequence[Lesion] = ()) -> tuple[str, ...]:
    """The photograph and its evidence, as sources for a page that stands alone."""
    from drcore.imaging.evidence import exhibits  # OpenCV is slow to import

    pictures = exhibits(preview, heatmap, lesions)
    return tuple("data:image/jpeg;base64," + b64encode(jpeg).decode() for jpeg in pictures)
