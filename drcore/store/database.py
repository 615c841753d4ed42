"""Opens the database, brings it up to date, and hands out transactions."""

import sqlite3
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib.resources import files
from typing import Any

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    Table,
    cast,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    text,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError, InterfaceError

from drcore.errors import JobError
from drcore.settings import Settings
from drcore.store import locks
from drcore.store.columns import R

SQLITE_FILE = "drscreen.sqlite"
MIGRATIONS = files("drcore.migrations")
FROZEN_AFTER = 60  # seconds of silence in the middle of a write
_CONFLICTS = ("40P01", "23503")  # a deadlock, or a row that was erased meanwhile
_RETRIES = 5
_SQLITE_PATIENCE = 120  # seconds


class Unavailable(JobError):
    """The database failed. A service waits and tries again."""


class Conflict(Unavailable):
    """Another transaction was in the way, so this one was undone. It can simply run again."""


class Database:
    def __init__(self, settings: Settings) -> None:
        self.url = _url(settings)
        self.sqlite = self.url.get_backend_name() == "sqlite"
        self.in_home = not settings.database_url
        if self.in_home:
            make_home(settings)
        self.engine = create_engine(
            self.url,
            hide_parameters=True,  # they are patient data, and errors get logged
            pool_pre_ping=not self.sqlite,
            connect_args={"timeout": _SQLITE_PATIENCE} if self.sqlite else {"connect_timeout": 10},
        )
        if self.sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        self._migrate()

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN" if self.sqlite else "")

    def write(self) -> AbstractContextManager[Connection]:
        # A SQLite reader that starts to write fails at once if another has written meanwhile.
        # PostgreSQL cuts off a client that freezes, which frees the patients that it had locked.
        return self._transaction(
            "BEGIN IMMEDIATE"
            if self.sqlite
            else f"SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_AFTER}s'"
        )

    def retrying(self, work: Callable[[Connection], R]) -> R:
        """A write of many rows, which may meet another that takes them in a different order."""
        for _ in range(_RETRIES):
            with suppress(Conflict), self.write() as connection:
                return work(connection)
        with self.write() as connection:
            return work(connection)

    def purge_log(self) -> None:
        """Erased rows would otherwise linger in SQLite's write-ahead log."""
        if self.sqlite:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _transaction(self, *opening: str) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection:
                for statement in filter(None, opening):
                    connection.exec_driver_sql(statement)
                yield connection
        except (DatabaseError, InterfaceError) as error:
            if getattr(error.orig, "sqlstate", None) in _CONFLICTS:
                raise Conflict("Another process was changing the same rows. Try again.") from None
            if isinstance(error, IntegrityError):
                # The driver's text quotes the row.
                raise RuntimeError(f"A constraint refused: {error.statement}") from None
            cause = str(error.orig).partition("\n")[0]
            where = self.url.database if self.sqlite else self.url.set(query={})
            raise Unavailable(f"The database {where} cannot be used: {cause}.") from None

    def _migrate(self) -> None:
        known = [
            path.name[:4] for path in (MIGRATIONS / "versions").iterdir() if path.name[0].isdigit()
        ]
        with self.read() as connection:
            current = None
            if inspect(connection).has_table("alembic_version"):
                current = connection.scalar(text("SELECT version_num FROM alembic_version"))
        if current and current not in known:
            raise JobError("The database was written by a newer drscreen. Upgrade this one.")
        if current != max(known):
            # SQLite changes a table by building it again, which its foreign keys would refuse.
            opening = ("PRAGMA foreign_keys=OFF", "BEGIN IMMEDIATE") if self.sqlite else ()
            with self._transaction(*opening) as connection:
                locks.take(connection, ["migration"])
                upgrade(connection)
            self.engine.dispose()  # with the connection that has no foreign keys


def upgrade(connection: Connection, revision: str = "head") -> None:
    # Slow to import, and seldom needed.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def make_home(settings: Settings) -> None:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = settings.home.stat().st_mode
        if mode & stat.S_ISVTX:
            raise PermissionError(0, "everyone shares it")
        if mode & 0o077:
            settings.home.chmod(0o700)  # it holds patient data
    except OSError as error:
        raise JobError(
            f"The home folder {settings.home} cannot be used: {error.strerror}. "
            "Set DRSCREEN_HOME to a folder of your own."
        ) from error


def clock(connection: Connection) -> ColumnElement[Any]:
    """Seconds since 1970 by the database, which is the one clock that all machines share."""
    if connection.dialect.name == "sqlite":
        return (func.julianday("now", type_=Double) - 2440587.5) * 86400.0
    return cast(func.extract("epoch", func.statement_timestamp()), Double)


def insert_new(connection: Connection, table: Table) -> Any:
    """An INSERT that passes over rows that are already there."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table).on_conflict_do_nothing()
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table).on_conflict_do_nothing()


def _url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.home / SQLITE_FILE))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = URL.create("")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise JobError("database_url must be postgresql://USER@HOST/NAME or sqlite:///FILE.")


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `Database` begins each transaction itself
    deadline = time.monotonic() + _SQLITE_PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:
            # Two processes that create the file together get "busy" here with no waiting.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
    for pragma in ("synchronous=NORMAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
