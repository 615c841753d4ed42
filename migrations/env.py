"""Alembic runs this inside the locked transaction that `drcore.store.database` opens."""

from alembic import context

from drcore.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
with context.begin_transaction():
    context.run_migrations()
