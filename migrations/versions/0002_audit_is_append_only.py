"""The database itself refuses to change or delete a row of the audit trail."""

from alembic import op

revision = "0002"
down_revision = "0001"

MESSAGE = "'the audit trail is append-only'"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        for change in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER audit_refuses_{change} BEFORE {change} ON audit "
                f"BEGIN SELECT RAISE(ABORT, {MESSAGE}); END"
            )
    else:
        op.execute(
            "CREATE FUNCTION audit_refuses() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN RAISE EXCEPTION {MESSAGE}; END $$"
        )
        op.execute(
            "CREATE TRIGGER audit_refuses BEFORE UPDATE OR DELETE OR TRUNCATE ON audit "
            "EXECUTE FUNCTION audit_refuses()"
        )
