"""Files that a PACS holds, and a second reading of the headers that lack their UIDs."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for name in ("pacs_study", "pacs_series"):
        op.add_column("file", sa.Column(name, sa.Text))
    for name in ("unfetched", "short_header"):
        op.add_column(
            "file", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())
        )
    op.execute(
        f"UPDATE file SET short_header = true WHERE {in_header('kind')} = 'DICOM' "
        f"AND coalesce({in_header('instance')}, '') = '' AND replaced_at IS NULL"
    )
    op.drop_index("file_queued", "file")
    partial_index("file_queued", ["unfetched", "rank", "id"], "due_at IS NOT NULL")
    partial_index("file_in_pacs", ["pacs_study"], "pacs_study IS NOT NULL")
    partial_index("file_with_short_header", ["archive_id", "id"], "short_header")
    key = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "listed_study",
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("archive_id", key, sa.ForeignKey("archive.id"), nullable=False),
        sa.Column("summary", sa.BigInteger, nullable=False),
        sa.Column("listed_at", sa.DateTime, nullable=False),
    )


def in_header(name: str) -> str:
    if op.get_bind().dialect.name == "sqlite":
        return f"json_extract(header, '$.{name}')"
    return f"CAST(header AS json) ->> '{name}'"


def partial_index(name: str, columns: list[str], where: str) -> None:
    op.create_index(
        name, "file", columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where)
    )
