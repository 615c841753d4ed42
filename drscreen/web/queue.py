"""The lists, the search and the programme page."""

from datetime import date
from typing import Any

from flask import Blueprint, render_template, request
from flask_login import current_user

from drcore.clinical.policy import Urgency
from drcore.clinical.referral import State
from drcore.monitoring.programme import figures
from drcore.store import lists, site
from drcore.store.lists import Filter, Listing
from drscreen.web.context import database, graders_only, note, parsed, typed

pages = Blueprint("queue", __name__)
NO_CLINIC = "-"
_LAST_PAGE = 100_000


def wanted() -> Filter:
    """The list and its filters, which visit pages carry along. A clinic's own is not a choice."""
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


def carried() -> dict[str, Any]:
    names = ("list", "clinic", "state", "urgency")
    return {name: request.args[name] for name in names if request.args.get(name)}


@pages.get("/")
def listing() -> str:
    chosen = wanted()
    number = min(max(parsed(int, request.args.get("page")) or 1, 1), _LAST_PAGE)
    with database().read() as connection:
        rows = lists.page(connection, chosen, number - 1)
        counts = {
            each: lists.count(connection, Filter(listing=each, clinic=chosen.clinic))
            for each in Listing
        }
        rules = site.stored_rules(connection)
    note("viewed a list", detail=chosen.listing)
    return render_template(
        "pages/queue.html",
        rows=rows[: lists.PAGE],
        more=len(rows) > lists.PAGE,
        number=number,
        chosen=chosen,
        counts=counts,
        most_counted=lists.MOST_COUNTED,
        clinics=[clinic.name for clinic in rules.clinics] if rules else [],
        carried=carried(),
        today=date.today(),
    )


@pages.post("/search")
def search() -> str:
    """A POST, so that no patient's name is in a URL."""
    text = typed("search")
    with database().read() as connection:
        rows = lists.search(connection, text, current_user.clinic) if text else []
    note("viewed a search")
    more = len(rows) > lists.PAGE
    return render_template(
        "pages/search.html", rows=rows[: lists.PAGE], more=more, text=text, today=date.today()
    )


@pages.get("/programme")
def programme() -> str:
    graders_only()
    with database().read() as connection:
        return render_template("pages/programme.html", **figures(connection, date.today()))
