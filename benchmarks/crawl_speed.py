"""CPU time and memory of whole crawls, beside stock Scrapy.

python benchmarks/crawl_speed.py [manual] [small] [frontier] [large] [postgresql]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from crawlers import HERE, crawl
from scrapy.http import HtmlResponse
from sqlalchemy import NullPool, create_engine

from crawler.fetching.reading import read_page
from crawler.frontier.links import targets
from fingerprints import Filter

sys.path.append(str(HERE.parent / "tests"))
from services import postgresql_server
from web import Reply, Site, html, prose

URL = "http://a.example/"
MANUAL = Path("/usr/share/doc/python3.11/html")


def compare(name, site, url):
    runs = {}
    for crawler in ("stock Scrapy", "dustcrawl"):
        with tempfile.TemporaryDirectory() as folder:
            runs[crawler] = run = crawl(crawler, folder, url=url)
            stored = sum(path.stat().st_size for path in Path(folder).glob("dustcrawl.db*"))
    stock, ours = (run.cpu / run.pages * 1000 for run in runs.values())
    print(
        f"{name}: {stock / ours:.2f} times stock Scrapy's pages per CPU second ({ours:.2f} ms a "
        f"page against {stock:.2f}); {run.pages:,} pages, {stored / run.pages:,.0f} bytes each",
        flush=True,
    )
    site.shutdown()


def manual(args):
    """Large real pages with next to no duplicates: Debian's python3.11-doc."""
    pages = {f"/{p.relative_to(MANUAL)}": Reply(p.read_bytes()) for p in MANUAL.rglob("*.html")}
    if not pages:
        raise SystemExit(f"{MANUAL} is missing; install python3.11-doc")
    site = Site(pages)
    compare("The Python manual", site, f"{site.origin}/index.html")


def small_page(n, count):
    """About 3 KB, with a menu of ten links, and links to five children."""
    links = [f"/p/{m}" for m in (*range(10), *range(5 * n + 1, min(5 * n + 6, count)))]
    return html(f"Page {n}", "".join(f"<p>{prose((n, k), 7)}</p>" for k in range(5)), links)


def small(args):
    site = Site({f"/p/{n}": small_page(n, args.pages) for n in range(args.pages)})
    compare("Small pages", site, f"{site.origin}/p/0")


def frontier(args):
    """A proxy on loopback stands in for all the hosts."""
    proxy = Site(lambda url: None if url.endswith(".txt") else html(url, f"<p>{prose(url)}</p>"))
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "seeds.txt").open("w") as seeds:
            for n in range(1_000_000):
                print(
                    f"http://host{n % 10_000}.example/articles/{n}/a-title-of-usual-length",
                    file=seeds,
                )
        options = {"HTTPPROXY_ENABLED": True, "DUSTCRAWL_ALLOW_PRIVATE": True}
        env = {"http_proxy": proxy.origin, "no_proxy": ""}
        run = crawl(
            "dustcrawl", folder, env, seeds="seeds.txt", CLOSESPIDER_PAGECOUNT=3000, **options
        )
    print(f"1,000,000 waiting URLs over 10,000 hosts: at most {run.megabytes:.0f} MB", flush=True)


def large(args):
    """Reading and indexing one page, at two sizes."""
    parts = {
        "prose": lambda n: f"<p>{prose(n)}</p>",
        "links": lambda n: f'<li><a href="/p/{n}">{prose(n, 1)}</a></li>',
        "table": lambda n: f"<table><tr><td>{n}</td><td>{prose(n, 1)}</td></tr></table>",
    }
    for name, part in parts.items():
        seconds = []
        for count in (100, 1000, 10_000):
            body = html(name, "".join(map(part, range(count))))
            started = time.process_time()
            visit = read_page(HtmlResponse(URL, body=body, encoding="utf-8"), URL)
            targets(visit.links, URL)
            list(Filter().judge([visit.document]))
            seconds.append(time.process_time() - started)
        print(f"A page of {name}, ten times as large: {seconds[2] / seconds[1]:.1f} times the CPU")


def postgresql(args):
    """What a page costs a shared store. It starts a server of its own."""
    count = args.pages // 4
    site = Site({f"/p/{n}": small_page(n, count) for n in range(count)})
    with postgresql_server() as server, tempfile.TemporaryDirectory() as folder:
        options = {"DUSTCRAWL_DB": f"{server}/postgres", "EXTENSIONS": '{"statements.Count": -1}'}
        run = crawl("dustcrawl", folder, url=f"{site.origin}/p/0", **options)
        statements = int(Path(folder, "statements").read_text())
        with create_engine(options["DUSTCRAWL_DB"], poolclass=NullPool).connect() as connection:
            query = "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables"
            sizes = {name: size // count for name, size in connection.exec_driver_sql(query)}
    print(
        f"PostgreSQL, for each of {run.pages:,} small pages: {statements / count:.1f} statements,"
    )
    print(f"{run.cpu / count * 1000:.1f} ms of the worker's CPU, bytes {sizes}")


def main():
    parts = {part.__name__: part for part in (manual, small, frontier, large, postgresql)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--pages", type=int, default=20_000, help="of the small site")
    args = parser.parse_args()
    for name in args.parts:
        parts[name](args)


if __name__ == "__main__":
    main()
