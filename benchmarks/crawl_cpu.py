"""Pages per CPU second of whole crawls, against stock Scrapy."""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.rig.crawlers import OURS, STOCK, crawl
from benchmarks.rig.pages import manual, small_pages
from tests.web import Site


def cost(crawler, url):
    """Milliseconds and stored bytes for each page."""
    with tempfile.TemporaryDirectory() as folder:
        run = crawl(crawler, folder, url=url)
        stored = sum(path.stat().st_size for path in Path(folder).glob("dustcrawl.db*"))
    return run.usage.cpu / run.pages * 1000, stored / run.pages


def compare(name, pages, start, rounds):
    site = Site(pages)
    costs = [[cost(one, site.origin + start) for one in (STOCK, OURS)] for _ in range(rounds)]
    site.shutdown()
    stock, ours = (median(ms for ms, _ in column) for column in zip(*costs, strict=True))
    print(
        f"{name}: {stock / ours:.2f} times stock Scrapy's pages per CPU second "
        f"({ours:.1f} ms a page against {stock:.1f}); {costs[0][1][1]:,.0f} bytes stored for each"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=20_000, help="of the small site")
    count = parser.parse_args().pages
    compare(f"{count:,} small pages", small_pages(count), "/p/0", rounds=1)
    compare("Python's manual", manual(), "/index.html", rounds=3)
