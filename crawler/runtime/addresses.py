"""Keeps a crawl of the public web out of the user's own network."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Mapping
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.defer import deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.error import DNSLookupError

from crawler.engine.causes import Cause
from crawler.engine.frontier.links import origin_of
from crawler.responses.failures import Refused
from crawler.runtime.extension import Extension
from dust.url import site_named

_NAT64 = ip_network("64:ff9b::/96")


class AddressGuard:
    """A downloader middleware that refuses requests to private addresses.

    A seed, and the site that it redirects to, are exempt if that seed's address is private. Other
    hosts are exempt if the first seed's is. Hosts are resolved by the reactor, whose cache then
    gives the connection the same answer.
    """

    def __init__(self, seeds: Iterable[str], moved: Mapping[str, str] = {}) -> None:
        self._moved = moved
        origins = dict.fromkeys(map(origin_of, seeds))
        hosts = dict.fromkeys(urlsplit(origin).hostname or "" for origin in origins)
        self._first_seed = next(iter(hosts))
        self._began_private: dict[str, asyncio.Future[bool] | None] = hosts

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = Extension.of(crawler)
        if not extension.job.seeds or extension.options.allow_private:
            raise NotConfigured
        return cls(extension.job.seeds, extension.job.scope.moved)

    async def process_request(self, request: Request) -> None:
        if await self.refuses(urlparse_cached(request).hostname or ""):
            raise Refused(Cause.PRIVATE_ADDRESS)

    async def refuses(self, host: str, address: str | None = None) -> bool:
        """Return whether a host is refused. Give its `address` if it is resolved already."""
        seed = self._moved.get(site_named(f"[{host}]" if ":" in host else host))
        source = (urlsplit(seed).hostname or "") if seed else host
        is_seed = source in self._began_private
        if (is_seed or not seed) and await self._seed_is_private(
            source if is_seed else self._first_seed
        ):
            return False
        return await is_private(address or host)

    def _seed_is_private(self, host: str) -> asyncio.Future[bool]:
        """Return whether a seed's address was private at first, so that DNS cannot change it."""
        answer = self._began_private[host] or asyncio.ensure_future(is_private(host))
        self._began_private[host] = answer
        return answer


async def address_of(host: str) -> str:
    """Return the IP address to which the crawl connects for a host."""
    from twisted.internet import reactor

    try:
        return str(ip_address(host))
    except ValueError:
        return await deferred_to_future(reactor.resolve(host))  # type: ignore[arg-type]


async def is_private(host: str) -> bool:
    try:
        address = ip_address(await address_of(host))
    except DNSLookupError:
        return False  # The download fails likewise, unless a proxy resolves the name.
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = ip_address(int(address) & 0xFFFFFFFF)
    return not address.is_global or address.is_multicast
