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
