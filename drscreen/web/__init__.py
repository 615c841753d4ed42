"""The referral queue's pages. Everything but the login form needs a login."""

import secrets
from datetime import timedelta
from typing import Any

from flask import Flask, Response, abort, render_template, request, send_from_directory
from flask_login import current_user
from flask_wtf import CSRFProtect
from flask_wtf.csrf import CSRFError
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from drcore.reports.render import TEMPLATES, equip
from drcore.site.home import Site
from drcore.store import site
from drcore.store.database import Unavailable
from drscreen.web import login, pictures, queue, review, visit

_PUBLIC = {"login.log_in", "asset"}
_ASSETS = {"report.css", "page.css", "queue.css", "queue.js", "viewer.js", "vendor/panzoom.min.js"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src 'self'; style-src 'self'; "
    "script-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(opened: Site) -> Flask:
    with opened.database.write() as connection:
        key = site.first_fact(connection, "cookie key", secrets.token_hex(32))
    app = Flask(__name__, template_folder=TEMPLATES, static_folder=None)
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    equip(app.jinja_env)
    app.config.update(
        SECRET_KEY=key,
        SESSION_COOKIE_NAME="drscreen",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=opened.settings.behind_https,
        PERMANENT_SESSION_LIFETIME=timedelta(days=1),
        WTF_CSRF_TIME_LIMIT=None,  # the session's own limits hold
        SITE=opened,
    )
    login.manager.init_app(app)

    @app.before_request
    def require_login() -> Any:
        if request.endpoint in _PUBLIC or current_user.is_authenticated:
            return None
        return login.ask_to_log_in()

    CSRFProtect(app)
    for part in (login, queue, visit, pictures, review):
        app.register_blueprint(part.pages)

    @app.get("/assets/<path:name>")
    def asset(name: str) -> Response:
        return send_from_directory(TEMPLATES, name) if name in _ASSETS else abort(404)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[str, int]:
        said = {403: "That is for graders.", 404: "There is no such page or visit."}.get(
            error.code or 0
        )
        if isinstance(error, CSRFError):
            said = "That form has expired. Go back, reload the page and try again."
        return render_template(
            "pages/error.html", said=said or error.description
        ), error.code or 500

    @app.errorhandler(Unavailable)
    def wait(_: Unavailable) -> Response:
        return Response(
            "The database is not answering. Try again shortly.", 503, mimetype="text/plain"
        )

    return app
