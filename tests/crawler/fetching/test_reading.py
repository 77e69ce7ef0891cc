from scrapy.http import HtmlResponse

from crawler.fetching.reading import read_page
from crawler.fetching.sitemaps import is_html


def test_a_refresh_leads_on_from_the_header_and_without_a_semicolon():
    url, body = "http://a.example/", b'<meta http-equiv="refresh" content="0 url=/b"><p>Moved'
    headers = {"Content-Type": "text/html, text/html", "Refresh": "0; url=/a"}
    assert read_page(HtmlResponse(url, body=body, headers=headers), url).links.hrefs == ("/a", "/b")


def test_the_body_tells_a_page_from_a_sitemap():
    bodies = (b"<!DOCTYPE html><p>Contents", b"<urlset><url><loc>/a.html</loc></url></urlset>")
    assert [is_html(HtmlResponse("http://a.example/", body=b)) for b in bodies] == [True, False]


HELD_UP = """
from pathlib import Path

from crawler.spiders import site
from services import wait_until

read_page = site.read_page


def held_up(response, url, *args, **options):
    if url.endswith("/large"):
        Path("reading").touch()
        wait_until(Path("others fetched").exists)
    return read_page(response, url, *args, **options)


class Extension:
    def __init__(self):
        site.read_page = held_up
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
