"""The browser's only way to the network: a proxy on loopback that connects as the crawl does.

It checks each host with the guard for private addresses, resolves it with the crawl's resolver,
and goes through the crawl's own proxy if there is one. It asks for a password that only the
rendered pages have, which shuts out other users and Chromium's own background requests.
"""

from __future__ import annotations

import asyncio
import logging
import re
import secrets
import socket
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable
from contextlib import ExitStack, closing
from typing import NamedTuple
from urllib.parse import urlsplit

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from twisted.internet.error import DNSLookupError
from w3lib.http import basic_auth_header

from crawler.runtime.addresses import AddressGuard, address_of

logger = logging.getLogger(__name__)

HOST = "127.0.0.1"
NOWHERE = "http://nowhere.invalid/"
"""An origin that the proxy always refuses."""

_USER, _END, _TLS = "dustcrawl", b"\r\n\r\n", b"\x16"
_CHUNK, _MAX_HEAD = 2**16, 2**18
_PER_HOP = re.compile(rb"(?i)\r\n(connection|keep-alive|proxy-[\w-]+)[ \t]*:[^\r]*")
_FAILURES = (OSError, EOFError, ValueError, asyncio.LimitOverrunError, DNSLookupError)


class _Peer(NamedTuple):
    reader: StreamReader
    writer: StreamWriter


class _Hop(NamedTuple):
    """Where to connect to for an origin."""

    address: str
    port: int
    is_proxy: bool = False
    is_tls: bool = False
    header: bytes = b""
    """The line with the proxy's password, if it has one."""


class BrowserProxy:
    def __init__(self, crawler: Crawler, upstream: str | None = None) -> None:
        """`upstream` is a proxy to go through in place of the crawl's."""
        self._crawler, self._upstream = crawler, upstream
        self._socket, self._password = socket.create_server((HOST, 0)), secrets.token_hex(16)
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._server: asyncio.Server | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        # The signals hold it weakly, and nothing else refers to it.
        crawler.signals.connect(self._start, signals.engine_started, weak=False)
        crawler.signals.connect(self._stop, signals.engine_stopped, weak=False)

    @property
    def options(self) -> dict[str, str]:
        """Playwright's `proxy` option. Without the `bypass`, Chromium reaches loopback directly."""
        server = f"http://{HOST}:{self._socket.getsockname()[1]}"
        return {
            "server": server,
            "username": _USER,
            "password": self._password,
            "bypass": "<-loopback>",
        }

    async def _start(self) -> None:
        self._server = await asyncio.start_server(self._accept, sock=self._socket, limit=_MAX_HEAD)

    async def _stop(self) -> None:
        (self._server or self._socket).close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        self._tasks.add(task := asyncio.ensure_future(self._serve(_Peer(reader, writer))))
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, browser: _Peer) -> None:
        with ExitStack() as connections:
            connections.enter_context(closing(browser.writer))
            try:
                head = await browser.reader.readuntil(_END)
                given = _field(head, b"proxy-authorization")
                if secrets.compare_digest(given, basic_auth_header(_USER, self._password)):
                    await self._pass_on(head, browser, connections)
                else:
                    browser.writer.write(
                        b'HTTP/1.1 407 Password needed\r\nProxy-Authenticate: Basic realm="crawl"'
                        b"\r\nContent-Length: 0\r\nConnection: close" + _END
                    )
            except _FAILURES as error:  # The browser sees the connection close.
                logger.debug("A connection of the browser has ended: %r", error)

    async def _pass_on(self, head: bytes, browser: _Peer, connections: ExitStack) -> None:
        """Forward a request. A tunnel for plain http is unwrapped, since many proxies refuse it."""
        method, target, _ = head.split(b" ", 2)
        if method == b"CONNECT":
            authority = target
            browser.writer.write(b"HTTP/1.1 200 Connected" + _END)
            head = await browser.reader.readexactly(1)
            head += b"" if head == _TLS else await browser.reader.readuntil(_END)
        else:
            authority = urlsplit(target).netloc
            head = head.replace(b"http://" + authority, b"", 1)
        hop = await self._next_hop(f"{'https' if head == _TLS else 'http'}://{authority.decode()}/")
        async with asyncio.timeout(self._timeout or None):
            opened = asyncio.open_connection(hop.address, hop.port, ssl=hop.is_tls, limit=_MAX_HEAD)
            server = _Peer(*await opened)
        connections.enter_context(closing(server.writer))
        if method == b"CONNECT" and (head == _TLS or _field(head, b"upgrade")):
            await _tunnel(head, authority, hop, browser, server)
        else:
            await _exchange(head, authority, hop, browser, server)

    async def _next_hop(self, origin: str) -> _Hop:
        """Return where to connect for an origin. Raise ConnectionRefusedError if it is refused."""
        if origin == NOWHERE:
            raise ConnectionRefusedError(origin)
        request = Request(origin, meta={"proxy": self._upstream} if self._upstream else {})
        proxies = self._crawler.get_downloader_middleware(HttpProxyMiddleware)
        if proxies or self._upstream:
            (proxies or HttpProxyMiddleware()).process_request(request)
        url, proxy = urlsplit(origin), urlsplit(request.meta.get("proxy") or "")
        host = url.hostname or ""
        address = None if proxy.hostname else await address_of(host)
        guard = self._crawler.get_downloader_middleware(AddressGuard)
        if guard and await guard.refuses(host, address):
            logger.info("Refused the browser's request to %s: a private address", host)
            raise ConnectionRefusedError(host)
        if address:
            return _Hop(address, url.port or 80)
        password, is_tls = request.headers.get("Proxy-Authorization"), proxy.scheme == "https"
        header = b"\r\nProxy-Authorization: " + password if password else b""
        return _Hop(
            proxy.hostname or "", proxy.port or (443 if is_tls else 80), True, is_tls, header
        )


async def _tunnel(start: bytes, authority: bytes, hop: _Hop, browser: _Peer, server: _Peer) -> None:
    if hop.is_proxy:
        asked = b"CONNECT %b HTTP/1.1\r\nHost: %b" % (authority, authority)
        server.writer.write(asked + hop.header + _END)
        if not re.match(rb"\S+ 2", await server.reader.readuntil(_END)):
            raise ConnectionRefusedError("the proxy gives no tunnel")
    server.writer.write(start)
    await _first_of(_copy(browser, server), _copy(server, browser))


async def _exchange(
    head: bytes, authority: bytes, hop: _Hop, browser: _Peer, server: _Peer
) -> None:
    """Pass on one request and no more, since the browser's next might be for another host."""
    if hop.is_proxy:
        head = head.replace(b" ", b" http://" + authority.removesuffix(b":80"), 1)
    body = await browser.reader.readexactly(int(_field(head, b"content-length") or 0))
    server.writer.write(_closing(head, hop.header) + body)
    await _first_of(_answer(server, browser), browser.reader.read(1))


async def _answer(server: _Peer, browser: _Peer) -> None:
    while re.match(rb"\S+ 1", head := await server.reader.readuntil(_END)):
        pass  # An interim answer.
    if re.match(rb"\S+ 407", head):
        raise ConnectionRefusedError("the proxy wants another password")
    browser.writer.write(_closing(head))
    await _copy(server, browser)


async def _first_of(*work: Awaitable[object]) -> None:
    """Wait until one ends or fails, and cancel the others."""
    tasks = [asyncio.ensure_future(one) for one in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _copy(source: _Peer, sink: _Peer) -> None:
    while (data := await source.reader.read(_CHUNK)) and not sink.writer.is_closing():
        sink.writer.write(data)
        await sink.writer.drain()


def _closing(head: bytes, header: bytes = b"") -> bytes:
    """Return a head for the next hop, as the last message of its connection."""
    return _PER_HOP.sub(b"", head.removesuffix(_END)) + header + b"\r\nConnection: close" + _END


def _field(head: bytes, name: bytes) -> bytes:
    match = re.search(rb"(?i)\r\n%b:([^\r]*)" % name, head)
    return match[1].strip() if match else b""
