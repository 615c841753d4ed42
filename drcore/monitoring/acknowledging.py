"""A person acknowledges an alarm. It stays quiet until it gets worse, or ends and returns."""

from sqlalchemy import Connection

from drcore.errors import JobError
from drcore.monitoring.alarms import Alarm, alarms
from drcore.settings import Settings
from drcore.store import audit, health, locks
from drcore.store.database import Database


def sounding_and_quiet(
    connection: Connection, settings: Settings
) -> tuple[list[Alarm], list[Alarm]]:
    known, found = health.acknowledged(connection), alarms(connection, settings)
    quiet = [alarm for alarm in found if alarm.cases <= known.get(alarm.name, frozenset())]
    return [alarm for alarm in found if alarm not in quiet], quiet


def acknowledge(database: Database, settings: Settings, name: str, actor: str) -> None:
    with database.write() as connection:
        locks.take(connection, ["acknowledgements"])
        if not (cases := _cases(alarms(connection, settings), name)):
            raise JobError(f"There is no alarm called {name}; `drscreen alarm list` names them.")
        health.set_acknowledged(connection, name, cases)
        audit.record(connection, actor, "acknowledged an alarm", detail=name)


def forget_what_ended(database: Database, settings: Settings) -> None:
    with database.read() as connection:
        known = health.acknowledged(connection)
        found = alarms(connection, settings) if known else []
    for name, cases in known.items():
        if (left := cases & _cases(found, name)) != cases:
            with database.write() as connection:
                locks.take(connection, ["acknowledgements"])
                health.set_acknowledged(connection, name, left)


def _cases(found: list[Alarm], name: str) -> set[str]:
    return {case for alarm in found if alarm.name == name for case in alarm.cases}
