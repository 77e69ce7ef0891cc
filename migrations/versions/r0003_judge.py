"""Documents gain icons and a canonical, and what the judge of format 0002 has proven is doubted.

That judge took notices, order and scattered words for noise. So its proofs go, the rules that were
learned from its verdicts are checked before they skip, and unfinished crawls judge its drops again.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.drop_table("variants")
    op.drop_table("volatilities")
    op.add_column(
        "rules", sa.Column("is_unproven", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    rules = sa.table("rules", sa.column("source"), sa.column("is_unproven", sa.Boolean()))
    op.execute(rules.update().where(rules.c.source == "learned").values(is_unproven=True))

    crawls = sa.table("crawls", sa.column("id"), sa.column("outcome"))
    unfinished = sa.select(crawls.c.id).where(crawls.c.outcome.is_distinct_from("finished"))
    names = ("id", "corpus", "decision", "original_id", "content")
    documents = sa.table("documents", *map(sa.column, names))
    original = documents.alias("original")
    differs = sa.exists().where(
        original.c.id == documents.c.original_id, original.c.content != documents.c.content
    )
    dropped = documents.update().where(documents.c.decision == "dropped", differs)
    op.execute(dropped.where(documents.c.corpus.in_(unfinished)).values(decision="held"))
