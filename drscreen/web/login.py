"""Logging in and out."""

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user

from drcore.accounts import logins
from drcore.errors import NotAllowed
from drcore.store.accounts import everyone
from drscreen.web import entries
from drscreen.web.context import database, typed

pages = Blueprint("login", __name__)
manager = LoginManager()


class LoggedIn(UserMixin):  # type: ignore[misc]
    def __init__(self, user: logins.User) -> None:
        self.user, self.id, self.name, self.clinic = user, user.token, user.name, user.clinic


manager.user_loader(lambda token: (user := logins.resume(database(), token)) and LoggedIn(user))


def ask_to_log_in() -> ResponseReturnValue:
    entries.keep()
    return redirect(url_for("login.log_in"))


@pages.route("/login", methods=["GET", "POST"])
def log_in() -> ResponseReturnValue:
    refusal, status = "", 200
    if request.method == "POST":
        try:
            user = logins.log_in(database(), typed("name"), request.form.get("password", ""))
        except NotAllowed as error:
            refusal, status = str(error), 429 if isinstance(error, logins.Throttled) else 401
        else:
            address = entries.start_session(user.name)
            login_user(LoggedIn(user))
            return redirect(address, 303)
    with database().read() as connection:
        nobody = not everyone(connection)
    waiting = bool(session.get("kept", {}).get("entries"))
    return render_template(
        "pages/login.html", refusal=refusal, nobody=nobody, waiting=waiting
    ), status


@pages.post("/logout")
def log_out() -> ResponseReturnValue:
    logins.log_out(database(), current_user.user)
    session.clear()
    return redirect(url_for("login.log_in"), 303)
