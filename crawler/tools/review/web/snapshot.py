"""A crawl at one moment, summed up and sorted for the views.

It lives in a temporary database of its own. Indexes in the store would slow every crawl, and
building them there would lock out a running one.
"""

from __future__ import annotations

import sqlite3
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, select

from crawler.engine.entry import PAGES, UNFETCHED, State
from crawler.store.schema import urls

COPIES = (State.DROPPED, State.FLAGGED, *UNFETCHED)
BINS = 20
"""Of the histogram of similarities."""
_LONGEST_SEARCH = 8000  # no URL is longer, and SQLite limits patterns
_BLOCK = 64
"""Copies whose URLs are searched as one text, which is several times as fast as row by row."""
_TABLES = """
CREATE TABLE found (url, site, state, reason, original, similarity, rules, certainty);
CREATE TABLE checks (rule, url, state, PRIMARY KEY (rule, url)) WITHOUT ROWID;
CREATE TABLE clusters (rank INTEGER PRIMARY KEY, original UNIQUE, size);
CREATE TABLE blocks (first INTEGER PRIMARY KEY, last, text);
"""
_SORT = f"""
INSERT INTO clusters (original, size) SELECT original, count(*) FROM found
    GROUP BY original ORDER BY min(certainty), count(*) DESC, original;
CREATE TABLE copies AS SELECT rank, site, state, url, original, reason, similarity, rules
    FROM found JOIN clusters USING (original) ORDER BY rank, certainty, url;
CREATE INDEX copies_by_rank ON copies (rank);
DROP TABLE found;
INSERT INTO blocks
    SELECT min(rowid), max(rowid), group_concat(url) || group_concat(DISTINCT original)
    FROM copies GROUP BY rowid / {_BLOCK};
"""


@dataclass
class Tally:
    states: Counter[str] = field(default_factory=Counter)
    sizes: Counter[str] = field(default_factory=Counter)
    answers: int = 0

    @property
    def bytes_saved(self) -> float:
        """An estimate: skipped pages are taken to be as large as fetched ones."""
        pages = sum(self.states[state] for state in PAGES)
        return self.states[State.SKIPPED] * self.sizes.total() / (pages or 1)


class Selection(NamedTuple):
    """Empty fields match all."""

    site: str = ""
    state: str = ""
    reason: str = ""
    rule: str = ""
    search: str = ""

    def sql(self, within: str = "1") -> str:
        """The rest of a query for a page of the matching copies, in their order."""
        like = r"LIKE :like ESCAPE '\'"
        tests = Selection(
            site="site = :site",
            state="state = :state",
            reason="reason = :reason",
            rule="instr(rules, :rule)",
            search=f"text {like} AND (url {like} OR original {like})",
        )
        where = [within, *(test for test, given in zip(tests, self, strict=True) if given)]
        return (
            "FROM blocks CROSS JOIN copies NOT INDEXED ON copies.rowid BETWEEN first AND last"
            f" WHERE {' AND '.join(where)} ORDER BY first, copies.rowid LIMIT :limit OFFSET :offset"
        )

    def values(self, **more: object) -> dict[str, object]:
        literal = self.search[:_LONGEST_SEARCH].translate({ord(c): f"\\{c}" for c in "\\%_"})
        return {**self._asdict(), "like": f"%{literal}%", **more}


class Snapshot:
    def __init__(self, connection: Connection, crawl: int) -> None:
        self.taken = time.time()
        self.total = Tally()
        self.sites: dict[str, Tally] = {}
        """The largest first."""
        self.seconds: Counter[tuple[int, str]] = Counter()
        """URLs by the second in which they came into their state."""
        self.similarities: Counter[tuple[int, bool]] = Counter()
        """Pages by bin, and by whether they were dropped."""
        self.reasons: Counter[str] = Counter()
        self._db = sqlite3.connect("", check_same_thread=False, cached_statements=0)
        self._db.row_factory = sqlite3.Row
        self._db.executescript(_TABLES)
        self._read(connection, crawl)
        self._db.executescript(_SORT)

    def clusters(self, wanted: Selection, limit: int, offset: int) -> list[sqlite3.Row]:
        """Those with a copy that matches, the least certain drops first."""
        query = f"SELECT * FROM clusters WHERE rank IN (SELECT DISTINCT rank {wanted.sql()})"
        return self._rows(f"{query} ORDER BY rank", wanted.values(limit=limit, offset=offset))

    def copies(
        self, original: str, wanted: Selection, limit: int, offset: int
    ) -> list[sqlite3.Row]:
        """Trapped and barren URLs have the empty original."""
        head = "SELECT min(rowid) FROM copies WHERE rank = clusters.rank"
        query = f"SELECT rank, size, ({head}) AS start FROM clusters WHERE original = :original"
        for cluster in self._rows(query, {"original": original}):
            within = f"rank = :rank AND first BETWEEN :start - {_BLOCK} AND :start + :size"
            values = wanted.values(**cluster, limit=limit, offset=offset)
            return self._rows(f"SELECT copies.* {wanted.sql(within)}", values)
        return []

    def checks(self, rule: str, limit: int, offset: int) -> list[sqlite3.Row]:
        query = "SELECT * FROM checks WHERE rule = :rule ORDER BY url LIMIT :limit OFFSET :offset"
        return self._rows(query, {"rule": rule, "limit": limit, "offset": offset})

    def _rows(self, query: str, values: dict[str, object]) -> list[sqlite3.Row]:
        return self._db.execute(query, values).fetchall()

    def _read(self, connection: Connection, crawl: int) -> None:
        sites: dict[str, Tally] = defaultdict(Tally)
        columns = urls.c["url", "site", "state", "reason", "original", "similarity", "rules"]
        query = select(*columns, *urls.c["status", "size", "at"]).where(urls.c.crawl == crawl)
        for rows in connection.execute(query.execution_options(yield_per=2000)).partitions():
            copies, checks = [], []
            for url, site, state, reason, original, similarity, rules, status, size, at in rows:
                for tally in (self.total, sites[site]):
                    tally.states[state] += 1
                    tally.sizes[state] += size or 0
                    tally.answers += status is not None
                self.seconds[int(at), state] += 1
                is_drop = state in COPIES[:2]
                if is_drop:
                    self.reasons[reason] += 1
                if similarity is not None and (is_drop or state == State.KEPT):
                    self.similarities[min(int(similarity * BINS), BINS - 1), is_drop] += 1
                if rules and state != State.SKIPPED:
                    checks += [(rule, url, state) for rule in rules.split()]
                    rules = None
                if state in COPIES:
                    certainty = (similarity or 0) + (reason == "an exact copy") if is_drop else 3
                    row = url, site, state, reason, original or "", similarity, rules, certainty
                    copies.append(row)
            self._db.executemany("INSERT INTO found VALUES (?, ?, ?, ?, ?, ?, ?, ?)", copies)
            self._db.executemany("INSERT OR IGNORE INTO checks VALUES (?, ?, ?)", checks)
        self.sites = dict(sorted(sites.items(), key=lambda pair: -pair[1].states.total()))
