"""Headers that an older version stored without their UIDs and accession number."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select, text, update

from drcore.archives.paths import Entry
from drcore.clinical.identity import Header
from drcore.store.tables import file

# A literal, because SQLite uses a partial index only when it can see the same condition.
_SHORT = text("short_header")


@dataclass(frozen=True, kw_only=True)
class ShortHeader:
    file_id: int
    entry: Entry
    header: Header | None


def short(connection: Connection, archive_id: int, most: int) -> list[ShortHeader]:
    rows = select(*file.c["id", "path", "raw_path", "size", "mtime_ns", "header"])
    rows = rows.where(_SHORT, file.c.archive_id == archive_id).order_by(file.c.id.desc())
    return [
        ShortHeader(
            file_id=row.id,
            entry=Entry(os.fsdecode(row.raw_path or row.path), row.size, row.mtime_ns),
            header=row.header,
        )
        for row in connection.execute(rows.limit(most))
    ]


def save(connection: Connection, files: Sequence[tuple[ShortHeader, Header | None]]) -> None:
    """With no header for a file that has gone or changed, since it then has none to give."""
    for old, header in files:
        this = update(file).where(file.c.id == old.file_id)
        stored = select(file.c.header).where(file.c.id == old.file_id)
        # An erasure or a new screening may have come between.
        if header and connection.scalar(stored.with_for_update(key_share=True)) == old.header:
            this = this.values(header=header)
        connection.execute(this.values(short_header=False))
