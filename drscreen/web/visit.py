"""One visit: its pictures, its report, the review and the follow-through."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from drcore.clinical.grades import Grade
from drcore.clinical.identity import Eye
from drcore.clinical.reading import Quality, Reading, Signoff
from drcore.clinical.referral import Step
from drcore.clinical.report import ReportedPhotograph
from drcore.errors import NotAllowed
from drcore.imaging.decode import Source
from drcore.imaging.evidence import jpeg, overlay
from drcore.imaging.picture import MOST_PIXELS, UnusableFile
from drcore.reports.files import write_index
from drcore.store import audit, lists, visits
from drcore.store.columns import Row
from drcore.visits import signing as review
from drscreen.web.context import database, graders_only, note, parsed, settings, typed
from drscreen.web.queue import carried, wanted

pages = Blueprint("visit", __name__, url_prefix="/visits/<reference>")
_INDEXER = ThreadPoolExecutor(1)


@pages.get("")
def show(reference: str) -> str:
    return _page(_visit(reference))


@pages.get("/report")
def report(reference: str) -> str:
    row = _visit(reference)
    note("viewed the report", reference)
    return render_template(
        "pages/report.html", report=row.report, version=row.version, sources=_sources(row)
    )


@pages.get("/photographs/<int:result_id>/<any(preview, heatmap):view>")
def picture(reference: str, result_id: int, view: str) -> Response:
    row = _visit(reference)
    only = replace(row.report, exhibits=(_exhibit(row, result_id),))
    with database().read() as connection:
        preview, heatmap = visits.pictures(connection, only).get(result_id) or abort(404)
    return Response(
        preview if view == "preview" else overlay(preview, heatmap), mimetype="image/jpeg"
    )


@pages.get("/photographs/<int:result_id>/original")
def original(reference: str, result_id: int) -> Response:
    row = _visit(reference)
    digest = _exhibit(row, result_id).digest
    with database().read() as connection:
        file = lists.original(connection, row.id, digest) or abort(404)
    path = settings().root_of(file.name, file.location) / os.fsdecode(file.raw_path or file.path)
    try:
        found = Source(path).decode(MOST_PIXELS)
    except UnusableFile:
        abort(410, "The archive no longer holds this photograph.")
    if found.digest != digest:  # the name may be another patient's by now
        abort(410, "The archive no longer holds this photograph.")
    note("viewed an original", reference)
    return Response(jpeg(found.pixels, 95), mimetype="image/jpeg")


@pages.post("/sign")
def sign(reference: str) -> ResponseReturnValue:
    row = _visit(reference)
    graders_only()
    signoff = Signoff(
        grader=current_user.name,
        signed_on=date.today(),
        readings=tuple(map(_reading, row.report.eyes)),
        other_finding=typed("other_finding"),
        refer="refer" in request.form,
        reason=typed("reason"),
    )
    following = _following(row)
    try:
        review.sign(database(), settings(), reference, parsed(int, typed("version")), signoff)
    except review.Overtaken as error:
        return _page(_visit(reference), str(error)), 409
    except NotAllowed as error:
        return _page(row, str(error), signoff), 400
    # It takes too long on a large site to keep the grader waiting.
    _INDEXER.submit(write_index, database(), settings().home)
    flash(f"Signed visit {reference}.")
    if "stay" in request.form:
        following = url_for(".show", reference=reference, **carried())
    return redirect(following, 303)


@pages.post("/referral")
def follow(reference: str) -> ResponseReturnValue:
    _visit(reference)
    try:
        review.follow(
            database(),
            reference,
            current_user.name,
            expected=typed("standing"),
            step=parsed(Step, typed("step")) or abort(400),
            day=parsed(date.fromisoformat, typed("day")),
            note=typed("note"),
        )
    except NotAllowed as error:
        status = 409 if isinstance(error, review.Overtaken) else 400
        return _page(_visit(reference), str(error)), status
    return redirect(url_for(".show", reference=reference, **carried()), 303)


def _visit(reference: str) -> Row:
    """Another clinic's visit looks the same as one that does not exist."""
    with database().read() as connection:
        return (
            reference.isalnum() and lists.one(connection, reference, current_user.clinic)
        ) or abort(404)


def _exhibit(row: Row, result_id: int) -> ReportedPhotograph:
    exhibits: list[ReportedPhotograph] = row.report.exhibits
    return next((each for each in exhibits if each.result_id == result_id), None) or abort(404)


def _sources(row: Row) -> dict[int, list[str]]:
    return {
        exhibit.result_id: [
            url_for(".picture", reference=row.reference, result_id=exhibit.result_id, view=view)
            for view in ("preview", "heatmap")
        ]
        for exhibit in row.report.exhibits
        if exhibit.grade is not None
    }


def _reading(eye: Eye | None) -> Reading:
    quality = parsed(Quality, typed(f"{eye}-quality")) or abort(400)
    grade = parsed(lambda text: Grade(int(text)), typed(f"{eye}-grade"))
    # Grade 0 says that the eye is clear, which only a gradable photograph can.
    grade = {Quality.GRADABLE: grade, Quality.UNGRADABLE: grade or None}.get(quality)
    return Reading(eye=eye, quality=quality, grade=grade, oedema=f"{eye}-oedema" in request.form)


def _following(row: Row) -> str:
    with database().read() as connection:
        reference = lists.after(connection, wanted(), row)
    if reference:
        return url_for(".show", reference=reference, **carried())
    return url_for("queue.listing", **carried())


def _page(row: Row, refusal: str = "", entered: Signoff | None = None) -> str:
    note("viewed", row.reference)
    with database().read() as connection:
        others = lists.other_visits(connection, row, current_user.clinic)
        history = audit.changes_to(connection, row.reference)
    return render_template(
        "pages/visit.html",
        row=row,
        report=row.report,
        sources=_sources(row),
        others=others,
        history=history,
        readings=entered.readings if entered else review.starting_readings(row.report),
        entered=entered or (row.report.signoff and replace(row.report.signoff, reason="")),
        steps=[step for step in Step if row.state in step.starts],
        standing=review.standing(row),
        refusal=refusal,
        following=_following(row),
        carried=carried(),
        today=date.today(),
    )
