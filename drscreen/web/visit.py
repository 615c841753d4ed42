"""A visit's page, and its printable report."""

from collections.abc import Mapping
from datetime import date

from flask import Blueprint, flash, render_template, url_for
from flask_login import current_user

from drcore.clinical.reading import in_force
from drcore.clinical.referral import Step
from drcore.clinical.visit import Visit
from drcore.errors import NotAllowed
from drcore.store import audit, lists, reassignments, referrals, visits
from drcore.store import site as facts
from drcore.visits import following
from drscreen.web import entries, originals, pictures
from drscreen.web.context import carried, database, note, site, visit_called
from drscreen.web.queue import wanted

pages = Blueprint("visit", __name__, url_prefix="/visits/<reference>")


@pages.get("")
def show(reference: str) -> str:
    visit, kept = visit_called(reference), entries.take(reference)
    if kept.get("version", str(visit.version)) != str(visit.version):
        refusal = NotAllowed("This visit changed while you were logged out, so look at it afresh.")
        return page(visit, refusal)
    if kept:
        flash("Your entries are back. They are not saved yet.")
    return page(visit, entered=kept)


@pages.get("/report")
def report(reference: str) -> str:
    visit = visit_called(reference)
    note("viewed the report", reference)
    with database().read() as connection:
        letterhead = facts.letterhead(connection)
    shown = {"report": visit.report, "version": visit.version, "sources": pictures.sources(visit)}
    return render_template("pages/report.html", letterhead=letterhead, **shown)


def page(
    visit: Visit, refusal: NotAllowed | None = None, entered: Mapping[str, str] | None = None
) -> str:
    """`entered` is a form that was not saved, whose entries are shown again."""
    note("viewed", visit.reference)
    grader, report = current_user.clinic is None, visit.report
    with database().read() as connection:
        others = lists.other_visits(connection, visit)
        upcoming = lists.after(connection, wanted(), visit)
        readings = visits.every_reading(connection, [visit.id]).get(visit.id, [])
        settling = grader and (report.doubts or not report.identity.patient)
        stored = {
            "history": audit.changes_to(connection, visit.reference),
            "referral": referrals.of_patients(connection, [visit.patient]).get(
                visit.referral_id or 0
            ),
            "files": reassignments.files_in(connection, visit.id) if settling else [],
            "at_odds": reassignments.files_at_odds(connection, visit.id) if settling else [],
        }
    if upcoming and grader:
        originals.load_ahead(site(), upcoming)
    visible = [each for each in others if current_user.clinic in (None, each.clinic)]
    earlier = [each for each in visible if each.report.counted_from < report.counted_from]
    return render_template(
        "pages/visit.html",
        visit=visit,
        report=report,
        sources=pictures.sources(visit),
        others=visible,
        previous=max(earlier, key=lambda each: each.report.counted_from, default=None),
        readings=readings,
        in_force=in_force(readings),
        covered=following.covered_with(visit, visible),
        steps=[step for step in Step if visit.state in step.starts],
        standing=following.standing(visit, others),
        refusal=refusal or "",
        focus=refusal.field if refusal else "",
        entered=entered or {},
        upcoming=upcoming.reference if upcoming else "",
        address_of=address_of,
        carried=carried(),
        today=date.today(),
        **stored,
    )


def address_of(reference: str) -> str:
    """With none, the list's."""
    if reference:
        return url_for("visit.show", reference=reference, **carried())
    return url_for("queue.listing", **carried())
