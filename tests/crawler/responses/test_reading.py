import pytest
from scrapy.http import Headers, HtmlResponse
from scrapy.responsetypes import responsetypes

from crawler.responses.page import Reading, read_page
from crawler.responses.responses import received
from crawler.responses.sitemaps import is_html


def test_a_refresh_leads_on_from_the_header_and_without_a_semicolon():
    url, body = "http://a.example/", b'<meta http-equiv="refresh" content="0 url=/b"><p>Moved'
    headers = {"Content-Type": "text/html, text/html", "Refresh": "0; url=/a"}
    assert read_page(received(HtmlResponse(url, body=body, headers=headers)), url).links.hrefs == (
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
        received(response(url, body=f"{head}<p>Hi".encode(), headers=headers)),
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
