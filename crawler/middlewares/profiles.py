"""Holds every request to its site's profile, as the last step before the download.

The secrets come off again with the answer, so no copy of the request has them: no redirect, no
retry, no queue on disk and no cache.
"""

from __future__ import annotations

import asyncio
import time
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.utils.httpobj import urlparse_cached

from crawler.runtime import compat
from crawler.runtime.extension import Component
from dust.url import site_of


class ProfileMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._ready_at: dict[str, float] = {}
        self._plain: WeakKeyDictionary[Request, Headers] = WeakKeyDictionary()

    async def process_request(self, request: Request) -> None:
        site = site_of(request.url)
        profile, secrets = (
            self._extension.rules.written(site),
            self._extension.secrets.of(request.url),
        )
        if self._logs_in(request):
            self._extension.secrets.note_login(site)
        if profile.concurrency:
            compat.set_concurrency(self._crawler, request, profile.concurrency)
        if profile.delay:
            while (wait := self._ready_at.get(site, 0) - time.monotonic()) > 0:
                await asyncio.sleep(min(wait, profile.delay))
            timeout = request.meta.get("download_timeout", 180)
            self._ready_at[site] = time.monotonic() + timeout + profile.delay  # until its answer
        if request.meta.get("playwright"):
            return  # The browser would pass them on to other sites.
        if secrets.headers or secrets.cookies or site.startswith("["):
            self._plain[request], request.headers = request.headers, request.headers.copy()
            request.headers.update(secrets.headers)
            if cookies := with_cookies(request.headers.get("Cookie"), secrets.cookies):
                request.headers["Cookie"] = cookies
            if site.startswith("["):  # Twisted would leave the brackets out.
                request.headers["Host"] = urlparse_cached(request).netloc.rpartition("@")[2]

    def process_response(self, request: Request, response: Response) -> Response:
        if "cached" not in response.flags:
            self._ended(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._ended(request)

    def _logs_in(self, request: Request) -> bool:
        """Return whether a spider or a setting logs in with it, or it has a login's cookie."""
        if request.method == "POST" or request.cookies or request.headers.get("Authorization"):
            return True
        return self._extension.secrets.has_logins and bool(request.headers.get("Cookie"))

    def _ended(self, request: Request) -> None:
        if self._plain:
            request.headers = self._plain.pop(request, request.headers)
        if self._ready_at and (site := site_of(request.url)) in self._ready_at:
            self._ready_at[site] = time.monotonic() + (
                self._extension.rules.written(site).delay or 0
            )


def with_cookies(header: bytes | None, written: dict[str, str]) -> str:
    """A cookie that the site has renewed stays as it is now.

    >>> with_cookies(b"a=2", {"a": "1", "b": "1"})
    'a=2; b=1'
    """
    parts = [part for part in (header or b"").decode(errors="replace").split("; ") if part]
    sent = {part.partition("=")[0] for part in parts}
    return "; ".join([*parts, *(f"{n}={value}" for n, value in written.items() if n not in sent)])
