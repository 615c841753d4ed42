"""The site and the person that a request is for."""

from typing import Any

from flask import abort, current_app, request
from flask_login import current_user

from drcore.clinical.visit import Visit
from drcore.site.home import Site
from drcore.store import audit, lists
from drcore.store.database import Database


def site() -> Site:
    found: Site = current_app.config["SITE"]
    return found


def database() -> Database:
    return site().database


def visit_called(reference: str) -> Visit:
    """Another clinic's visit looks the same as one that does not exist."""
    with database().read() as connection:
        found = reference.isalnum() and lists.one(connection, reference, current_user.clinic)
    return found or abort(404)


def carried() -> dict[str, Any]:
    """The list and its filters, which a visit's addresses carry along."""
    names = ("list", "clinic", "state", "urgency")
    return {name: request.args[name] for name in names if request.args.get(name)}


def graders_only() -> None:
    if current_user.clinic is not None:
        abort(403)


def typed(name: str, most: int = 500) -> str:
    """A form's text, as one line that any database takes."""
    text = " ".join(request.form.get(name, "").replace("\0", "").split())
    if len(text) > most:
        abort(400, f"The {name} is over the limit of {most} characters.")
    return text


def parsed(kind: Any, text: str | None) -> Any:
    """None for an empty field."""
    try:
        return kind(text) if text else None
    except (KeyError, ValueError):
        abort(400, "The request holds a value that no form offers.")


def note(action: str, reference: str = "", detail: str = "") -> None:
    with database().write() as connection:
        audit.record(connection, current_user.name, action, reference, detail)
