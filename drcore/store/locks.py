"""Locks on what has no row to lock, held until the transaction ends.

SQLite has one writer at a time, who therefore holds them all.
"""

from collections.abc import Collection
from hashlib import blake2b

from sqlalchemy import Connection, text

_TAKE = text("SELECT pg_advisory_xact_lock(n) FROM unnest(CAST(:numbers AS bigint[])) AS n")
_BUSY = text(
    "SELECT n FROM unnest(CAST(:numbers AS bigint[])) AS n WHERE NOT pg_try_advisory_xact_lock(n)"
)


def take(connection: Connection, names: Collection[str]) -> None:
    """Waits for them, always in the same order."""
    if connection.dialect.name != "sqlite":
        connection.execute(_TAKE, {"numbers": sorted(map(_number, names))})


def take_free(connection: Connection, names: Collection[str]) -> set[str]:
    """Takes those that nobody holds, and returns them."""
    if connection.dialect.name == "sqlite" or not names:
        return set(names)
    numbers = {name: _number(name) for name in names}
    busy = set(connection.scalars(_BUSY, {"numbers": list(numbers.values())}))
    return {name for name, number in numbers.items() if number not in busy}


def _number(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), signed=True)
