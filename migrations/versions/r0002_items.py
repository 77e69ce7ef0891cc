"""Store items, versions, relevance, SimHashes, and the evidence on noise, walls and yield."""

import sqlalchemy as sa
from alembic import op

from fingerprints.storing.upgrade import add_simhashes

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("responses", sa.Column("items", sa.Text(), nullable=True))
    op.add_column("crawls", sa.Column("probes", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("crawls", sa.Column("feeds", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("urls", sa.Column("likeness", sa.BigInteger(), nullable=True))
    op.add_column("urls", sa.Column("length", sa.Integer(), nullable=True))
    op.add_column("urls", sa.Column("roles", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("crawls", sa.Column("fields", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("crawls", sa.Column("incremental", sa.Boolean(), nullable=True))
    op.add_column("urls", sa.Column("lastmod", sa.Double(), nullable=True))
    op.add_column("urls", sa.Column("sitemap", sa.Text(), nullable=True))
    op.add_column("marks", sa.Column("before", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("urls", sa.Column("is_notice", sa.Boolean(), nullable=True))
    op.add_column("responses", sa.Column("details", sa.LargeBinary(), nullable=True))
    op.add_column("responses", sa.Column("fetched", sa.Double(), nullable=True))
    op.add_column("responses", sa.Column("version", sa.BigInteger(), nullable=True))
    op.create_table(
        "stale_pages",
        sa.Column("crawl", sa.Integer(), primary_key=True),
        sa.Column("site", sa.Text(), primary_key=True),
        sa.Column("key", sa.BigInteger(), primary_key=True),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("document", sa.BigInteger(), nullable=False),
        sa.Column("behind", sa.Text(), nullable=False),
        sa.Column("is_blocked", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "variants",
        sa.Column("corpus", sa.Integer(), primary_key=True),
        sa.Column("place", sa.BigInteger(), primary_key=True),
        sa.Column("value", sa.BigInteger(), primary_key=True),
        sa.Column("document_id", sa.BigInteger(), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "volatilities",
        sa.Column("site", sa.Text(), primary_key=True),
        sa.Column("evidence", sa.Text(), nullable=False),
    )
    op.create_table(
        "families",
        sa.Column("site", sa.Text(), primary_key=True),
        sa.Column("barren", sa.JSON(), nullable=False),
    )
    add_simhashes(op.get_bind())
    _add_topics()


def _add_topics() -> None:
    op.add_column("crawls", sa.Column("topic", sa.Text(), nullable=True))
    op.add_column("crawls", sa.Column("relevance", sa.Double(), nullable=True))
    op.add_column("urls", sa.Column("relevance", sa.Double(), nullable=True))
    op.create_table(
        "topic_marks",
        sa.Column("key", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("is_on", sa.Boolean(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
    )
    crawls = sa.table("crawls", *map(sa.column, ("id", "spider", "relevance")))
    urls = sa.table("urls", *map(sa.column, ("crawl", "document", "relevance")))
    responses = sa.table("responses", sa.column("document"), sa.column("fields", sa.JSON()))
    rated = sa.select(responses.c.fields["relevance"].as_float())
    rated = rated.where(responses.c.document == urls.c.document)
    focused = sa.select(crawls.c.id).where(crawls.c.spider == "topic")
    op.execute(
        urls.update().where(urls.c.crawl.in_(focused)).values(relevance=rated.scalar_subquery())
    )
    op.execute(crawls.update().where(crawls.c.spider == "topic").values(relevance=0.5))
