"""What a plain threshold would change, from the similarities that a crawl recorded.

Each page was measured against one other: its original, or its nearest look-alike. A crawl with the
threshold would keep other pages and so compare other pairs, which makes this an estimate.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, func, select

from crawler.errors import UserError
from fingerprints import Decision
from fingerprints.storing.schema import documents


class Changes(NamedTuple):
    """Queries for the pages that would change sides, those most at odds with it first."""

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


def count(connection: Connection, pages: Select[Any]) -> int:
    return connection.scalar(pages.with_only_columns(func.count()).order_by(None)) or 0


def read_threshold(text: str) -> float:
    """
    >>> read_threshold("0.9"), read_threshold("0,9"), read_threshold("90 %")
    (0.9, 0.9, 0.9)
    """
    number = text.strip().replace(",", ".")
    try:
        threshold = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
    except ValueError:
        threshold = 0
    if not 0 < threshold <= 1:
        raise UserError(f"a threshold is above 0 and at most 1, such as 0.9, not {text!r}")
    return threshold
