"""Whether a photograph can clear an eye, and if it cannot, what to change."""

from collections.abc import Mapping

from drcore.clinical.grades import Outcome
from drcore.imaging.field import Field
from drcore.model.architecture import CAUSES
from drcore.model.bundle import Thresholds

_DOUBTFUL_FUNDUS = 0.5
_KNOWN_DEGREES = (22, 80)  # the training photographs have 30 to 60
_LONGEST_SHAPE = 1.85  # one field is round, or fills a frame of 16 by 9 at most
_SHARE_OF_A_PAGE = 0.35  # a field that fills more of a white picture only has a border
_REASONS = {
    "several": "it is a page, or several photographs in one; export each photograph by itself",
    "wrong_colours": "its colours are wrong; check how the camera or the archive exports it",
    "too_wide": "its field is far wider than the 45 degrees that the model knows",
    "too_narrow": "it shows too little of the retina; take a field of about 45 degrees",
    "no_disc": "the optic disc is not in view; take a field that holds it and the macula",
    "blurred": "too blurred to see the macula's vessels; focus and take it again",
    "dark": "too dark to see the macula's vessels; let the pupil widen, or raise the flash",
    "hazy": "haze or glare hides the macula's vessels; if it stays, suspect a cataract or a bleed",
    "covered": "a lid or a shadow hides much of the retina; lift the lid and take it again",
}


def outcome_of(
    said: Mapping[str, float], field: Field, degrees: float | None, thresholds: Thresholds
) -> tuple[Outcome, str]:
    """`said` holds the gate's probabilities by name. An older gate gives only two."""
    if said["not_fundus"] >= thresholds.not_fundus:
        return Outcome.NOT_FUNDUS, "not a photograph of the retina"
    reason = _fault(said, field, degrees, thresholds)
    return (Outcome.UNGRADABLE if reason else Outcome.GRADED), reason


def is_one_retina(said: Mapping[str, float], field: Field) -> bool:
    """Otherwise no position in the picture means anything."""
    return max(said["not_fundus"], said.get("wrong_colours", 0)) < 0.5 and not _several(said, field)


def _fault(
    said: Mapping[str, float], field: Field, degrees: float | None, thresholds: Thresholds
) -> str:
    poor = said["ungradable"] >= thresholds.ungradable
    if said["not_fundus"] >= _DOUBTFUL_FUNDUS:
        return "it may not show the retina"
    if "several" not in said:
        return "too blurred, dark, washed out or hidden to clear" if poor else ""
    if said["wrong_colours"] >= 0.5:
        return _REASONS["wrong_colours"]
    if said["several"] >= 0.5:
        return _REASONS["several"]
    if poor:
        return _REASONS[max(CAUSES, key=lambda cause: said[cause])]
    if _several(said, field):
        return _REASONS["several"]
    if (across := round(max(field.size))) < thresholds.smallest_field:
        return (
            f"its field is {across} pixels across, and it takes {thresholds.smallest_field} "
            "to clear an eye; export it at full size"
        )
    if said["too_narrow"] >= 0.5 or (degrees and degrees < _KNOWN_DEGREES[0]):
        return _REASONS["too_narrow"]
    if (
        said["no_disc"] >= 0.5
    ):  # without it the field's width is unknown, and new vessels grow there
        return _REASONS["no_disc"]
    if said["too_wide"] >= 0.5 or (degrees and degrees > _KNOWN_DEGREES[1]):
        return _REASONS["too_wide"]
    return ""


def _several(said: Mapping[str, float], field: Field) -> bool:
    long = max(field.size) > _LONGEST_SHAPE * min(field.size)
    on_a_page = field.on_white and field.box.width * field.box.height < _SHARE_OF_A_PAGE
    return said.get("several", 0) >= 0.5 or long or on_a_page
