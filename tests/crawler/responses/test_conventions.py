"""robots.txt, sitemaps, media types and headers, by their specifications."""

import gzip
import random
from html import escape

import pytest
from scrapy.exceptions import DownloadFailedError, IgnoreRequest
from scrapy.http import Response

from crawler.engine.events import Page
from crawler.engine.url import Entry
from crawler.responses.answers import other_answer
from crawler.responses.failures import in_words
from crawler.responses.headers import retry_after
from crawler.responses.page import Reading, read_page
from crawler.responses.responses import received
from crawler.responses.robots import MAX_BYTES, RobotsFile
from crawler.responses.sitemaps import is_sitemap, read_sitemap
from dust.url import resolve

URL = "http://a.test/"


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        (b"User-agent: DUSTCRAWL/9 (x)\nDisallow: /", "a", False),
        (b"User-agent: dust\nUser-agent: scrapy\nUser-agent: crawler\nDisallow: /", "a", True),
        (b"User-agent: dustcrawl-news\nAllow: /\nUser-agent: *\nDisallow: /", "a", False),
        (b"User-agent: us\nDisallow: /", "a", True),
        (b"\xef\xbb\xbfuser-agent:*\rDisallow: /a\rUser-agent: b\rAllow: /a", "a", False),
        (b"User-agent: dustcrawl\nDisallow:\nUser-agent: *\nDisallow: /", "a", True),
        (b"User-agent: *\nDisallow: /caf\xe9", "caf%E9", False),
        (b"User-agent: *\nDisallow: /caf%e9", "caf%E9", False),
        (b"User-agent: *\nDisallow: /caf%E9", "caf%E8", True),
        ("User-agent: *\nDisallow: /Å".encode(), "%C3%85", False),
        (
            b"User-agent: *\nDisallow: /\n".ljust(MAX_BYTES - 9, b"#") + b"\nAllow: /public",
            "a",
            False,
        ),
    ],
)
def test_robots(text, path, allowed):
    assert RobotsFile(text, "dustcrawl").allows(URL + path) is allowed


@pytest.mark.parametrize(
    "body",
    [
        "{0}\r\n\r\n{1}\r\n",
        "\ufeff <?xml version='1.0'?><!-- a --><urlset><url><loc> {0} </loc></url>"
        "<url><loc>{1}</loc>",
        "<s:urlset xmlns:s='s'><s:url><s:loc>{0}</s:loc>"
        "<x:link xmlns:x='x' href='{1}'/></s:url></s:urlset>",
        "<rss><channel><link>no</link><image><url>no</url></image><item><link>{0}</link>"
        "<description><![CDATA[<html>&]]></description></item>"
        "<item><link>{1}</link></item></channel></rss>",
        "<feed xmlns='a'><entry><link href='{0}'/><link rel='edit' href='no'/></entry>"
        "<entry><link rel='alternate' href='{1}'/></entry></feed>",
    ],
    ids=["text", "xml", "translation", "rss", "atom"],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_each_format_of_a_sitemap(body, pack):
    urls = [f"{URL}?a=1&copy=2", f"{URL}b"]
    response = Response(URL, body=pack(body.format(*urls).encode()))
    assert is_sitemap(response) and read_sitemap(response, URL).pages == urls


def test_a_loose_entity_costs_no_other_entry():
    pick = random.Random(1)
    for _ in range(200):
        urls = [URL + "".join(pick.choices(["a", "&", "=", "é", ";", "1"], k=6)) for _ in range(4)]
        written = [pick.choice([u, escape(u), escape(u).replace("é", "&eacute;")]) for u in urls]
        body = f"<urlset>{''.join(f'<url><loc>{u}</loc></url>' for u in written)}</urlset>"
        assert read_sitemap(Response(URL, body=body.encode()), URL).pages == urls


@pytest.mark.parametrize(
    ("types", "body", "text"),
    [
        ([], b"<!-- a --><!DOCTYPE html><p>Tea", "Tea"),
        ([], b"Tea", "Tea"),
        (["application/octet-stream"], b"\n<html><p>Tea", "Tea"),
        (["application/pdf"], b"<html><p>Tea", "Tea"),
        (["text/html, text/html; charset=koi8-r"], "<p>чай".encode("koi8-r"), "чай"),
        (["text/html; charset=koi8-r", "text/html"], "<p>чай".encode("koi8-r"), "чай"),
        (["text/plain", "text/html", "*/*"], b"<p>Tea", "Tea"),
        (["image/png"], b"<html><p>Tea", None),
        ([], b"\x89PNG\r\n\x1a\n\0", None),
        (["application/octet-stream"], b"Tea", None),
    ],
)
def test_the_first_bytes_tell_where_the_type_does_not(types, body, text):
    page = read_page(
        received(Response(URL, headers={"Content-Type": types}, body=body)), URL, how=Reading(True)
    )
    assert (page.document.text if isinstance(page, Page) else None) == text


@pytest.mark.parametrize(
    ("part", "is_page"), [("0-5/6", True), ("0-5/90", False), ("0-5/*", False)]
)
def test_a_part_is_no_page(part, is_page):
    response = Response(URL, 206, {"Content-Range": f"bytes {part}"}, b"<p>Tea")
    assert (other_answer(received(response), Entry(URL, "a.test"), True) is None) is is_page


@pytest.mark.parametrize(
    "value",
    [
        "90",
        "Sun Nov  6 08:51:07 1994",
        "Sun, 06 Nov 1994 08:51:07 -0000",
        "Sunday, 06-Nov-94 08:51:07 GMT",
    ],
)
def test_retry_after(value):
    headers = {"Retry-After": value, "Date": "Sun, 06 Nov 1994 10:49:37 +0200"}
    assert retry_after(Response(URL, headers=headers)) == 90


def test_the_words_of_a_url_are_not_the_cause_of_a_failure():
    for error in (DownloadFailedError, IgnoreRequest):
        said = f"lost {URL}certificate/DOWNLOAD_MAXSIZE"
        assert in_words(error(said)) == said


def test_no_host_is_longer_than_dns_allows():
    assert resolve(f"http://{'a.' * 1800}test/") is None and resolve(f"{URL}{'a' * 300}")
