"""What a plain threshold would change, from the similarities that a crawl recorded.

Each page was measured against one other: its original, or its nearest look-alike. A crawl with the
threshold would keep other pages and so compare other pairs, which makes this an estimate.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, func, select

from fingerprints import Decision
from fingerprints.storing.schema import documents

USUAL = 0.9


class Changes(NamedTuple):
    """Queries for the pages that would change sides, the furthest from the threshold first."""

    kept: Select[Any]
    dropped: Select[Any]


def changes(crawl: int, threshold: float) -> Changes:
    row = documents.c
    pages = select(row.url, row.title, row.similarity, row.reason).where(row.corpus == crawl)
    kept = pages.where(row.decision == Decision.DROPPED.value, row.similarity < threshold)
    dropped = pages.where(row.decision == Decision.KEPT.value, row.similarity >= threshold)
    return Changes(
        kept.order_by(row.similarity, row.id),
        dropped.order_by(row.similarity.desc(), row.id.desc()),
    )


def suggested(connection: Connection, crawl: int) -> float:
    """Return the threshold nearest to the usual one that would change a page, if one would."""
    for threshold in sorted((n / 20 for n in range(1, 21)), key=lambda t: abs(t - USUAL)):
        if any(connection.scalar(q.order_by(None).limit(1)) for q in changes(crawl, threshold)):
            return threshold
    return USUAL


def count(connection: Connection, pages: Select[Any]) -> int:
    return connection.scalar(pages.with_only_columns(func.count()).order_by(None)) or 0
