"""Wall time of whole crawls of WordPress and DokuWiki, against stock Scrapy."""

import tempfile

from benchmarks.rig.applications import running
from benchmarks.rig.crawlers import OURS, STOCK, crawl


def seconds(crawler, url):
    with tempfile.TemporaryDirectory() as folder:
        return crawl(crawler, folder, url=url).usage.wall


if __name__ == "__main__":
    for site in ("wordpress", "dokuwiki"):
        with running(site) as url:
            # Ours goes first, so that only the peer can profit from the application's caches.
            ours, stock = (seconds(crawler, url) for crawler in (OURS, STOCK))
        print(
            f"{site}: {ours / stock:.2f} of stock Scrapy's time ({ours:.0f} s against {stock:.0f})"
        )
