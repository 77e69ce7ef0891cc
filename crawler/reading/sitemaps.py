"""Sitemaps: XML or one URL a line, gzipped or not."""

from __future__ import annotations

import re
import zlib
from itertools import islice

from lxml.etree import XMLSyntaxError
from scrapy.http import Response
from scrapy.utils.gz import gunzip, gzip_magic_number
from scrapy.utils.sitemap import Sitemap

from crawler.engine.entry import State
from crawler.engine.events import NoPage

MAX_BYTES = 64 * 2**20
"""Unpacked. The protocol allows 50 MiB."""
MAX_URLS = 500_000
"""The protocol allows 50,000."""


def is_html(response: Response) -> bool:
    """Whether what was named as a sitemap is a page. The body tells: many are served as HTML."""
    return bool(re.search(rb"(?i)<(!doctype html|html|body)[\s>]", response.body[:4096]))


def read_sitemap(response: Response, url: str) -> NoPage:
    def refused(reason: str) -> NoPage:
        return NoPage(url, response.status, state=State.REFUSED, reason=reason)

    try:
        body = response.body
        body = gunzip(body, max_size=MAX_BYTES) if gzip_magic_number(response) else body
        body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
        sitemap = Sitemap(body) if body.startswith(b"<") else None
        listed = (e["loc"] for e in sitemap) if sitemap else body.decode(errors="replace").split()
        urls = [text for text in islice(listed, MAX_URLS + 1) if sitemap or "://" in text]
    except (ValueError, OSError, EOFError, StopIteration, XMLSyntaxError, zlib.error):
        return refused(f"a broken sitemap, or one of more than {MAX_BYTES // 2**20} MiB")
    if len(urls) > MAX_URLS:
        return refused(f"a sitemap of more than {MAX_URLS:,} URLs")
    is_index = sitemap is not None and sitemap.type == "sitemapindex"
    pages, sitemaps = ([], urls) if is_index else (urls, [])
    reason = f"a sitemap of {len(urls):,} URLs"
    return NoPage(
        url, response.status, state=State.READ, reason=reason, pages=pages, sitemaps=sitemaps
    )
