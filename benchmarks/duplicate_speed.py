"""What the duplicate filter costs: a page, a SimHash, and an insert as the index grows.

python benchmarks/duplicate_speed.py FOLDER_OF_HTML [--pages 1000000]
"""

from __future__ import annotations

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from statistics import mean

from simhash import Simhash
from sqlalchemy import Engine, create_engine, event

from fingerprints import Document, Filter
from fingerprints.methods import METHODS
from fingerprints.reading.markup import parse_html
from fingerprints.storing.index import Index
from fingerprints.storing.schema import metadata

SMALL, BATCH = 10_000, 16
VOCABULARY = [
    f"{random.Random(n).getrandbits(24):x}".translate(dict(enumerate("ghijklmnop", 48)))
    for n in range(20_000)
]


def cpu(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def paragraph(seed: object) -> str:
    return f"<p>{' '.join(random.Random(str(seed)).choices(VOCABULARY, k=60))}</p>"


def small_page(n: int) -> str:
    """3 KB. Of ten pages, three are products with one description and one is a copy."""
    if n % 10 == 9:
        return small_page(n // 20 * 10)
    body = "".join(paragraph(("shared" if n % 10 < 3 else n, k)) for k in range(6))
    return f"<body><nav>Shop</nav><main><h1>Item {n}</h1>{body}</main>{paragraph('footer')}"


def page_costs(pages: list[str]) -> str:
    parse = cpu(lambda: all(parse_html(page) is not None for page in pages))
    documents = (Document.from_html(page, url=f"//a.test/{n}") for n, page in enumerate(pages))
    whole = cpu(lambda: list(Filter().judge(documents)))
    return f"{whole / len(pages) * 1e3:.2f} ms a page, {whole / parse:.1f} times lxml's parse alone"


def simhash_ratio(texts: list[str]) -> float:
    ours = theirs = 0.0
    for text in texts:
        document = Document.from_text(text)
        with suppress(OverflowError):  # the package fails on some texts under NumPy 2
            theirs += cpu(lambda text=text: Simhash(text))
            ours += cpu(lambda document=document: METHODS["simhash"].fingerprint(document))
    return theirs / ours


def add(engine: Engine, numbers: range) -> Iterator[float]:
    """The wall time of each batch, with its commit."""
    index = Index()
    for first in numbers[::BATCH]:
        batch = range(first, first + BATCH)
        documents = [Document.from_html(small_page(n), url=f"//a.test/{n}") for n in batch]
        start = time.perf_counter()
        with engine.begin() as connection:
            index.add(connection, documents)
        yield time.perf_counter() - start


def store(path: Path, pages: int) -> Engine:
    """SMALL real pages, then copies of their rows under other hashes, as other pages have."""
    engine = create_engine(f"sqlite:///{path}")
    pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL"
    event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
    metadata.create_all(engine)
    sum(add(engine, range(SMALL)))
    rounds = (
        f"WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r LIMIT {pages // SMALL})"
    )
    with engine.begin() as connection:
        for statement in (
            "INSERT INTO contents SELECT randomblob(16), body FROM r, contents WHERE n",
            f"""INSERT INTO documents SELECT id + n * {SMALL}, corpus, url, site, title, decision,
            original_id + n * {SMALL}, reason, similarity, content, method, sketch
            FROM r, documents WHERE n""",
            f"""INSERT INTO document_keys SELECT corpus, random(), document_id + n * {SMALL}
            FROM r, document_keys WHERE n""",
        ):
            connection.exec_driver_sql(f"{rounds} {statement}")
    return engine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of HTML pages, such as Python's manual")
    parser.add_argument("--pages", type=int, default=1_000_000, help="in the large index")
    args = parser.parse_args()
    pages = [path.read_text(errors="replace") for path in sorted(args.folder.rglob("*.html"))]
    if not pages:
        parser.error(f"no .html file in {args.folder}")
    print(f"The folder's pages: {page_costs(pages)}")
    print(f"3 KB pages: {page_costs([small_page(n * 10 + 5) for n in range(3000)])}")
    texts = [Document.from_html(page).text for page in pages[::3]]
    print(f"Text to SimHash: {simhash_ratio(texts):.0f} times as fast as simhash.Simhash")
    with tempfile.TemporaryDirectory() as folder:
        engines = [store(Path(folder, f"{size}.db"), size) for size in (SMALL, args.pages)]
        turns = list(
            zip(*(add(engine, range(SMALL, SMALL + 3200)) for engine in engines), strict=True)
        )
        small, large = (mean(times) / BATCH * 1e3 for times in zip(*turns, strict=True))
    print(
        f"Look-up and insert: {small:.2f} ms at {SMALL:,} pages, {large:.2f} ms at {args.pages:,}"
    )


if __name__ == "__main__":
    main()
