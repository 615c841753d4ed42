"""Accounts, their sessions and failed logins."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select, update

from drcore.store import locks
from drcore.store.columns import now, records
from drcore.store.database import insert_new
from drcore.store.tables import account, login, login_attempt


@dataclass(frozen=True, kw_only=True)
class Account:
    name: str
    password_hash: str
    clinic: str | None
    """None for a grader, who sees every visit."""


@dataclass(frozen=True, kw_only=True)
class Session:
    token_hash: str
    account: str
    clinic: str | None
    started_at: datetime
    seen_at: datetime


def everyone(connection: Connection) -> list[Account]:
    return list(records(Account, connection.execute(select(account).order_by(account.c.name))))


def named(connection: Connection, name: str) -> Account | None:
    rows = select(account).where(account.c.name == name)
    return next(records(Account, connection.execute(rows)), None)


def add(connection: Connection, name: str, password_hash: str, clinic: str | None) -> bool:
    facts = {"name": name, "password_hash": password_hash, "clinic": clinic}
    return (
        connection.scalar(insert_new(connection, account).returning(account.c.name), facts)
        is not None
    )


def set_password(connection: Connection, name: str, password_hash: str) -> bool:
    connection.execute(delete(login).where(login.c.account == name))
    rows = update(account).where(account.c.name == name).values(password_hash=password_hash)
    return connection.execute(rows).rowcount == 1


def move_clinic(connection: Connection, old: str, new: str) -> int:
    return connection.execute(
        update(account).where(account.c.clinic == old).values(clinic=new)
    ).rowcount


def remove(connection: Connection, name: str) -> bool:
    return connection.execute(delete(account).where(account.c.name == name)).rowcount == 1


def start_session(connection: Connection, name: str, token_hash: str, expired: datetime) -> None:
    connection.execute(delete(login).where(login.c.started_at < expired))
    facts = {"token_hash": token_hash, "account": name, "started_at": now(), "seen_at": now()}
    connection.execute(insert(login), facts)


def session(connection: Connection, token_hash: str) -> Session | None:
    rows = select(login, account.c.clinic).join(account).where(login.c.token_hash == token_hash)
    return next(records(Session, connection.execute(rows)), None)


def touch_session(connection: Connection, token_hash: str) -> None:
    connection.execute(update(login).where(login.c.token_hash == token_hash).values(seen_at=now()))


def end_session(connection: Connection, token_hash: str) -> None:
    connection.execute(delete(login).where(login.c.token_hash == token_hash))


def take_attempt(connection: Connection, name_hash: str, since: datetime, most: int) -> bool:
    """Counted before the password is checked, so that guesses sent together all count."""
    locks.take(connection, [f"login {name_hash}"])
    connection.execute(delete(login_attempt).where(~login_attempt.c.at.between(since, now())))
    made = select(func.count()).where(login_attempt.c.name_hash == name_hash)
    if connection.execute(made).scalar_one() >= most:
        return False
    connection.execute(insert(login_attempt), {"name_hash": name_hash, "at": now()})
    return True


def clear_attempts(connection: Connection, name_hash: str) -> None:
    connection.execute(delete(login_attempt).where(login_attempt.c.name_hash == name_hash))
