"""Sitemaps: XML or one URL a line, gzipped or not."""

from __future__ import annotations

import re
import zlib
from dataclasses import replace
from datetime import UTC, datetime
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
        lines = (
            ({"loc": x} for x in body.decode(errors="replace").split() if "://" in x)
            if sitemap is None
            else ()
        )
        listed = {e["loc"]: e.get("lastmod") for e in islice(sitemap or lines, MAX_URLS + 1)}
        urls = list(listed)
    except (ValueError, OSError, EOFError, StopIteration, XMLSyntaxError, zlib.error):
        return refused(f"a broken sitemap, or one of more than {MAX_BYTES // 2**20} MiB")
    if len(urls) > MAX_URLS:
        return refused(f"a sitemap of more than {MAX_URLS:,} URLs")
    is_index = sitemap is not None and sitemap.type == "sitemapindex"
    pages, sitemaps = ([], urls) if is_index else (urls, [])
    reason = f"a sitemap of {len(urls):,} URLs"
    lastmods = {page: when for page in pages if (when := _latest(listed[page] or ""))}
    answer = NoPage(url, response.status, state=State.READ, reason=reason)
    return replace(answer, pages=pages, sitemaps=sitemaps, lastmods=lastmods)


def _latest(lastmod: str) -> float | None:
    """The last moment that it can mean: a day ends, and a time may be anywhere on earth."""
    try:
        moment = datetime.fromisoformat(lastmod)
        slack = 0 if moment.tzinfo else 12 * 3600 if lastmod[10:] else 36 * 3600
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + slack + 60
    except (ValueError, OverflowError):
        return None
