"""Runs migrations inside the transaction that `grader.storage.migrations` has opened."""

from alembic import context

from grader.storage.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
