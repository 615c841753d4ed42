"""A name is found when it is typed without its accents."""

import sqlalchemy as sa
from alembic import op
from anyascii import anyascii

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    connection = op.get_bind()
    rows = connection.execute(sa.text("SELECT id, search FROM visit"))
    changed = [
        {"id": key, "search": anyascii(text).casefold()} for key, text in rows if not text.isascii()
    ]
    if changed:
        connection.execute(sa.text("UPDATE visit SET search = :search WHERE id = :id"), changed)
