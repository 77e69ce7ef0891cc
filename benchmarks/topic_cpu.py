"""CPU time for a page of a topic crawl, against a site crawl of the same encyclopedia.

python -m benchmarks.topic_cpu ARTICLES.jsonl.gz
"""

import sys
import tempfile
from statistics import median

from benchmarks.rig.crawlers import OURS, crawl
from benchmarks.rig.encyclopedia import ORIGIN, Encyclopedia
from tests.web import Site


def cost(site, pages, **arguments):
    """Milliseconds a fetch, the start included."""
    site.log.clear()
    with tempfile.TemporaryDirectory() as folder:
        options = {"url": f"{site.url}wiki/Earth", "CLOSESPIDER_PAGECOUNT": pages, **arguments}
        return crawl(OURS, folder, **options).usage.cpu / len(site.log) * 1000


if __name__ == "__main__":
    articles = Encyclopedia(sys.argv[1])
    html = {
        u.removeprefix(ORIGIN): articles.html(u).replace(ORIGIN, "") for u in articles.reachable
    }
    server = Site(html)
    for count in (240, 1000, 3000):
        costs = [(cost(server, count), cost(server, count, topic="birds")) for _ in range(3)]
        whole, topic = map(median, zip(*costs, strict=True))
        print(f"{count:,} pages: {topic / whole:.2f} times ({topic:.1f} ms against {whole:.1f})")
