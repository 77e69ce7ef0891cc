"""Peak memory of a crawl with 1,000,000 waiting URLs over 10,000 hosts.

They are given as seeds, or found as links. A proxy on loopback stands in for all the hosts.
"""

import re
import tempfile
from pathlib import Path

from benchmarks.rig.crawlers import OURS, crawl
from crawler.engine.url import PENDING
from crawler.store import crawls
from crawler.store.database import opened
from tests.web import Site, article

URLS, HOSTS, LINKS = 1_000_000, 10_000, 1000
PAGES = 3000
"""Fetched while the others wait."""


def url_of(n):
    return f"http://host{n % HOSTS}.example/articles/{n}/a-title-of-usual-length"


def web(url):
    if listing := re.fullmatch(r"http://index(\d+).example/", url):
        first = int(listing[1]) * LINKS
        return article(url, map(url_of, range(first, first + LINKS)))
    return None if url.endswith(".txt") else article(url)


def measure(name, seeds, **options):
    proxy = Site(web)
    options |= {"HTTPPROXY_ENABLED": True, "DUSTCRAWL_ALLOW_PRIVATE": True, "hosts": "*"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "seeds.txt").write_text("\n".join(seeds))
        env = {"http_proxy": proxy.origin, "no_proxy": ""}
        run = crawl(OURS, folder, env, seeds="seeds.txt", **options)
        with opened(f"{folder}/dustcrawl.db") as connection:
            waiting = sum(crawls.tally(connection, 1)[state] for state in PENDING)
    print(f"As {name}: {run.usage.megabytes:.0f} MB, with {waiting:,} URLs still waiting")


if __name__ == "__main__":
    measure("seeds", map(url_of, range(URLS)), CLOSESPIDER_PAGECOUNT=PAGES)
    # Sites are taken up in the order in which they were met, so all the listings are read first.
    listings = [f"http://index{n}.example/" for n in range(URLS // LINKS)]
    measure("links", listings, CLOSESPIDER_PAGECOUNT=2 * len(listings) + PAGES)
