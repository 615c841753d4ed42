"""What people do on a visit's page: sign, withdraw, follow the referral, say whose a file is."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from flask import Blueprint, abort, flash, redirect, request
from flask.typing import ResponseReturnValue
from flask_login import current_user

from drcore.clinical.corrections import written
from drcore.clinical.grades import Grade
from drcore.clinical.identity import Eye, Identity
from drcore.clinical.reading import EyeGrade, Quality, Reading
from drcore.clinical.referral import Step
from drcore.clinical.visit import Visit
from drcore.errors import NotAllowed, Overtaken
from drcore.visits import correcting, following, signing
from drscreen.web.context import database, graders_only, parsed, site, typed, visit_called
from drscreen.web.visit import address_of, page
from scheduler.collector import Collector

pages = Blueprint("review", __name__, url_prefix="/visits/<reference>")
_INDEXER = ThreadPoolExecutor(1)
_LONGEST_REGROUPING = 3  # seconds that a person is kept waiting


@pages.errorhandler(NotAllowed)
def ask_again(refusal: NotAllowed) -> ResponseReturnValue:
    """Entries made on an out-of-date page are dropped, since the page now shows something else."""
    visit = visit_called((request.view_args or {})["reference"])
    if isinstance(refusal, Overtaken):
        return page(visit, refusal), 409
    return page(visit, refusal, request.form), 400


@pages.post("/sign")
def sign(reference: str) -> ResponseReturnValue:
    visit = _for_grading(reference)
    reading = Reading(
        grader=current_user.name,
        signed_on=date.today(),
        eyes=tuple(_eye_grade(eye) for eye in (*Eye, None) if f"{eye}-quality" in request.form),
        other_finding=typed("other_finding"),
        refer="refer" in request.form,
        reason=typed("reason"),
        visits_shown=tuple(typed("shown", 2000).split()),
    )
    version = parsed(int, typed("version")) or abort(400)
    if version == visit.version and [each.eye for each in reading.eyes] != visit.report.eyes:
        abort(400, "The form leaves out an eye.")
    # The form says where to go on to, since a signed visit has left its place in the list.
    onward = typed("next") if typed("next").isalnum() else ""
    signing.sign(database(), reference, version, reading)
    return _saved(f"Signed visit {reference}.", reference if "stay" in request.form else onward)


@pages.post("/withdraw")
def withdraw(reference: str) -> ResponseReturnValue:
    _for_grading(reference)
    version = parsed(int, typed("version")) or abort(400)
    signing.withdraw(database(), reference, version, current_user.name, typed("why"))
    return _saved("The signature is withdrawn.", reference)


@pages.post("/referral")
def follow(reference: str) -> ResponseReturnValue:
    visit_called(reference)
    asked = following.Request(
        step=parsed(Step, typed("step")) or abort(400),
        actor=current_user.name,
        clinic=current_user.clinic,
        expected=typed("standing"),
        day=_day("day"),
        note=typed("note"),
    )
    following.follow(database(), reference, asked)
    when = {Step.BOOK: f" for {written(asked.day)}", Step.SEE: f" on {written(asked.day)}"}
    return _saved(f"Saved: {asked.step}{when.get(asked.step, '')}.", reference)


@pages.post("/reassign")
def reassign(reference: str) -> ResponseReturnValue:
    if (digest := typed("digest")) not in _for_grading(reference).report.digests:
        raise Overtaken("That photograph has left this visit. Look again.")
    stated = Identity(
        patient_id=typed("patient_id", 256),
        issuer=typed("issuer", 256),
        patient_name=typed("patient_name", 256),
        birth_date=_day("birth_date"),
    )
    correcting.reassign_in(database(), reference, digest, stated, current_user.name)
    until = time.monotonic() + _LONGEST_REGROUPING
    Collector(site()).catch_up(lambda: time.monotonic() > until)
    return _saved(f"Saved: the photograph is filed under {stated.patient_id}.", reference)


def _for_grading(reference: str) -> Visit:
    visit = visit_called(reference)
    graders_only()
    return visit


def _eye_grade(eye: Eye | None) -> EyeGrade:
    return EyeGrade(
        eye=eye,
        quality=parsed(Quality, typed(f"{eye}-quality")) or abort(400),
        grade=parsed(lambda text: Grade(int(text)), typed(f"{eye}-grade")),
        oedema=f"{eye}-oedema" in request.form,
    )


def _day(name: str) -> date | None:
    try:
        return date.fromisoformat(text) if (text := typed(name)) else None
    except ValueError:
        raise NotAllowed("That is not a date. Check the year.", field=name) from None


def _saved(said: str, reference: str) -> ResponseReturnValue:
    site().write_reports()
    # It takes too long on a large site to keep anyone waiting.
    _INDEXER.submit(site().write_index)
    flash(said)
    return redirect(address_of(reference), 303)
