"""Sitemaps in all the protocol's formats: XML, RSS, Atom or one URL a line, gzipped or not."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from html.entities import html5
from io import BytesIO
from itertools import islice

from lxml import etree

from crawler.engine.causes import Cause
from crawler.engine.events import NoPage
from crawler.engine.url import State
from crawler.responses.received import Received

MAX_BYTES = 64 * 2**20
"""Unpacked. The protocol allows 50 MiB."""
MAX_URLS = 500_000
"""The protocol allows 50,000."""

_GZIP = b"\x1f\x8b\x08"
_ROOT = re.compile(
    rb"(?s)(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>|\s)*+<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF)[\s>/]"
)
_LINES = re.compile(rb"(?:https?://\S+\s*)+")
_AMPERSAND = re.compile(rb"(?s)<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(#?\w{1,32});)?")
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))


def is_sitemap(response: Received) -> bool:
    """Whether a URL that was not named as one gives a sitemap."""
    start = _start(response.body[:8192])
    return response.body.startswith(_GZIP) or bool(
        _ROOT.match(start) or _LINES.fullmatch(start.rpartition(b"\n")[0] or start)
    )


def is_html(response: Received) -> bool:
    """Whether what was named as a sitemap is a page. The body tells: many are served as HTML."""
    has_tag = re.search(rb"(?i)<(!doctype html|html|body)[\s>]", response.body[:4096])
    return bool(has_tag) and not is_sitemap(response)


def read_sitemap(response: Received, url: str) -> NoPage:
    def refused(reason: str) -> NoPage:
        return NoPage.refused(url, response.status, reason)

    try:
        body = _start(_unpacked(response.body))
        listed = list(
            islice(_in_xml(body) if body.startswith(b"<") else _in_lines(body), MAX_URLS + 1)
        )
    except (ValueError, OSError, EOFError, etree.XMLSyntaxError, zlib.error):
        return refused(f"a broken sitemap, or one of more than {MAX_BYTES // 2**20} MiB")
    if len(listed) > MAX_URLS:
        return refused(f"a sitemap of more than {MAX_URLS:,} URLs")
    pages = [href for kind, href, _ in listed if kind != "sitemap"]
    sitemaps = [href for kind, href, _ in listed if kind == "sitemap"]
    lastmods = {href: when for _, href, lastmod in listed if (when := _latest(lastmod))}
    answer = NoPage(
        url, response.status, decision=State.READ.because(Cause.SITEMAP, count=len(listed))
    )
    return replace(answer, pages=pages, sitemaps=sitemaps, lastmods=lastmods)


def _unpacked(body: bytes) -> bytes:
    if not body.startswith(_GZIP):
        return body
    from scrapy.utils.gz import gunzip  # A process that only reads pages is spared Scrapy.

    return gunzip(body, max_size=MAX_BYTES)


def _start(body: bytes) -> bytes:
    return body.removeprefix(b"\xef\xbb\xbf").lstrip()


def _in_lines(body: bytes) -> Iterator[tuple[str, str, str]]:
    return (("url", text, "") for text in body.decode(errors="replace").split() if "://" in text)


def _in_xml(body: bytes) -> Iterator[tuple[str, str, str]]:
    """Yield the kind, URL and time of each entry, and of each of its translations."""
    mended = _AMPERSAND.sub(_well_formed, body).translate(None, _CONTROLS)
    tags = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
    for _, entry in etree.iterparse(
        BytesIO(mended), tag=tags, recover=True, resolve_entities=False
    ):
        kind, links = entry.tag.rpartition("}")[2], entry.findall("{*}link")
        own = entry.findtext("{*}loc") or next(filter(None, (link.text for link in links)), "")
        when = entry.findtext("{*}lastmod") or entry.findtext("{*}updated") or ""
        if own.strip():
            yield kind, own.strip(), when.strip()
        for link in links:
            if link.get("href") and link.get("rel", "alternate") == "alternate":
                yield "url", link.get("href").strip(), "" if own else when.strip()
        if own or links:
            entry.clear()
            while entry.getprevious() is not None:
                del entry.getparent()[0]


def _well_formed(match: re.Match[bytes]) -> bytes:
    """Return a bare ampersand or an HTML entity as XML, or the parser would drop later entities."""
    name = (match[1] or b"").decode()
    if not match[0].startswith(b"&") or re.fullmatch(r"#\d+|#x[0-9a-fA-F]+", name):
        return match[0]
    if letters := html5.get(f"{name};"):
        return "".join(f"&#{ord(letter)};" for letter in letters).encode()
    return b"&amp;" + match[0][1:]


def _latest(lastmod: str) -> float | None:
    """Return the latest timestamp that a `lastmod` can mean, in any time zone if it names none."""
    try:
        moment = datetime.fromisoformat(lastmod)
        slack = 0 if moment.tzinfo else 12 * 3600 if lastmod[10:] else 36 * 3600
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + slack + 60
    except (ValueError, OverflowError):
        return None
