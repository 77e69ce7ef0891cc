"""Runs the revisions on the connection, and within the transaction, that the caller passes."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
