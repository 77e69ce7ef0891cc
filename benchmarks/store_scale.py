"""Look-up and insert in a large store, against one of 10,000 pages.

The filter itself judges and stores the first 100,000 pages. Half of all pages are on one site. On
each site three in ten are products with one description, which crowd the same buckets, and one in
ten is a copy of an earlier page. Beyond those, the store is padded with copies of those rows
under random hashes, as unlike pages have.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path
from statistics import mean

from more_itertools import chunked

from crawler.store.database import connect
from fingerprints import Document
from fingerprints.blocks import Block, Kind, Zone
from fingerprints.storing.index import Index
from tests.web import prose

SMALL, JUDGED, MEASURED = 10_000, 100_000, 4800
BATCH = 16
"""Pages in a transaction, as in a quick crawl."""
SENTENCES = [prose(n, 1) for n in range(100_000)]


def page(n, url=None):
    """About 2.5 KB of text."""
    pick = random.Random(n)
    if n % 10 == 9:
        return page(pick.randrange(n // 10 + 1) * 10 + pick.randrange(9), f"/copy/{n}")
    site = "large.test" if n // 10 % 2 else f"site{n // SMALL}.test"
    text = random.Random(site if n % 10 < 3 else n).choices(SENTENCES, k=30)
    blocks = [
        Block("Home Shop About", Kind.LINE, Zone.FRAME, 1, linked=True),
        Block(f"Item {n}", Kind.TITLE, place=2),
        *(Block(" ".join(sentences), place=3) for sentences in chunked(text, 5)),
        Block(f"{pick.randrange(1000)} EUR", place=4),
    ]
    return Document(f"http://{site}{url or f'/item/{n}'}", site, f"Item {n}", tuple(blocks))


def add(connection, numbers, batch):
    """Yields the wall time of each transaction."""
    index = Index(connection)
    for documents in chunked(map(page, numbers), batch):
        started = time.perf_counter()
        index.add(documents)
        index.rejudge()
        connection.commit()
        yield time.perf_counter() - started


def pad(connection, times):
    rounds = f"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT {times})"
    for statement in (
        "INSERT INTO contents SELECT randomblob(16), body FROM r, contents",
        f"""INSERT INTO documents SELECT id + n * {JUDGED}, corpus, url, site, title, decision,
        original_id + n * {JUDGED}, reason, similarity, content, method, sketch, basis
        FROM r, documents""",
        f"""INSERT INTO document_keys SELECT corpus, random(), document_id + n * {JUDGED}
        FROM r, document_keys ORDER BY 2""",
    ):
        connection.exec_driver_sql(f"{rounds} {statement}")
        connection.commit()


def filled(path, pages):
    connection = connect(str(path), create=True)
    connection.exec_driver_sql("PRAGMA journal_mode = OFF")  # only to fill it sooner
    sum(add(connection, range(min(pages, JUDGED)), batch=2000))
    if pages > JUDGED:
        pad(connection, pages // JUDGED - 1)
    connection.commit()
    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    return connection


def compare(stores):
    """`stores` gives a connection for each size. They take turns, so that noise falls on both."""
    starts = {connection: min(pages, JUDGED) for pages, connection in stores.items()}
    runs = [add(one, range(start, start + MEASURED), BATCH) for one, start in starts.items()]
    turns = list(zip(*runs, strict=True))
    small, large = (mean(times) / BATCH * 1000 for times in zip(*turns, strict=True))
    print(
        f"{large / small:.2f} times as long at {max(stores):,} pages as at {SMALL:,} "
        f"({large:.2f} ms a page against {small:.2f})"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000, help="in the large store")
    sizes = SMALL, parser.parse_args().pages
    with tempfile.TemporaryDirectory() as folder:
        compare({size: filled(Path(folder, f"{size}.db"), size) for size in sizes})
