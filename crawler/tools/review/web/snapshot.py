"""A crawl at one moment, summed up and sorted for the views.

It lives in a temporary database of its own. Indexes in the store would slow every crawl, and
building them there would lock out a running one.
"""

from __future__ import annotations

import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, Executable

from crawler.engine.entry import OUTPUT, PENDING, UNCHANGED, UNFETCHED, State
from crawler.output.terminal import searchable
from crawler.store import urls

COPIES = (State.DROPPED, State.FLAGGED, *UNFETCHED)
WASTED = (State.DROPPED, State.FLAGGED, State.WALLED)
"""Fetched, for a page that the crawl had already."""
BINS = 20
"""Of the histogram of similarities."""
_MISSED = (State.BARREN, State.TRAPPED, State.WALLED, State.FAILED, State.REFUSED)
_SHOWN = "state, url, title, original, reason, similarity, rules, status"
_TABLES = f"""
CREATE TABLE found (site, {_SHOWN}, certainty, text);
CREATE TABLE checks (rule, url, state, PRIMARY KEY (rule, url)) WITHOUT ROWID;
CREATE TABLE clusters (rank INTEGER PRIMARY KEY, original UNIQUE, size, text);
"""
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


@dataclass
class Tally:
    states: Counter[str] = field(default_factory=Counter)
    sizes: Counter[str] = field(default_factory=Counter)
    answers: int = 0
    sized: int = 0
    """Pages whose size is known, which one that was not sent again lacks."""
    unchanged: int = 0
    """Pages that an incremental crawl did not output."""

    @property
    def bytes_saved(self) -> float:
        """An estimate: skipped pages are taken to be as large as fetched ones."""
        return self.states[State.SKIPPED] * self.sizes.total() / (self.sized or 1)


class Selection(NamedTuple):
    """Empty fields match all."""

    site: str = ""
    state: str = ""
    reason: str = ""
    rule: str = ""
    search: str = ""

    def sql(self, search: str = "instr(found.text, :search)") -> str:
        tests = Selection(
            "site = :site", "state = :state", "reason = :reason", "instr(rules, :rule)", search
        )
        return " AND ".join(
            ["1", *(test for test, given in zip(tests, self, strict=True) if given)]
        )

    def of_copies(self) -> str:
        """A search also finds the copies of a page."""
        return self.sql("(instr(found.text, :search) OR instr(clusters.text, :search))")

    def values(self, **more: object) -> dict[str, object]:
        return {**self._asdict(), "search": searchable(self.search), **more}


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
        """Of the drops: their proofs."""
        self.missed: Counter[tuple[str, str]] = Counter()
        """URLs that were left unfetched or gave no page, by state and reason."""
        self.skips: Counter[str] = Counter()
        self.checked: Counter[str] = Counter()
        """By rule."""
        self._db = sqlite3.connect("", check_same_thread=False, cached_statements=0)
        self._db.row_factory = sqlite3.Row
        self._db.executescript(_TABLES)
        self._read(connection, crawl)
        self._db.executescript(_SORT)

    def urls(self, wanted: Selection, limit: int, offset: int) -> Iterable[sqlite3.Row]:
        query = f"SELECT {_SHOWN} FROM found NOT INDEXED WHERE {wanted.sql()} ORDER BY +url"
        if not any(wanted):
            query = f"SELECT {_SHOWN} FROM found ORDER BY url"
        return self._page(query, wanted.values(), limit, offset)

    def below(self, prefix: str) -> Iterable[sqlite3.Row]:
        query = "SELECT url, state FROM found WHERE url BETWEEN ? AND ? ORDER BY url"
        return self._db.execute(query, (prefix, f"{prefix}\U0010ffff"))

    def clusters(self, wanted: Selection, limit: int, offset: int) -> Iterable[sqlite3.Row]:
        """Those with a copy that matches, the least certain drops first."""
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
        """Trapped and barren URLs have the empty original. None gives those of all."""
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
        sites: dict[str, Tally] = defaultdict(Tally)
        query = urls.with_titles(crawl)
        chosen: Executable = query.with_only_columns(
            *query.selected_columns["site", *_SHOWN.split(", "), "size", "at"]
        )
        for rows in connection.execute(chosen.execution_options(yield_per=2000)).partitions():
            found, checks = [], []
            for (
                site,
                state,
                url,
                title,
                original,
                reason,
                similarity,
                rules,
                status,
                size,
                at,
            ) in rows:
                for tally in (self.total, sites[site]):
                    tally.states[state] += 1
                    tally.sizes[state] += size or 0
                    tally.answers += status is not None
                    tally.sized += bool(size)
                    tally.unchanged += state in OUTPUT and (reason or "").endswith(UNCHANGED)
                self.seconds[int(at), state] += 1
                if is_drop := state in COPIES[:2]:
                    self.reasons[reason] += 1
                elif state in _MISSED:
                    self.missed[state, reason or ""] += 1
                if similarity is not None and (is_drop or state == State.KEPT):
                    self.similarities[min(int(similarity * BINS + 1e-9), BINS - 1), is_drop] += 1
                if state in PENDING:
                    original = rules = None
                elif rules and state == State.SKIPPED:
                    self.skips.update(rules.split())
                elif rules:
                    self.checked.update(rules.split())
                    checks += [(rule, url, state) for rule in rules.split()]
                    rules = None
                certainty = (similarity or 0) + (reason == "an exact copy") if is_drop else 3
                facts = state, url, title, original or "", reason, similarity, rules, status
                found.append(
                    (site, *facts, certainty if state in COPIES else None, searchable(url, title))
                )
            self._db.executemany(f"INSERT INTO found VALUES ({', '.join('?' * 11)})", found)
            self._db.executemany("INSERT OR IGNORE INTO checks VALUES (?, ?, ?)", checks)
        self.sites = dict(sorted(sites.items(), key=lambda pair: -pair[1].states.total()))
