"""Alembic migrations. Each file in versions/ starts with its four-digit revision."""
