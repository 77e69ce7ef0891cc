"""Pages per CPU second of whole crawls, against stock Scrapy and against Crawlee."""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.rig.crawlers import CRAWLEE, OURS, STOCK, crawl
from benchmarks.rig.pages import manual, small_pages
from tests.web import Site

PEERS = STOCK, CRAWLEE


def cost(crawler, url):
    """Milliseconds and stored bytes for each page."""
    with tempfile.TemporaryDirectory() as folder:
        run = crawl(crawler, folder, url=url)
        stored = sum(path.stat().st_size for path in Path(folder).glob("dustcrawl.db*"))
    return run.usage.cpu / run.pages * 1000, stored / run.pages


def compare(name, pages, start, rounds):
    site = Site(pages)
    costs = [[cost(one, site.origin + start) for one in (OURS, *PEERS)] for _ in range(rounds)]
    site.shutdown()
    ours, *others = (median(ms for ms, _ in column) for column in zip(*costs, strict=True))
    print(f"{name}: {ours:.1f} ms and {costs[0][0][1]:,.0f} stored bytes a page")
    for peer, theirs in zip(PEERS, others, strict=True):
        print(f"  {theirs / ours:.2f} times the pages per CPU second of {peer} ({theirs:.1f} ms)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000, help="of the small site")
    parser.add_argument("--rounds", type=int, default=3, help="on the manual")
    args = parser.parse_args()
    compare(f"{args.pages:,} small pages", small_pages(args.pages), "/p/0", rounds=1)
    compare("Python's manual", manual(), "/index.html", args.rounds)
