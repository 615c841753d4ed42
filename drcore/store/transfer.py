"""Copies one database into another."""

from sqlalchemy import Connection, Integer, Table, column, delete, func, insert, select, table

from drcore.store.tables import fact, metadata, service

_ROWS_AT_ONCE = 500


def is_empty(connection: Connection) -> bool:
    """Starting a service against a new database leaves only facts and heartbeats in it."""
    others = (each for each in metadata.sorted_tables if each not in (fact, service))
    return not any(connection.execute(select(each).limit(1)).first() for each in others)


def copy(source: Connection, target: Connection) -> int:
    """Into an empty PostgreSQL database. Returns the number of rows."""
    copied = 0
    for leftover in (fact, service):
        target.execute(delete(leftover))
    for each in metadata.sorted_tables:
        rows = source.execute(select(each).execution_options(yield_per=_ROWS_AT_ONCE))
        for batch in rows.mappings().partitions():
            target.execute(insert(each), [dict(row) for row in batch])
            copied += len(batch)
        if "id" in each.c:
            sequence = func.pg_get_serial_sequence(each.name, "id")
            target.execute(select(func.setval(sequence, _last_id(source, each) + 1, False)))
    target.exec_driver_sql("ANALYZE")
    return copied


def _last_id(source: Connection, of: Table) -> int:
    """An erased row's id is not used again: old reports still name it."""
    used = table("sqlite_sequence", column("name"), column("seq", Integer))
    ever = source.scalar(select(used.c.seq).where(used.c.name == of.name))
    return max(ever or 0, source.scalar(select(func.max(of.c.id))) or 0)
