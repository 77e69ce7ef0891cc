"""What whole crawls of one site cost as the site grows: CPU for each fetch, memory for each URL.

Each page of the site is also linked with a parameter that changes nothing, so half of the URLs are
aliases that a learned rule skips.
"""

import argparse
import re
import tempfile
from collections import deque

from benchmarks.rig.crawlers import OURS, crawl
from tests.web import Site, article


def site_of(urls):
    pages = urls // 2

    def app(target):
        if not (found := re.fullmatch(r"/articles/(\d+)/a-title-of-usual-length(\?.*)?", target)):
            return None
        app.fetches, n = app.fetches + 1, int(found[1])
        below = range(5 * n + 1, min(5 * n + 6, pages))
        links = [*map(path_of, (*range(10), *below)), *(f"{path_of(m)}?from={n}" for m in below)]
        return article(f"Article {n}", links)

    app.fetches = 0
    site = Site(app)
    site.log = deque(maxlen=0)
    return site


def path_of(n):
    return f"/articles/{n}/a-title-of-usual-length"


def cost(urls):
    """Milliseconds of CPU for each fetch, and the peak of memory in megabytes."""
    site = site_of(urls)
    with tempfile.TemporaryDirectory() as folder:
        run = crawl(OURS, folder, url=site.origin + path_of(0))
    site.shutdown()
    cpu = run.usage.cpu / site.app.fetches * 1000
    print(
        f"{urls:,} URLs: {run.pages:,} pages from {site.app.fetches:,} fetches, "
        f"{cpu:.2f} ms of CPU for each; {run.usage.megabytes:,.0f} MB"
    )
    return cpu, run.usage.megabytes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, nargs="+", default=[10_000, 100_000], metavar="N")
    fewest, *others = parser.parse_args().urls
    least_cpu, least_memory = cost(fewest)
    for urls in others:
        cpu, memory = cost(urls)
        print(
            f"  {cpu / least_cpu:.2f} times the CPU for each fetch at {fewest:,} URLs; "
            f"{(memory - least_memory) * 2**20 / (urls - fewest):,.0f} bytes for each further URL"
        )
