"""A crawl at one moment, summed up and sorted for the views.

It lives in a temporary database of its own. Indexes in the store would slow every crawl, and
building them there would lock out a running one.
"""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, Executable

from crawler.engine.url import PENDING, UNFETCHED, State
from crawler.output.addresses import searchable
from crawler.store import urls
from crawler.store.crawls import Crawl
from crawler.tools.review.web.figures import DROPS, Figures, Url
from fingerprints.verdict import Basis

COPIES = (*DROPS, *UNFETCHED)

_SHOWN = "state, url, title, original, reason, similarity, rules, status"
_TABLES = f"""
CREATE TABLE found (site, {_SHOWN}, certainty, text);
CREATE TABLE checks (rule, url, state, PRIMARY KEY (rule, url)) WITHOUT ROWID;
CREATE TABLE clusters (rank INTEGER PRIMARY KEY, original UNIQUE, size, text);
"""
_INSERT = f"INSERT INTO found VALUES ({', '.join('?' * 11)})"
_SORT = """
CREATE INDEX found_by_url ON found (url);
INSERT INTO clusters (original, size, text)
    SELECT original, count(*), (SELECT text FROM found AS page WHERE page.url = found.original)
    FROM found WHERE certainty IS NOT NULL
    GROUP BY original ORDER BY min(certainty), count(*) DESC, original;
CREATE TABLE copies AS SELECT rank, found.rowid AS id FROM found JOIN clusters USING (original)
    WHERE certainty IS NOT NULL ORDER BY rank, certainty, url;
CREATE INDEX copies_by_rank ON copies (rank);
"""
_COPIES = "copies CROSS JOIN found ON found.rowid = id CROSS JOIN clusters USING (rank)"


class Selection(NamedTuple):
    """The filters of a list of URLs. Empty fields match all."""

    site: str = ""
    state: str = ""
    reason: str = ""
    rule: str = ""
    search: str = ""

    def sql(self, search: str = "instr(found.text, :search)") -> str:
        """Return a condition on the table `found`, whose parameters `values` gives."""
        tests = Selection(
            "site = :site", "state = :state", "reason = :reason", "instr(rules, :rule)", search
        )
        return " AND ".join(
            ["1", *(test for test, given in zip(tests, self, strict=True) if given)]
        )

    def of_copies(self) -> str:
        """Return that condition for copies, which a search also finds by their original."""
        return self.sql("(instr(found.text, :search) OR instr(clusters.text, :search))")

    def values(self, **more: object) -> dict[str, object]:
        return {**self._asdict(), "search": searchable(self.search), **more}


class Snapshot:
    def __init__(self, connection: Connection, crawl: Crawl) -> None:
        self.crawl, self.taken, self.figures = crawl, time.time(), Figures()
        self._db = sqlite3.connect("", check_same_thread=False, cached_statements=0)
        self._db.row_factory = sqlite3.Row
        self._db.executescript(_TABLES)
        self._read(connection, crawl.id)
        self._db.executescript(_SORT)

    def urls(self, wanted: Selection, limit: int, offset: int) -> Iterable[sqlite3.Row]:
        # A selection is faster in one pass than through the index, which NOT INDEXED and + bar.
        query = f"SELECT {_SHOWN} FROM found NOT INDEXED WHERE {wanted.sql()} ORDER BY +url"
        if not any(wanted):
            query = f"SELECT {_SHOWN} FROM found ORDER BY url"
        return self._page(query, wanted.values(), limit, offset)

    def below(self, prefix: str) -> Iterable[sqlite3.Row]:
        query = "SELECT url, state FROM found WHERE url BETWEEN ? AND ? ORDER BY url"
        return self._db.execute(query, (prefix, f"{prefix}\U0010ffff"))

    def clusters(self, wanted: Selection, limit: int, offset: int) -> Iterable[sqlite3.Row]:
        """Return the clusters that have a matching copy, the least certain drops first."""
        matches = "SELECT 1 FROM copies CROSS JOIN found ON found.rowid = id"
        matches += f" WHERE copies.rank = clusters.rank AND {wanted.of_copies()}"
        # One pass in the table's own order is ten times as fast as a look at each cluster's copies.
        hits = "SELECT original FROM found NOT INDEXED WHERE instr(text, :search)"
        likely = f"(instr(text, :search) OR original IN ({hits}))" if wanted.search else "1"
        query = f"SELECT * FROM clusters WHERE CASE WHEN {likely} THEN EXISTS ({matches}) END"
        query += " ORDER BY rank"
        return self._page(query, wanted.values(), limit, offset)

    def copies(
        self, original: str | None, wanted: Selection, limit: int, offset: int
    ) -> Iterable[sqlite3.Row]:
        """Return the copies of an original, or of all. Trapped and barren URLs are those of ''."""
        rank = "copies.rank = (SELECT rank FROM clusters WHERE original = :original)"
        shown = _SHOWN.replace("original", "found.original")
        where = wanted.of_copies() if original is None else f"{rank} AND {wanted.of_copies()}"
        query = f"SELECT {shown} FROM {_COPIES} WHERE {where}"
        return self._page(
            f"{query} ORDER BY copies.rowid", wanted.values(original=original), limit, offset
        )

    def checks(self, rule: str, limit: int, offset: int) -> Iterable[sqlite3.Row]:
        query = "SELECT * FROM checks WHERE rule = :rule ORDER BY url"
        return self._page(query, {"rule": rule}, limit, offset)

    def _page(
        self, query: str, values: dict[str, object], limit: int, offset: int
    ) -> Iterable[sqlite3.Row]:
        return self._db.execute(f"{query} LIMIT {limit:d} OFFSET {offset:d}", values)

    def _read(self, connection: Connection, crawl: int) -> None:
        query = urls.with_titles(crawl)
        chosen: Executable = query.with_only_columns(*query.selected_columns[Url._fields])
        for batch in connection.execute(chosen.execution_options(yield_per=2000)).partitions():
            rows = list(map(Url._make, batch))
            for row in rows:
                self.figures.add(row)
            checks = ((rule, row.url, row.state) for row in rows for rule in row.checked_rules())
            self._db.executemany("INSERT OR IGNORE INTO checks VALUES (?, ?, ?)", checks)
            self._db.executemany(_INSERT, map(_found, rows))
        self.figures.close()


def _found(row: Url) -> tuple[object, ...]:
    """Return a URL's row of the table `found`."""
    site, state, url, title, original, reason, similarity, rules, status, *_ = row
    original = "" if state in PENDING else original or ""
    rules = rules if state == State.SKIPPED else None
    shown = state, url, title, original, reason, similarity, rules, status
    return site, *shown, _certainty(row), searchable(url, title)


def _certainty(row: Url) -> float | None:
    """Return a copy's sort key: near copies, then exact ones, then URLs that were not fetched."""
    if row.state in DROPS:
        return (row.similarity or 0) + (row.basis == Basis.EXACT_COPY)
    return 3 if row.state in UNFETCHED else None
