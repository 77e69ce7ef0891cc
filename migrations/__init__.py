"""Alembic revisions of the store. They apply themselves when a store is opened."""
