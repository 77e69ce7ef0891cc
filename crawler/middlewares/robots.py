"""robots.txt as RFC 9309 has it: one that cannot be read forbids everything, for now."""

from __future__ import annotations

import asyncio
import time
from typing import NamedTuple

from cachetools import LRUCache
from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http.request import NO_CALLBACK

from crawler.engine.events import Robots
from crawler.engine.likeness import of_document
from crawler.engine.scope import FORBIDDEN
from crawler.extension import Component
from crawler.reading.failures import Refused, in_words
from dust.url import resolve
from fingerprints import Document

MAX_BYTES = 512 * 1024
"""Of a longer file only the start counts. The RFC asks for at least 500 KiB."""
KEPT_FOR = 24 * 3600
MAX_ORIGINS = 4000


class Unreachable(OSError):
    """robots.txt could not be read. Scrapy retries the request, as after any OSError."""


class _File(NamedTuple):
    parser: Protego | None
    trouble: str
    expires: float


class RobotsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        super().__init__(crawler)
        self._agent: str = settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"]
        self._files: LRUCache[str, asyncio.Future[_File]] = LRUCache(MAX_ORIGINS)
        self._pages: LRUCache[str, int] = LRUCache(MAX_ORIGINS)
        self._wants_sitemaps = self._extension.options.sitemaps and not self._extension.job.focus

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt"):
            return
        url = resolve("/robots.txt", request.url) or ""
        future = self._files.get(url)
        if future is None or (future.done() and future.result().expires < time.time()):
            future = self._files[url] = asyncio.ensure_future(self._fetch(url, request))
        file = future.result() if future.done() else await future
        if file.parser is None:
            raise Unreachable(f"robots.txt could not be read: {file.trouble}")
        if not file.parser.can_fetch(request.url, self._agent):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            raise Refused(FORBIDDEN)

    async def _fetch(self, url: str, cause: Request) -> _File:
        headers = {"Authorization": cause.headers.get("Authorization")}
        meta = {"dont_obey_robotstxt": True, "dont_retry": True}
        request = Request(url, NO_CALLBACK, headers=headers, meta=meta, priority=1000)
        try:
            response = await self._crawler.engine.download_async(request)
        except IgnoreRequest:
            text = ""  # Too many redirects, or one to a refused address, count as no file.
        except Exception as error:
            return _File(None, in_words(error), 0)
        else:
            if response.status >= 500 or response.status == 429:
                return _File(None, f"HTTP {response.status}", 0)
            body = response.body[:MAX_BYTES] if response.status < 300 else b""
            text = body.decode("utf-8-sig", "replace")
        parser = Protego.parse(text)
        sitemaps = list(parser.sitemaps) if self._wants_sitemaps else []
        is_page = text.lstrip().startswith("<")
        likeness = of_document(Document.from_html(text, url=url)) if is_page else None
        delay = parser.crawl_delay(self._agent) or 0
        self._extension.report(Robots(url, text, delay, sitemaps, likeness))
        if not is_page:
            return _File(parser, "", time.time() + KEPT_FOR)
        # A wall may stand in its place, so it is asked for again, ever more rarely.
        kept_for = self._pages[url] = min(KEPT_FOR, 2 * self._pages.get(url, 1))
        return _File(parser, "", time.time() + kept_for)
