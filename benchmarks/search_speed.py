"""What a query costs in a large store, beside SQLite's FTS5 on the same pages.

python -m benchmarks.search_speed [--pages 100000]

The pages are made up: 300 words each, drawn by Zipf's law.
"""

from __future__ import annotations

import argparse
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
from sqlalchemy import Connection

from benchmarks.rig.timing import cpu
from crawler.engine.url import Entry, State
from crawler.store import crawls, urls
from crawler.store.database import opened
from crawler.tools.search.index import SearchIndex
from crawler.tools.search.ranking import phrases_of
from crawler.tools.search.results import search
from fingerprints import Document
from fingerprints.storing import store

VOCABULARY = np.array([f"w{n}" for n in range(50_000)], object)
ZIPF = np.cumsum(1 / np.arange(1, len(VOCABULARY) + 1))
BATCH = 1000
FTS = (
    "SELECT snippet(pages, 0, '', '', '', 30) FROM pages WHERE pages MATCH ? ORDER BY rank LIMIT 10"
)


def texts(seed: int, count: int, length: int) -> Iterator[str]:
    lots = np.random.default_rng(seed).random((count, length)) * ZIPF[-1]
    return map(" ".join, VOCABULARY[ZIPF.searchsorted(lots)])


def fill(
    connection: Connection, peer: sqlite3.Connection, pages: int
) -> tuple[crawls.Crawl, float]:
    """Returns the crawl, and the time that the peer took to index it."""
    crawl, spent = crawls.begin(connection, "site", [], 0, None, False), 0.0
    peer.execute("CREATE VIRTUAL TABLE pages USING fts5(text)")
    for start in range(0, pages, BATCH):
        batch = {
            f"http://a.test/{n}": text for n, text in enumerate(texts(start, BATCH, 300), start)
        }
        spent += cpu(peer.executemany, "INSERT INTO pages VALUES (?)", zip(batch.values()))
        made = [Document.from_text(text, url=url) for url, text in batch.items()]
        rows = [store.Record(one.url, one.site, b"", document=one) for one in made]
        store.insert_records(connection, crawl.id, 0, rows)
        kept = [Entry(r.url, r.site, state=State.KEPT, document=r.id, cluster=r.id) for r in rows]
        urls.save(connection, crawl.id, kept)
        connection.commit()
    return crawl, spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    pages = parser.parse_args().pages
    with tempfile.TemporaryDirectory() as folder, opened(f"{folder}/a.db", True) as connection:
        peer, file = sqlite3.connect(f"{folder}/peer.db"), Path(folder, "a.db")
        crawl, theirs = fill(connection, peer, pages)
        size = file.stat().st_size
        ours = cpu(SearchIndex(connection, crawl).update)
        grown = (file.stat().st_size - size) / pages
        print(f"indexing: {ours:.0f} s and {grown:,.0f} bytes a page; FTS5 {theirs:.0f} s")

        def ask(query: str) -> None:
            index = SearchIndex(connection, crawl)
            index.update()
            search([index], phrases_of(query), 10)

        def ask_peer(query: str) -> None:
            peer.execute(FTS, [query.replace(" ", " OR ")]).fetchall()

        queries = [*texts(1, 40, 3), "w0 w1 w2 w3 w4"]
        turns = {"FTS5": ask_peer, "first": ask, "second": ask, "remembered": ask}
        for name, work in turns.items():
            times = [1000 * cpu(work, query) for query in queries]
            print(f"{name}: median {median(times):.0f} ms, worst {max(times):.0f} ms")


if __name__ == "__main__":
    main()
