"""Obeys robots.txt by RFC 9309: while it cannot be read, everything is forbidden."""

from __future__ import annotations

import asyncio
import time
from typing import NamedTuple

from cachetools import LRUCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http.request import NO_CALLBACK

from crawler.engine.causes import Cause
from crawler.engine.events import Robots
from crawler.engine.walls.likeness import of_document
from crawler.responses.directives import agent_of
from crawler.responses.failures import Refused, in_words
from crawler.responses.robots import RobotsFile
from crawler.runtime.downloading import FOR_ROBOTS, Unavailable, download, is_outage
from crawler.runtime.extension import Component
from dust.url import resolve
from fingerprints import Document

KEPT_FOR = 24 * 3600
"""Seconds, the most that RFC 9309 allows."""
MAX_ORIGINS = 4000
"""Origins whose robots.txt stays in memory. That of any other is fetched again."""


class _File(NamedTuple):
    parser: RobotsFile | None
    trouble: str
    expires: float


class RobotsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        super().__init__(crawler)
        self._settings = settings
        self._files: LRUCache[str, asyncio.Future[_File]] = LRUCache(MAX_ORIGINS)
        self._html_kept_for: LRUCache[str, int] = LRUCache(MAX_ORIGINS)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt"):
            return
        if not await self.allows(request):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            raise Refused(Cause.ROBOTS)

    async def allows(self, request: Request) -> bool:
        url = resolve("/robots.txt", request.url) or ""
        future = self._files.get(url)
        if future is None or (future.done() and future.result().expires < time.time()):
            future = self._files[url] = asyncio.ensure_future(self._fetch(url, request))
        file = future.result() if future.done() else await future
        if file.parser is None:
            raise Unavailable(f"robots.txt could not be read: {file.trouble}")
        return file.parser.allows(request.url)

    async def _fetch(self, url: str, cause: Request) -> _File:
        headers = {"Authorization": cause.headers.get("Authorization")}
        request = Request(url, NO_CALLBACK, headers=headers, meta={FOR_ROBOTS: True})
        try:
            response = await download(self._crawler, request)
        except IgnoreRequest:
            body = b""  # Too many redirects, or one to a refused address, count as no file.
        except Exception as error:
            return _File(None, in_words(error), 0)
        else:
            if is_outage(response):
                return _File(None, f"HTTP {response.status}", 0)
            body = response.body if response.status < 300 else b""
        named = self._extension.secrets.of(url).headers.get("User-Agent")
        parser = RobotsFile(body, agent_of({"USER_AGENT": named} if named else self._settings))
        is_page = parser.text.lstrip().startswith("<")
        likeness = of_document(Document.from_html(parser.text, url=url)) if is_page else None
        self._batches.report(Robots(url, parser.text, parser.delay, parser.sitemaps, likeness))
        if not is_page:
            return _File(parser, "", time.time() + KEPT_FOR)
        # HTML may be a passing error page, so the file is fetched again at doubling intervals.
        kept_for = self._html_kept_for[url] = min(KEPT_FOR, 2 * self._html_kept_for.get(url, 1))
        return _File(parser, "", time.time() + kept_for)
