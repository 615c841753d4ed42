"""Who may log in, and for how long."""

import re
import secrets
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256

from werkzeug.security import check_password_hash, generate_password_hash

from drcore.errors import JobError, NotAllowed
from drcore.settings import Settings
from drcore.store import accounts, audit, site
from drcore.store.columns import now
from drcore.store.database import Database

IDLE = timedelta(minutes=30)
LONGEST = timedelta(hours=12)
_NAME = re.compile(r"[\w.@-]{1,60}")
_SHORTEST_PASSWORD = 12
_ATTEMPTS, _ATTEMPTS_WITHIN = 5, timedelta(minutes=15)


class Throttled(NotAllowed):
    pass


@dataclass(frozen=True, kw_only=True)
class User:
    token: str
    """The session's. The database holds only its hash."""
    name: str
    clinic: str | None


def add(
    database: Database, settings: Settings, name: str, password: str, clinic: str | None, actor: str
) -> None:
    if not _NAME.fullmatch(name):
        raise JobError("A name is up to 60 letters, digits, dots, dashes or @ signs.")
    with database.read() as connection:
        rules = site.stored_rules(connection) or settings.rules
    clinics = sorted({each.name for each in (*rules.clinics, *settings.clinics)})
    if clinic is not None and clinic not in clinics:
        raise JobError(f"{clinic} is not one of the site's clinics, which are {clinics}.")
    hashed = _hashed(password)
    with database.write() as connection:
        if not accounts.add(connection, name.lower(), hashed, clinic):
            raise JobError(f"{name} has an account already; `drscreen user password` changes it.")
        audit.record(connection, actor, "added an account", detail=name.lower())


def set_password(database: Database, name: str, password: str, actor: str) -> None:
    hashed = _hashed(password)
    with database.write() as connection:
        if not accounts.set_password(connection, name.lower(), hashed):
            raise JobError(f"There is no account called {name}.")
        accounts.clear_attempts(connection, _digest(name.lower()))
        audit.record(connection, actor, "set a password", detail=name.lower())


def remove(database: Database, name: str, actor: str) -> None:
    with database.write() as connection:
        if not accounts.remove(connection, name.lower()):
            raise JobError(f"There is no account called {name}.")
        audit.record(connection, actor, "removed an account", detail=name.lower())


def log_in(database: Database, name: str, password: str) -> User:
    name = name.lower()
    with database.write() as connection:
        allowed = accounts.take_attempt(
            connection, _digest(name), now() - _ATTEMPTS_WITHIN, _ATTEMPTS
        )
        account = accounts.named(connection, name)
    if not allowed:
        raise Throttled("Too many attempts. Wait 15 minutes, or have the password set again.")
    if not account:
        generate_password_hash(password)  # so that an unknown name takes as long
    right = bool(account and check_password_hash(account.password_hash, password))
    token = secrets.token_urlsafe(32)
    with database.write() as connection:
        if account:
            audit.record(connection, name, "logged in" if right else "failed to log in")
        if account and right:
            accounts.clear_attempts(connection, _digest(name))
            accounts.start_session(connection, name, _digest(token), now() - LONGEST)
            return User(token=token, name=name, clinic=account.clinic)
    raise NotAllowed("The name or the password is wrong.")


def resume(database: Database, token: str) -> User | None:
    with database.read() as connection:
        session = accounts.session(connection, _digest(token))
    if not session or abs(now() - session.seen_at) > IDLE or now() - session.started_at > LONGEST:
        return None
    if now() - session.seen_at > IDLE / 30:
        with database.write() as connection:
            accounts.touch_session(connection, session.token_hash)
    return User(token=token, name=session.account, clinic=session.clinic)


def log_out(database: Database, user: User) -> None:
    with database.write() as connection:
        accounts.end_session(connection, _digest(user.token))


def _hashed(password: str) -> str:
    if len(password) < _SHORTEST_PASSWORD:
        raise JobError(f"A password needs at least {_SHORTEST_PASSWORD} characters.")
    return generate_password_hash(password)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
