"""Store a spider's own items, and each page's SimHash."""

import sqlalchemy as sa
from alembic import op

from fingerprints.storing.upgrade import add_simhashes

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("responses", sa.Column("items", sa.Text(), nullable=True))
    add_simhashes(op.get_bind())
