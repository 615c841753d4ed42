"""The lists, the search and the programme page."""

import secrets
from datetime import date

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from drcore.clinical.policy import Urgency
from drcore.clinical.referral import State
from drcore.monitoring.programme import figures
from drcore.store import audit, lists, site
from drcore.store.lists import Filter, Listing
from drscreen.web.context import carried, database, graders_only, note, parsed, typed

pages = Blueprint("queue", __name__)
NO_CLINIC = "-"
_SEARCHES_KEPT = 4
_LAST_PAGE = 100_000


def wanted() -> Filter:
    """The list and its filters. A clinic's own is not a choice."""
    clinic = request.args.get("clinic", "").replace("\0", "") or None
    if current_user.clinic is not None:
        clinic = current_user.clinic
    elif clinic == NO_CLINIC:
        clinic = ""
    return Filter(
        listing=parsed(Listing, request.args.get("list")) or Listing.QUEUE,
        clinic=clinic,
        state=parsed(State, request.args.get("state")),
        urgency=parsed(lambda key: Urgency[key.upper()], request.args.get("urgency")),
    )


@pages.get("/")
def listing() -> str:
    chosen = wanted()
    number = min(max(parsed(int, request.args.get("page")) or 1, 1), _LAST_PAGE)
    with database().read() as connection:
        rows = lists.page(connection, chosen, number - 1)
        rules = site.stored_rules(connection)
        clinics = [clinic.name for clinic in rules.clinics] if rules else []
        routed = clinics and current_user.clinic is None
        counts = {
            each: lists.count(connection, Filter(listing=each, clinic=chosen.clinic))
            for each in Listing
            if routed or each is not Listing.NO_CLINIC
        }
    note("viewed a list", detail=chosen.listing)
    return render_template(
        "pages/queue.html",
        rows=rows[: lists.PAGE],
        more=len(rows) > lists.PAGE,
        number=number,
        chosen=chosen,
        counts=counts,
        most_counted=lists.MOST_COUNTED,
        clinics=clinics,
        carried=carried(),
        today=date.today(),
    )


@pages.post("/search")
def search() -> ResponseReturnValue:
    """The words wait in the session, so that no address holds a name, and Back still works."""
    key = secrets.token_hex(4)
    session["searches"] = [
        *session.get("searches", [])[1 - _SEARCHES_KEPT :],
        [key, typed("search", 100)],
    ]
    return redirect(url_for(".results", key=key), 303)


@pages.get("/search")
def results() -> str:
    text = dict(session.get("searches", [])).get(request.args.get("key"))
    with database().read() as connection:
        found = lists.search(connection, text, current_user.clinic) if text else []
    shown = found[: lists.PAGE]
    # By visit and not by the words typed, which could outlive an erasure.
    with database().write() as connection:
        for reference in [each.reference for each in shown] or [""]:
            audit.record(connection, current_user.name, "viewed in a search", reference)
    return render_template(
        "pages/search.html", rows=shown, more=found != shown, text=text, today=date.today()
    )


@pages.get("/programme")
def programme() -> str:
    graders_only()
    with database().read() as connection:
        return render_template("pages/programme.html", **figures(connection, date.today()))
