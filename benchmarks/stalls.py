"""Whether hard work on one site holds up another: the pauses between requests to a plain site."""

import random
import re
import tempfile
from itertools import pairwise

from benchmarks.rig.crawlers import OURS, STOCK, crawl
from benchmarks.rig.pages import large_page, small_pages
from tests.web import Site, article

PAGES = 4000


def large_documents():
    """Four pages of 10 MB."""
    pages = {f"/{n}": large_page("prose", 25_000, n) for n in range(4)}
    return {"/": article("Reports", pages), **pages}


def puzzle(target):
    """Aliases that keep the learner at work: most obey rules, but with exceptions at random."""
    if target == "/":
        return article("Shelves", [f"/s{n}" for n in range(50)])
    if shelf := re.fullmatch(r"/s(\d+)", target):
        views = ("", "?view=list", f"?ref={shelf[1]}", "/print", "?view=grid&ref=top")
        return article(target, [f"{target}/{n}{view}" for n in range(16) for view in views])
    if item := re.match(r"/s\d+/\d+", target):
        return article(target if random.Random(target).random() < 0.2 else item[0])
    return None


def longest_pause(crawler, plain_pages, other_pages):
    plain, other = Site(plain_pages), Site(other_pages, "127.0.0.2")
    with tempfile.TemporaryDirectory() as folder:
        crawl(crawler, folder, url=f"{plain.origin}/p/0 {other.url}")
    for site in (plain, other):
        site.shutdown()
    return max(later.at - earlier.at for earlier, later in pairwise(plain.log))


if __name__ == "__main__":
    plain_pages = small_pages(PAGES)
    neighbours = {"nothing": {}, "large documents": large_documents(), "the learner": puzzle}
    for name, other_pages in neighbours.items():
        stock, ours = (longest_pause(one, plain_pages, other_pages) for one in (STOCK, OURS))
        print(f"Beside {name}: at most {ours:.2f} s, against stock Scrapy's {stock:.2f} s")
