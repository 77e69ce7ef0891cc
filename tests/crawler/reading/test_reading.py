import pytest
from scrapy.http import Headers, HtmlResponse
from scrapy.responsetypes import responsetypes

from crawler.reading.page import Reading, read_page
from crawler.reading.sitemaps import is_html
from product import titles
from services import wait_until
from web import article


def test_a_refresh_leads_on_from_the_header_and_without_a_semicolon():
    url, body = "http://a.example/", b'<meta http-equiv="refresh" content="0 url=/b"><p>Moved'
    headers = {"Content-Type": "text/html, text/html", "Refresh": "0; url=/a"}
    assert read_page(HtmlResponse(url, body=body, headers=headers), url).links.hrefs == (
        f"{url}a",
        "/b",
    )


def test_the_body_tells_a_page_from_a_sitemap():
    bodies = (b"<!DOCTYPE html><p>Contents", b"<urlset><url><loc>/a.html</loc></url></urlset>")
    assert [is_html(HtmlResponse("http://a.example/", body=b)) for b in bodies] == [True, False]


def visit_of(head="", **headers):
    url, headers = "http://a.example/p/", {"Content-Type": "text/html"} | headers
    response = responsetypes.from_headers(Headers(headers))
    return read_page(
        response(url, body=f"{head}<p>Hi".encode(), headers=headers),
        url,
        how=Reading(documents=True),
    )


def test_translations_and_the_next_page_are_followed():
    visit = visit_of(
        '<link rel=alternate hreflang=de href=/de><link rel="Next nofollow" href=/2>'
        "<link rel=alternate type=application/rss+xml href=/feed><link rel=stylesheet href=/css>"
        "<base href=/other/><link rel=canonical href=first>"
    )
    assert visit.links.hrefs == ("/de", "/2") and visit.canonical == "http://a.example/other/first"


@pytest.mark.parametrize("media_type", ["text/html", "text/plain"])
@pytest.mark.parametrize(
    ("header", "paths"),
    [
        ('</3,4>; title="a, <b>"; rel="next", </font>; rel=preload', ["/3,4"]),
        ('</2;v=1>; title="a=b"; REL=next', ["/2;v=1"]),
        (["</fr>; hreflang=fr; rel=alternate", "<0>;rel=prev"], ["/fr", "/p/0"]),
        ("</café>; rel=next", ["/caf%C3%A9"]),
        ('<<"; rel=next', []),
    ],
)
def test_link_headers_are_followed(header, paths, media_type):
    visit = visit_of("<base href=/other/>", **{"Link": header, "Content-Type": media_type})
    assert visit.links.hrefs == tuple(f"http://a.example{path}" for path in paths)


HELD_UP = """
import time
from pathlib import Path

from crawler.middlewares import page

read_page = page.read_page


def held_up(response, url, *args, **options):
    if url.endswith("/large"):
        Path("reading").touch()
        while not Path("others fetched").exists():
            time.sleep(0.02)
    return read_page(response, url, *args, **options)


class Extension:
    def __init__(self):
        page.read_page = held_up
"""


def test_other_pages_are_fetched_while_a_large_one_is_read(product, serve):
    def chain(target):
        if target == "/":
            wait_until((product.folder / "reading").exists)
        if target == "/xxx":
            (product.folder / "others fetched").touch()
        return article(target, [f"{target}x"]) if len(target) < 5 else None

    large = serve({"/large": article("large") + f"<!--{' ' * 6_000_000}-->"}, "127.0.0.2")
    product.write("held_up.py", HELD_UP)
    seeds = f"{large.url}large {serve(chain).url}"
    pages = product.crawl(seeds, EXTENSIONS='{"held_up.Extension": 0}')
    assert titles(pages) == ["/", "/x", "/xx", "/xxx", "large"]
