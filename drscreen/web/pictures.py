"""A visit's pictures: previews, originals, and the evidence as layers over those."""

from contextlib import suppress

from flask import Blueprint, Response, abort, url_for

from drcore.clinical.report import ReportedPhotograph
from drcore.clinical.visit import Visit
from drcore.errors import JobError
from drcore.imaging import layers
from drcore.imaging.evidence import outlined, overlay
from drcore.store import evidence
from drcore.store.evidence import Pictures
from drscreen.web import originals
from drscreen.web.context import database, note, site, visit_called

pages = Blueprint(
    "pictures", __name__, url_prefix="/visits/<reference>/photographs/<int:result_id>"
)


@pages.get("/<any(preview, heatmap, outlines):view>")
def preview(reference: str, result_id: int, view: str) -> Response:
    found = _stored(_photograph(visit_called(reference), result_id))
    shown = found.preview
    if view == "heatmap":
        shown = overlay(shown, found.heatmap)
    elif view == "outlines":
        shown = outlined(shown, found.lesions)
    return Response(shown, mimetype="image/jpeg")


@pages.get("/original")
def original(reference: str, result_id: int) -> Response:
    visit = visit_called(reference)
    try:
        found = originals.of(site(), visit.id, _photograph(visit, result_id).digest)
    except JobError as error:
        abort(502, f"The original could not be fetched. {error}")
    if not found:
        abort(410, "The archive no longer holds this photograph.")
    note("viewed an original", reference)
    return Response(found.jpeg, mimetype="image/jpeg")


@pages.get("/layers/<any(heatmap, outlines):view>")
def layer(reference: str, result_id: int, view: str) -> Response:
    """To lay over the original, or over the preview where that is all that is left."""
    visit = visit_called(reference)
    found = _stored(photograph := _photograph(visit, result_id))
    under = None
    with suppress(JobError):
        under = originals.of(site(), visit.id, photograph.digest)
    frame = under.frame if under else layers.frame_of_preview(found.preview)
    drawn = (
        layers.heat(found.heatmap, frame)
        if view == "heatmap"
        else layers.outlines(found.lesions, frame)
    )
    return Response(drawn, mimetype="image/png")


def sources(visit: Visit) -> dict[int | None, list[str]]:
    """The addresses of each photograph's preview, heatmap, and outlines if it has any."""
    return {
        each.result_id: [
            url_for(
                "pictures.preview", reference=visit.reference, result_id=each.result_id, view=view
            )
            for view in ("preview", "heatmap", "outlines")
            if view != "outlines" or (each.scores and each.scores.lesions)
        ]
        for each in visit.report.photographs
        if each.grade is not None
    }


def _photograph(visit: Visit, result_id: int) -> ReportedPhotograph:
    found = (each for each in visit.report.photographs if each.result_id == result_id)
    return next(found, None) or abort(404)


def _stored(photograph: ReportedPhotograph) -> Pictures:
    with database().read() as connection:
        return next(iter(evidence.pictures(connection, [photograph]).values()), None) or abort(404)
