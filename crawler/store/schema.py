"""The crawler's tables. Pages and their fingerprints are in `fingerprints.storing.schema`.

Times are seconds since 1970. A change here needs a revision in `migrations/versions`.
"""

from __future__ import annotations

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)

metadata = MetaData()

crawls = Table(
    "crawls",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, unique=True),
    Column("spider", Text, nullable=False),
    Column("seeds", Text, nullable=False),  # the first seed, and how many more
    Column("identity", BigInteger, nullable=False),  # a hash of the spider and all seeds
    Column("flagging", Boolean, nullable=False),  # whether items have the field duplicate_of
    Column("started", Double, nullable=False),
    Column("ended", Double),
    Column("outcome", Text),  # "finished" or why it stopped; NULL while running or once killed
    Column("probes", Integer, nullable=False, server_default="0"),
    Column("feeds", JSON(none_as_null=True)),  # for each local feed, its size before the crawl
    Column("fields", JSON(none_as_null=True)),  # the optional ones that its items have
    Column("incremental", Boolean),
    Column("topic", Text),  # its words, or else its examples
    Column("relevance", Double),  # from which a page is kept; NULL without a topic
    sqlite_autoincrement=True,
)

sites = Table(
    "sites",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("crawl", Integer, nullable=False),
    Column("site", Text, nullable=False),
    Column("settled", Boolean, nullable=False),  # nothing waits, and the rules are audited
    Column("delay", Double, nullable=False),
    Column("ready_at", Double, nullable=False),
    Column("stop", Text),  # why its last worker gave it up
    Index("sites_by_name", "crawl", "site", unique=True),
    Index("sites_by_work", "crawl", "settled"),
)

urls = Table(
    "urls",
    metadata,
    Column("crawl", Integer, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("key", BigInteger, primary_key=True),  # a hash of the URL
    Column("url", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("parent", Text),
    Column("depth", Integer, nullable=False),
    Column("priority", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("at", Double, nullable=False),  # when it came into this state
    Column("reason", Text),  # for display only
    Column("original", Text),  # of a dropped or skipped URL; the target of a redirect
    Column("similarity", Double),
    Column("rules", Text),  # the ids of those that skipped it or that it checked, with spaces
    Column("status", Integer),
    Column("size", Integer),
    Column("document", BigInteger),
    Column("cluster", BigInteger),  # the document of the original
    Column("gist", BigInteger),
    Column("likeness", BigInteger),
    Column("length", Integer),
    Column("roles", JSON(none_as_null=True)),
    Column("lastmod", Double),
    Column("sitemap", Text),
    Column("is_notice", Boolean),
    Column("relevance", Double),
    Column("cause", Text),  # the name of a Cause
    Column("news", Integer),
    Column("is_translation", Boolean),
    Column("is_guess", Boolean),
    Column("may_grow", Boolean),
    Column("template", BigInteger),  # of a page that is in its template's sample
    Index("urls_by_state", "crawl", "state", "site"),
)

responses = Table(
    "responses",
    metadata,
    Column(
        "document",
        BigInteger().with_variant(Integer, "sqlite"),
        primary_key=True,
        autoincrement=False,
    ),
    Column("crawl", Integer, nullable=False, index=True),
    Column("links", LargeBinary, nullable=False),
    Column("etag", Text),
    Column("modified", Text),
    Column("fields", JSON(none_as_null=True)),  # that the crawl adds to each item
    Column("items", Text),  # JSON; NULL for the usual item
    Column("details", LargeBinary),  # the usual item's other fields, as compressed JSON
    Column("fetched", Double),
    Column("version", BigInteger),  # an earlier document of the URL that it is known to equal
    Column("omission", JSON(none_as_null=True)),  # what its items leave out; NULL until decided
)

stale_pages = Table(
    "stale_pages",
    metadata,
    Column("crawl", Integer, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("key", BigInteger, primary_key=True),
    Column("url", Text, nullable=False),
    Column("document", BigInteger, nullable=False),  # of an earlier crawl
    Column("behind", Text, nullable=False),  # the URL that gave no page: this, or one on the way
    Column("is_blocked", Boolean, nullable=False),  # or else the crawl stopped before it
)

rules = Table(
    "rules",
    metadata,
    Column("id", Text, primary_key=True),
    Column("site", Text, nullable=False, index=True),
    Column("notation", JSON, nullable=False),  # as in a rule file
    Column("source", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("place", Double, nullable=False),  # rules apply in this order
    Column("support", Integer, nullable=False),
    Column("checks", Integer, nullable=False),
    Column("skipped", Integer, nullable=False),
    Column("examples", JSON, nullable=False),
    Column("counter_example", JSON(none_as_null=True)),
    Column("crawl", Integer),  # the one that checks and skipped are counted in
    Column("is_unproven", Boolean, nullable=False, server_default=false()),
)

programs = Table(
    "programs",
    metadata,
    Column("key", BigInteger, primary_key=True),  # one of its places
    Column("site", Text, primary_key=True),  # the first that had this structure
    Column("id", BigInteger, nullable=False),
    Column("places", JSON, nullable=False),  # of the lines of that site's first page
)

reports = Table(
    "reports",
    metadata,
    Column("site", Text, nullable=False, index=True),
    Column("program", BigInteger, nullable=False),
    Column("key", BigInteger, nullable=False),  # a hash of a rule's action or a family's shape
    Column("notation", JSON(none_as_null=True)),  # of a rule
    Column("size", Integer, nullable=False),
    Column("is_refuted", Boolean, nullable=False),
    Column("is_audited", Boolean, nullable=False),
    Column("is_shared", Boolean, nullable=False),
    Column("of_crawl", Integer, nullable=False),  # it outlasts that crawl
    Column("at", Double, nullable=False),
    Index("reports_by_program", "program", "at"),
)

families = Table(
    "families",
    metadata,
    Column("site", Text, primary_key=True),
    Column("barren", JSON, nullable=False),  # each a shape, and the facets that split it off
)

marks = Table(
    "marks",
    metadata,
    Column("site", Text, primary_key=True),
    Column("key", BigInteger, primary_key=True),
    Column("url", Text, nullable=False),
    Column("same_as", Text),  # NULL says that the page is no duplicate
    Column("before", JSON(none_as_null=True)),  # by crawl, the verdict that it has overruled
)

topic_marks = Table(
    "topic_marks",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),  # of the topic and the URL
    Column("topic", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("is_on", Boolean, nullable=False),
    Column("at", Double, nullable=False),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
)

# `dustcrawl similar` fills these two when it runs, so that no crawl pays for them.
anchors = Table(
    "anchors",
    metadata,
    Column("crawl", Integer, primary_key=True),
    Column("anchor", BigInteger, primary_key=True),
    Column("document", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

anchored = Table(
    "anchored",
    metadata,
    Column("crawl", Integer, primary_key=True),
    Column("document", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# `dustcrawl search` fills these three when it runs. Its `index.py` describes the arrays.
segments = Table(
    "segments",
    metadata,
    Column("crawl", Integer, primary_key=True),
    Column("segment", BigInteger, primary_key=True),  # its first document
    Column("pages", LargeBinary, nullable=False),
    Column("stamp", BigInteger),  # of the crawl, when the whole index was last up to date
)

postings = Table(
    "postings",
    metadata,
    Column("crawl", Integer, primary_key=True),
    Column("segment", BigInteger, primary_key=True),
    Column("bucket", Integer, primary_key=True),
    Column("entries", LargeBinary, nullable=False),
)

queries = Table(
    "queries",
    metadata,
    Column("crawl", Integer, primary_key=True),
    Column("key", BigInteger, primary_key=True),
    Column("at", Double, nullable=False),
    Column("stamp", BigInteger, nullable=False),  # of all the crawls that were searched
    Column("results", JSON(none_as_null=True)),  # NULL until the query is asked again
)
