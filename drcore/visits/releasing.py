"""A person lets what is held go out."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from drcore.clinical.dates import Backlog
from drcore.clinical.policy import Urgency
from drcore.clinical.visit import Visit
from drcore.errors import JobError
from drcore.store import audit, unsent
from drcore.store.columns import now
from drcore.store.database import Database
from drcore.visits import deciding

_BATCH = 100


def release_look_back(
    database: Database, chosen: Collection[str], least: Urgency, actor: str
) -> int:
    """The chosen references, or with none, all that are this urgent. Returns how many."""

    def released(visit: Visit) -> Visit:
        return replace(visit, backlog=Backlog.RELEASED, note="", deliver_at=now())

    with database.read() as connection:
        listed = unsent.held_back(connection, Urgency.ROUTINE if chosen else least)
    return _release(database, "look-back", listed, chosen, released, actor)


def release_changes(database: Database, chosen: Collection[str], actor: str) -> int:
    """The urgencies that a new model changed."""

    def released(visit: Visit) -> Visit:
        return replace(visit, rescreened_from=None, deliver_at=None if visit.held else now())

    with database.read() as connection:
        listed = unsent.changed_by_model(connection)
    return _release(database, "changes", listed, chosen, released, actor)


def _release(
    database: Database,
    export: str,
    listed: Sequence[str],
    chosen: Collection[str],
    released: Callable[[Visit], Visit],
    actor: str,
) -> int:
    def work(references: Sequence[str], connection: Connection) -> None:
        theirs = deciding.current(connection, references)
        after = [released(each) if each.reference in references else each for each in theirs]
        deciding.settle(connection, theirs, after)
        for reference in references:
            audit.record(connection, actor, "released", reference, export)

    wanted = sorted({each.upper() for each in chosen}) or listed
    if unknown := set(wanted) - set(listed):
        raise JobError(f"`drscreen export {export}` does not list {', '.join(sorted(unknown))}.")
    for start in range(0, len(wanted), _BATCH):
        database.retrying(partial(work, wanted[start : start + _BATCH]))
    return len(wanted)
