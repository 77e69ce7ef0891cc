"""What a page ten times as large costs to read and index."""

from scrapy.http import HtmlResponse

from benchmarks.rig.pages import large_page
from benchmarks.rig.timing import cpu
from crawler.engine.frontier.links import targets
from crawler.responses.page import read_page
from crawler.responses.responses import received
from fingerprints import Filter

URL = "http://a.example/"


def take_in(body):
    visit = read_page(received(HtmlResponse(URL, body=body, encoding="utf-8")), URL)
    targets(visit.links, URL)
    list(Filter().judge([visit.document]))


if __name__ == "__main__":
    for kind in ("prose", "links", "table"):
        _, usual, large = (cpu(take_in, large_page(kind, parts)) for parts in (100, 1000, 10_000))
        print(f"A page of {kind}, ten times as large: {large / usual:.1f} times the CPU")
