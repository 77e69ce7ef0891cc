"""Answer a query. The results of one that recurs are cached until a store changes."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.exc import DBAPIError

from crawler.store import responses
from crawler.store.database import key_of, name_of
from crawler.store.schema import queries
from crawler.tools.search.index import SearchIndex
from crawler.tools.search.merging import merged
from crawler.tools.search.ranking import ranked
from crawler.tools.search.snippets import snippet
from fingerprints.storing.statements import insert

REMEMBERED = 1000
"""Queries that are remembered for a crawl, in the first of the stores. More take more room."""


class Result(NamedTuple):
    url: str
    title: str
    score: float
    snippet: str
    store: str
    copies: list[str]
    """The other URLs that were collapsed into this one."""


def search(indexes: Sequence[SearchIndex], sought: Sequence[int], most: int) -> list[Result]:
    """Return the best `most` results from indexes that are up to date."""
    home, row = indexes[0], queries.c
    key = key_of(repr([sought, most, [_name(index) for index in indexes]]))
    stamp = key_of(repr([index.stamp for index in indexes]))
    asked = select(row.stamp, row.results).where(row.crawl == home.crawl.id, row.key == key)
    before = home.connection.execute(asked).first()
    if before and before.stamp == stamp and before.results is not None:
        return [Result(*result) for result in before.results]
    results = _find(indexes, sought, most)
    try:
        _remember(home, key, stamp, results if before else None)
    except DBAPIError:  # a store that is read-only or full can still be searched
        home.connection.rollback()
    return results


def _find(indexes: Sequence[SearchIndex], sought: Sequence[int], most: int) -> list[Result]:
    results = []
    for best, *others in merged(indexes, ranked(indexes, sought), most):
        score, store, document, _ = best.candidate
        page = responses.shown(indexes[store].connection, [document])[document]
        copies = [*dict.fromkeys(other.url for other in others if other.url != best.url)]
        name = _name(indexes[store])
        results.append(
            Result(best.url, page.title, round(score, 4), snippet(page, sought), name, copies)
        )
    return results


def _remember(home: SearchIndex, key: int, stamp: int, results: list[Result] | None) -> None:
    """Note that a query was asked, with its results if given, and forget the oldest queries."""
    connection, ours = home.connection, queries.c.crawl == home.crawl.id
    values = {"at": time.time(), "stamp": stamp, "results": results}
    row = insert(connection.dialect.name, queries).values(crawl=home.crawl.id, key=key, **values)
    connection.execute(row.on_conflict_do_update(index_elements=["crawl", "key"], set_=values))
    old = select(queries.c.key).where(ours).order_by(queries.c.at.desc()).offset(REMEMBERED)
    connection.execute(delete(queries).where(ours, queries.c.key.in_(old)))
    connection.commit()


def _name(index: SearchIndex) -> str:
    return name_of(index.connection.engine.url)
