"""Peak memory of a crawl with 1,000,000 waiting URLs over 10,000 hosts.

They are given as seeds, or found as links. A proxy on loopback stands in for all the hosts.
"""

import re
import tempfile
from pathlib import Path

from benchmarks.rig.crawlers import OURS, crawl
from tests.web import Site, article

URLS, HOSTS, LINKS = 1_000_000, 10_000, 1000
PAGES = 3000
"""Fetched while the others wait."""


def url_of(n):
    return f"http://host{n % HOSTS}.example/articles/{n}/a-title-of-usual-length"


def web(url):
    if listing := re.fullmatch(r"http://index.example/(\d+)", url):
        first = int(listing[1]) * LINKS
        return article(url, map(url_of, range(first, first + LINKS)))
    return None if url.endswith(".txt") else article(url)


def megabytes(seeds, **options):
    proxy = Site(web)
    options |= {"HTTPPROXY_ENABLED": True, "DUSTCRAWL_ALLOW_PRIVATE": True, "hosts": "*"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "seeds.txt").write_text("\n".join(seeds))
        env = {"http_proxy": proxy.origin, "no_proxy": ""}
        return crawl(OURS, folder, env, seeds="seeds.txt", **options).usage.megabytes


if __name__ == "__main__":
    print(f"As seeds: {megabytes(map(url_of, range(URLS)), CLOSESPIDER_PAGECOUNT=PAGES):.0f} MB")
    listings = [f"http://index.example/{n}" for n in range(URLS // LINKS)]
    # Seeds go before deeper URLs, so all the listings are read within the budget.
    options = {"DEPTH_PRIORITY": 1, "CLOSESPIDER_PAGECOUNT": len(listings) + PAGES}
    print(f"As links: {megabytes(listings, **options):.0f} MB")
