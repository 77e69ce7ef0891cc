"""A download handler that sends each URL exactly as it is written."""

from __future__ import annotations

import re
import zlib
from contextlib import suppress
from functools import cache, partial
from gzip import GzipFile
from io import BytesIO
from typing import Any
from urllib.parse import urldefrag

from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.exceptions import ResponseDataLossError
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from twisted.internet.defer import Deferred
from twisted.web.client import HTTPConnectionPool

from crawler.runtime import compat

_ORIGIN = re.compile(r"[^/]*//[^/?]*/?")
_FAIL_ON_LOSS = "download_fail_on_dataloss"
_MOST_UNPACKED = 2**26
"""Bytes of a packed body that are read to see whether it is whole."""


class ExactUrlHandler(HTTP11DownloadHandler):
    """Scrapy's handler, except that it requests `/q?` and `/q;` where Twisted would request `/q`.

    A site may answer them differently. With the answer for `/q`, they would pass for its aliases.
    It also takes an answer that is shorter than its `Content-Length`, if that is whole.
    """

    async def download_request(self, request: Request) -> Response:
        setting = self.crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        if not request.meta.get(_FAIL_ON_LOSS, setting):
            return await self._download(request)
        request.meta[_FAIL_ON_LOSS] = False
        try:
            response = await self._download(request)
        finally:
            del request.meta[_FAIL_ON_LOSS]
        if "dataloss" in response.flags:
            if not _is_whole(response):
                raise ResponseDataLossError
            response.flags.remove("dataloss")
            response.headers["Content-Length"] = str(len(response.body))
        return response

    async def _download(self, request: Request) -> Response:
        if (target := fragile_target(request.url)) is None:
            return await super().download_request(request)
        handler = compat.with_pool(self, partial(_Pool, target.encode("ascii")))
        return await super(ExactUrlHandler, handler).download_request(request)  # type: ignore[misc, no-any-return]


def install(settings: BaseSettings) -> None:
    """Have a crawl use `ExactUrlHandler` in place of Scrapy's handler, and in subclasses of that.

    Other handlers do not use Twisted's HTTP/1.1 client, and stay as they are.
    """
    chosen, handlers = settings.getwithbase("DOWNLOAD_HANDLERS"), settings["DOWNLOAD_HANDLERS"]
    for scheme in filter(chosen.get, ("http", "https")):
        with suppress(ImportError, NameError, TypeError, ValueError):  # Scrapy reports a bad path.
            if issubclass(handler := load_object(chosen[scheme]), HTTP11DownloadHandler):
                handlers.set(scheme, _exact(handler), handlers.getpriority(scheme) or 0)


def fragile_target(url: str) -> str | None:
    """Return a URL's path and query if Twisted may alter them in taking them apart, or else None.

    >>> [fragile_target(f"http://a.test{rest}") for rest in ("?", "/q;?a", "//q", "/q;a?b?")]
    ['/?', '/q;?a', '//q', None]
    """
    target = _ORIGIN.sub("/", urldefrag(url).url, count=1)
    path, mark, query = target.partition("?")
    return target if (mark and not query) or path.endswith(";") or path[:2] == "//" else None


def _is_whole(response: Response) -> bool:
    """Return whether a body ends as its format does: with gzip's checksum, or with `</html>`."""
    coding = (response.headers.get("Content-Encoding") or b"").strip().lower()
    if coding not in (b"gzip", b"x-gzip"):
        return response.body[-100:].rstrip().lower().endswith(b"</html>")
    try:
        with GzipFile(fileobj=BytesIO(response.body)) as file:
            return 0 < file.seek(_MOST_UNPACKED) < _MOST_UNPACKED
    except (OSError, EOFError, zlib.error):
        return False


@cache
def _exact(handler: type) -> type:
    """Return a subclass of a handler whose plain downloads go through `ExactUrlHandler`."""
    if handler is HTTP11DownloadHandler:
        return ExactUrlHandler
    if issubclass(handler, ExactUrlHandler):
        return handler
    return type(handler.__name__, (handler, ExactUrlHandler), {"__module__": handler.__module__})


class _Pool:
    """Lends the connections of Twisted's pool to one request, with the target that it must send."""

    def __init__(self, target: bytes, pool: HTTPConnectionPool) -> None:
        self._target, self._pool, self.persistent = target, pool, pool.persistent

    def getConnection(self, key: Any, endpoint: Any) -> Deferred[_Connection]:
        found: Deferred[Any] = self._pool.getConnection(key, endpoint)
        return found.addCallback(partial(_Connection, self._target))


class _Connection:
    """Sends a request with the given target in its request line."""

    def __init__(self, target: bytes, protocol: Any) -> None:
        self._target, self._protocol = target, protocol

    def request(self, request: Any) -> Any:
        if request.uri.startswith(b"/"):  # A proxy gets the whole URL, which Twisted leaves alone.
            request.uri = self._target
        return self._protocol.request(request)
