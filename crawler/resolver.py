"""Scrapy's resolver, which also finds the hosts that have only an IPv6 address."""

from __future__ import annotations

import socket
from collections.abc import Sequence
from typing import Any

from scrapy.resolver import CachingThreadedResolver, dnscache
from twisted.internet.defer import Deferred, fail
from twisted.internet.endpoints import TCP4ClientEndpoint
from twisted.internet.error import DNSLookupError
from twisted.internet.interfaces import IProtocol, IProtocolFactory
from twisted.internet.threads import deferToThread
from twisted.python.failure import Failure

from crawler import compat


class Resolver(CachingThreadedResolver):
    def install_on_reactor(self) -> None:
        super().install_on_reactor()
        compat.connect_with(_Endpoint)

    def getHostByName(self, name: str, timeout: Sequence[int] = ()) -> Deferred[str]:
        def in_ipv6(failure: Failure) -> Deferred[str]:
            failure.trap(DNSLookupError)  # type: ignore[no-untyped-call]
            found = deferToThread(socket.getaddrinfo, name, None, socket.AF_INET6)
            return found.addCallbacks(
                lambda rows: _cached(name, str(rows[0][4][0])), lambda _: failure
            )

        if not name:  # The system would take it for this machine.
            return fail(DNSLookupError(name))
        return super().getHostByName(name, timeout).addErrback(in_ipv6)


class _Endpoint:
    """Connects to the one address that the resolver gives.

    Twisted's own is made to race several, and takes a twentieth of a small page's time to set up.
    """

    def __init__(self, reactor: Any, host: str, port: int, **options: Any) -> None:
        self._reactor, self._host, self._port, self._options = reactor, host, port, options

    def connect(self, protocolFactory: IProtocolFactory) -> Deferred[IProtocol]:
        def to(address: str) -> Deferred[IProtocol]:
            endpoint = TCP4ClientEndpoint(self._reactor, address, self._port, **self._options)
            return endpoint.connect(protocolFactory)  # It takes an IPv6 address too.

        found: Deferred[str] = self._reactor.resolver.getHostByName(self._host)
        return found.addCallback(to)


def _cached(name: str, address: str) -> str:
    if dnscache.limit:
        dnscache[name] = address
    return address
