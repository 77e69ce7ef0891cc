"""URLs gain a cause, and what the judge of format 0002 has proven is doubted.

That judge took notices, order and scattered words for noise. So its proofs go, the rules that were
learned from its verdicts are checked before they skip, and unfinished crawls judge its drops again.
"""

import re

import sqlalchemy as sa
from alembic import op

from fingerprints.storing.upgrade import add_bases

revision = "0003"
down_revision = "0002"

_PAGES = "kept|dropped|flagged|held"
_CAUSES = [
    ("refused", "longer than % characters (URLLENGTH_LIMIT)", "TOO_LONG"),
    ("refused", "excluded by %", "EXCLUDED"),
    ("refused", "matches no include pattern", "NOT_INCLUDED"),
    ("refused", "forbidden by robots.txt", "ROBOTS"),
    ("refused", "a private address%", "PRIVATE_ADDRESS"),
    ("refused", "no page, like other links to %", "FILE_TYPE"),
    ("refused", "% (DUSTCRAWL_HOST_SHARE)", "FOCUS"),
    ("refused", "% (DUSTCRAWL_TUNNEL)", "FOCUS"),
    ("refused", "only a sitemap lists it%", "FOCUS"),
    ("refused", "more than % redirects%", "TOO_MANY_REDIRECTS"),
    ("refused", "it ends the session of the login", "LOGOUT"),
    ("refused", "%", "UNUSABLE"),
    ("skipped", "rule %", "RULE"),
    ("skipped", "marked as the same%", "MARKED_SAME"),
    ("skipped", "%", "SPELLING"),
    ("trapped", "% with paths that grow %", "MAZE"),
    ("trapped", "%", "ECHOES"),
    ("barren", "named as barren by %", "NAMED_BARREN"),
    ("barren", "URLs like it %", "PUT_ASIDE"),
    ("barren", "%", "BARREN_FAMILY"),
    ("redirected", "to another site, %", "MOVED"),
    ("redirected", "%", "LEADS_OUTSIDE"),
    ("read", "a sitemap of %", "SITEMAP"),
    ("read", "tried for a sitemap, and none", "NO_SITEMAP"),
    ("read", "an asset", "ASSET"),
    ("read", "an asset that could be read as a page", "READABLE_ASSET"),
    ("read", "%", "UNUSABLE"),
    ("failed", "redirects in a loop", "REDIRECT_LOOP"),
    ("failed", "%", "ERROR"),
    ("walled", "like % other URLs, it leads to %", "SAME_DETOUR"),
    ("walled", "like % other URLs, it gives %", "SAME_NOTICE"),
    ("walled", "%", "WALL"),
    ("off topic", "marked as off the topic", "MARKED_OFF_TOPIC"),
    ("off topic", "%", "IRRELEVANT"),
    (_PAGES, "%; unchanged since the last crawl", "UNCHANGED"),
    ("held", "%; it may be a wall's notice, or have changed only by noise", "WITHHELD"),
    ("held", "%; it may be off the topic", "MAY_BE_OFF_TOPIC"),
    ("kept", "marked as on the topic", "MARKED_ON_TOPIC"),
    (_PAGES, "%", "VERDICT"),
]
"""States, an earlier format's sentence as a pattern for LIKE, and its cause. The first holds."""


def upgrade() -> None:
    _doubt_the_judge()
    _add_causes()
    op.add_column("urls", sa.Column("news", sa.Integer(), nullable=True))
    for name in ("is_translation", "is_guess", "may_grow"):
        op.add_column("urls", sa.Column(name, sa.Boolean(), nullable=True))
    op.add_column("sites", sa.Column("stop", sa.Text(), nullable=True))
    op.add_column("urls", sa.Column("template", sa.BigInteger(), nullable=True))
    op.add_column("responses", sa.Column("omission", sa.JSON(none_as_null=True), nullable=True))
    _add_programs()
    add_bases(op.get_bind())


def _add_programs() -> None:
    op.create_table(
        "programs",
        sa.Column("key", sa.BigInteger(), primary_key=True),
        sa.Column("site", sa.Text(), primary_key=True),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("places", sa.JSON(), nullable=False),
    )
    op.create_table(
        "reports",
        sa.Column("site", sa.Text(), nullable=False, index=True),
        sa.Column("program", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), nullable=False),
        sa.Column("notation", sa.JSON(none_as_null=True)),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("is_refuted", sa.Boolean(), nullable=False),
        sa.Column("is_audited", sa.Boolean(), nullable=False),
        sa.Column("is_shared", sa.Boolean(), nullable=False),
        sa.Column("of_crawl", sa.Integer(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
    )
    op.create_index("reports_by_program", "reports", ["program", "at"])


def _add_causes() -> None:
    op.add_column("urls", sa.Column("cause", sa.Text(), nullable=True))
    urls = sa.table("urls", *map(sa.column, ("state", "reason", "cause")))
    cases = [
        (urls.c.state.in_(states.split("|")) & urls.c.reason.like(pattern), cause)
        for states, pattern, cause in _CAUSES
    ]
    op.execute(urls.update().where(urls.c.reason.is_not(None)).values(cause=sa.case(*cases)))

    # A mark remembers the columns that it has overruled.
    before = sa.column("before", sa.JSON(none_as_null=True))
    marks = sa.table("marks", sa.column("url"), before)
    for url, crawls in op.get_bind().execute(sa.select(marks).where(before.is_not(None))).all():
        for row in crawls.values():
            row["cause"] = _cause_of(row["state"], row["reason"])
        op.get_bind().execute(marks.update().where(marks.c.url == url).values(before=crawls))


def _cause_of(state: str, reason: str | None) -> str | None:
    for states, pattern, cause in _CAUSES if reason is not None else ():
        expression = ".*".join(map(re.escape, pattern.split("%")))
        if state in states.split("|") and re.fullmatch(expression, reason or "", re.DOTALL):
            return cause
    return None


def _doubt_the_judge() -> None:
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
