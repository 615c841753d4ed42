"""A row for each photograph of a file, IDs without their spelling, and a second try for files.

The rule for IDs is a copy, because a migration must never change.
"""

import re

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

BATCH = 2000


def upgrade() -> None:
    op.add_column("file", sa.Column("part", sa.Integer, nullable=False, server_default="0"))
    op.add_column("file", sa.Column("frame", sa.Integer))
    for name in ("reread", "colour"):
        op.add_column(
            "file", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())
        )
    current = sa.text("replaced_at IS NULL")
    op.drop_index("file_at_path", "file")
    op.create_index(
        "file_at_path",
        "file",
        ["key", "part"],
        unique=True,
        sqlite_where=current,
        postgresql_where=current,
    )
    queue_what_may_now_be_read()
    add_plain_ids()


def queue_what_may_now_be_read() -> None:
    """Refused files; TIFFs, for their other pages; and DICOM or PNG that may have been misread.

    They wait behind all new work, and keep their outcomes meanwhile.
    """
    kind = "CAST(header AS json) ->> 'kind'"
    if op.get_bind().dialect.name == "sqlite":
        kind = "json_extract(header, '$.kind')"
    op.execute(
        "UPDATE file SET reread = true, due_at = 0, rank = 0 "
        "WHERE due_at IS NULL AND replaced_at IS NULL AND missing_since IS NULL AND NOT erased "
        f"AND NOT retry AND (outcome IN ('unsupported', 'unreadable') OR {kind} = 'TIFF' "
        f"OR {kind} IN ('DICOM', 'PNG') AND result_id IN (SELECT id FROM result WHERE outcome <> 'graded'))"
    )


def add_plain_ids() -> None:
    op.add_column("patient", sa.Column("plain_id", sa.Text))
    select = sa.text(
        f"SELECT id, patient_id FROM patient WHERE patient_id IS NOT NULL AND id > :after ORDER BY id LIMIT {BATCH}"
    )
    update, after = sa.text("UPDATE patient SET plain_id = :plain WHERE id = :id"), 0
    while rows := op.get_bind().execute(select, {"after": after}).all():
        plain = [
            {"id": key, "plain": re.sub(r"[\s\u2010-\u2015-]", "", typed.casefold())}
            for key, typed in rows
        ]
        op.get_bind().execute(update, plain)
        after = rows[-1].id
    op.create_index("ix_patient_plain_id", "patient", ["plain_id"])
