"""Results for a PACS or a health record. No visit that is already decided is due one."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table, name, kind, default in (
        ("visit", "results_version", sa.Integer, sa.text("0")),
        ("visit", "kept_out", sa.Boolean, sa.false()),
        ("message", "left_out", sa.Text, sa.text("'[]'")),
        ("message", "to_check", sa.Boolean, sa.false()),
    ):
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    op.add_column("delivery", sa.Column("order", sa.Text))
    # A held visit is news on the day that a person releases it.
    op.execute("UPDATE visit SET results_version = version WHERE NOT held")
    for index, table, column, where in (
        ("visit_to_enter", "visit", "id", "results_version < version AND NOT held"),
        ("visit_kept_out", "visit", "urgency", "kept_out"),
        ("message_to_check", "message", "channel", "to_check"),
    ):
        condition = sa.text(where)
        op.create_index(index, table, [column], sqlite_where=condition, postgresql_where=condition)
