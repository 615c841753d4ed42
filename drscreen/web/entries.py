"""Keeps a person's place, and what they had typed, while they log in again."""

from typing import Any

from flask import request, session, url_for
from flask_wtf.csrf import validate_csrf
from wtforms import ValidationError

from drscreen.web.context import carried

_PAGES = {"queue.listing", "queue.programme", "visit.show", "visit.report"}
_NOT_ENTRIES = {"csrf_token", "shown"}
_MOST_KEPT = 2500  # bytes; they go in the cookie, which holds 4,096


def keep() -> None:
    """For a request that came without a login."""
    if request.endpoint in _PAGES and request.method == "GET":
        # A reload, or another tab, must not lose the entries that are waiting.
        if not session.get("kept", {}).get("entries"):
            session["kept"] = {"address": request.full_path.rstrip("?")[:500]}
    elif request.blueprint == "review" and _is_our_form():
        reference = (request.view_args or {})["reference"]
        entries = {name: value for name, value in request.form.items() if name not in _NOT_ENTRIES}
        session["kept"] = {
            "address": url_for("visit.show", reference=reference, **carried()),
            "reference": reference,
            "entries": entries if len(str(entries).encode()) < _MOST_KEPT else {},
        }


def start_session(name: str) -> str:
    """Returns where to go. Another person at the same browser gets nothing of the last one's."""
    kept, former = session.get("kept", {}), session.get("name", name)
    session.clear()
    session["name"] = name
    if former != name:
        kept = {}
    if kept.get("entries"):
        session["kept"] = kept
    return str(kept.get("address") or url_for("queue.listing"))


def take(reference: str) -> dict[str, Any]:
    if session.get("kept", {}).get("reference") != reference:
        return {}
    return dict(session.pop("kept")["entries"])


def _is_our_form() -> bool:
    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError:
        return False
    return True
