"""Applies a rule file's delay, concurrency, headers and cookies just before the download.

The headers and cookies are removed again with the response, so no copy of the request has them:
no redirect, no retry, no queue on disk and no cache.
"""

from __future__ import annotations

import asyncio
import time
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.utils.httpobj import urlparse_cached

from crawler.logins.jar import cookies_in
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
        profile = self._extension.rules.written(site)
        secrets = self._extension.secrets.of(request.url)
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
            if cookies := with_cookies(request, secrets.cookies):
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
        """Take the secrets off a request, and start its site's delay."""
        if self._plain:
            request.headers = self._plain.pop(request, request.headers)
        if self._ready_at and (site := site_of(request.url)) in self._ready_at:
            delay = self._extension.rules.written(site).delay or 0
            self._ready_at[site] = time.monotonic() + delay


def with_cookies(request: Request, written: dict[str, str]) -> str:
    """Return a request's Cookie header plus those cookies of a rule file that it lacks.

    >>> with_cookies(Request("http://a.test", headers={"Cookie": "a=2"}), {"a": "1", "b": "1"})
    'a=2; b=1'
    """
    header, sent = request.headers.get("Cookie") or b"", dict(cookies_in(request))
    missing = (f"{name}={value}" for name, value in written.items() if name not in sent)
    return "; ".join(filter(None, [header.decode(errors="replace"), *missing]))
