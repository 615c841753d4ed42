"""One visit: its pictures, its report, the review and the follow-through."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from drcore.clinical.grades import Grade
from drcore.clinical.identity import Eye
from drcore.clinical.reading import EyeGrade, Quality, Reading
from drcore.clinical.referral import Step
from drcore.clinical.report import ReportedPhotograph
from drcore.clinical.visit import Visit
from drcore.errors import JobError, NotAllowed, Overtaken
from drcore.imaging.decode import Source
from drcore.imaging.evidence import jpeg, outlined, overlay
from drcore.imaging.picture import MOST_PIXELS, UnusableFile
from drcore.store import audit, evidence, lists, referrals
from drcore.visits import following, signing
from drscreen.web.context import database, graders_only, note, parsed, site, typed
from drscreen.web.queue import carried, wanted
from scheduler.intake import originals

pages = Blueprint("visit", __name__, url_prefix="/visits/<reference>")
_INDEXER = ThreadPoolExecutor(1)


@pages.get("")
def show(reference: str) -> str:
    return _page(_visit(reference))


@pages.get("/report")
def report(reference: str) -> str:
    visit = _visit(reference)
    note("viewed the report", reference)
    return render_template(
        "pages/report.html", report=visit.report, version=visit.version, sources=_sources(visit)
    )


@pages.get("/photographs/<int:result_id>/<any(preview, heatmap, outlines):view>")
def picture(reference: str, result_id: int, view: str) -> Response:
    visit = _visit(reference)
    with database().read() as connection:
        found = evidence.pictures(connection, [_photograph(visit, result_id)]).get(
            result_id
        ) or abort(404)
    shown = found.preview
    if view == "heatmap":
        shown = overlay(shown, found.heatmap)
    elif view == "outlines":
        shown = outlined(shown, found.lesions)
    return Response(shown, mimetype="image/jpeg")


@pages.get("/photographs/<int:result_id>/original")
def original(reference: str, result_id: int) -> Response:
    visit = _visit(reference)
    digest = _photograph(visit, result_id).digest
    with database().read() as connection:
        file = lists.original(connection, visit.id, digest) or abort(404)
    try:
        with originals.opened(site(), file) as path:
            found = Source(path).decode(MOST_PIXELS, file.frame)
    except JobError as error:
        abort(502, f"The original could not be fetched. {error}")
    except UnusableFile:
        abort(410, "The archive no longer holds this photograph.")
    if found.digest != digest:  # the name may be another patient's by now
        abort(410, "The archive no longer holds this photograph.")
    note("viewed an original", reference)
    return Response(jpeg(found.pixels, 95), mimetype="image/jpeg")


@pages.post("/sign")
def sign(reference: str) -> ResponseReturnValue:
    visit = _visit(reference)
    graders_only()
    reading = Reading(
        grader=current_user.name,
        signed_on=date.today(),
        eyes=tuple(map(_eye_grade, visit.report.eyes)),
        other_finding=typed("other_finding"),
        refer="refer" in request.form,
        reason=typed("reason"),
        visits_shown=tuple(typed("shown", 2000).split()),
    )
    next_page = _next_page(visit)
    try:
        signing.sign(database(), reference, parsed(int, typed("version")), reading)
    except Overtaken as error:
        return _page(_visit(reference), str(error)), 409
    except NotAllowed as error:
        return _page(visit, str(error), reading), 400
    site().write_reports()
    # It takes too long on a large site to keep the grader waiting.
    _INDEXER.submit(site().write_index)
    flash(f"Signed visit {reference}.")
    if "stay" in request.form:
        next_page = url_for(".show", reference=reference, **carried())
    return redirect(next_page, 303)


@pages.post("/referral")
def follow(reference: str) -> ResponseReturnValue:
    _visit(reference)
    asked = following.Request(
        step=parsed(Step, typed("step")) or abort(400),
        actor=current_user.name,
        clinic=current_user.clinic,
        expected=typed("standing"),
        day=parsed(date.fromisoformat, typed("day")),
        note=typed("note"),
    )
    try:
        following.follow(database(), reference, asked)
    except NotAllowed as error:
        return _page(_visit(reference), str(error)), 409 if isinstance(error, Overtaken) else 400
    return redirect(url_for(".show", reference=reference, **carried()), 303)


def _visit(reference: str) -> Visit:
    """Another clinic's visit looks the same as one that does not exist."""
    with database().read() as connection:
        return (
            reference.isalnum() and lists.one(connection, reference, current_user.clinic)
        ) or abort(404)


def _photograph(visit: Visit, result_id: int) -> ReportedPhotograph:
    found = (each for each in visit.report.photographs if each.result_id == result_id)
    return next(found, None) or abort(404)


def _sources(visit: Visit) -> dict[int | None, list[str]]:
    return {
        each.result_id: [
            url_for(".picture", reference=visit.reference, result_id=each.result_id, view=view)
            for view in ("preview", "heatmap", "outlines")
            if view != "outlines" or (each.scores and each.scores.lesions)
        ]
        for each in visit.report.photographs
        if each.grade is not None
    }


def _eye_grade(eye: Eye | None) -> EyeGrade:
    quality = parsed(Quality, typed(f"{eye}-quality")) or abort(400)
    grade = parsed(lambda text: Grade(int(text)), typed(f"{eye}-grade"))
    # Grade 0 says that the eye is clear, which only a gradable photograph can.
    grade = {Quality.GRADABLE: grade, Quality.UNGRADABLE: grade or None}.get(quality)
    return EyeGrade(eye=eye, quality=quality, grade=grade, oedema=f"{eye}-oedema" in request.form)


def _next_page(visit: Visit) -> str:
    with database().read() as connection:
        reference = lists.after(connection, wanted(), visit)
    if reference:
        return url_for(".show", reference=reference, **carried())
    return url_for("queue.listing", **carried())


def _page(visit: Visit, refusal: str = "", entered: Reading | None = None) -> str:
    note("viewed", visit.reference)
    with database().read() as connection:
        others = lists.other_visits(connection, visit)
        history = audit.changes_to(connection, visit.reference)
        referral = referrals.of_patients(connection, [visit.patient]).get(visit.referral_id or 0)
    visible = [each for each in others if current_user.clinic in (None, each.clinic)]
    report = visit.report
    return render_template(
        "pages/visit.html",
        visit=visit,
        report=report,
        sources=_sources(visit),
        others=visible,
        history=history,
        eye_grades=entered.eyes if entered else report.eye_grades,
        entered=entered or (report.reading and replace(report.reading, reason="")),
        referral=referral,
        covered=following.covered_with(visit, visible),
        steps=[step for step in Step if visit.state in step.starts],
        standing=following.standing(visit, others),
        refusal=refusal,
        next_page=_next_page(visit),
        carried=carried(),
        today=date.today(),
    )
