"""Scrapy's resolver, which also finds the hosts that have only an IPv6 address."""

from __future__ import annotations

import socket
from collections.abc import Sequence

from scrapy.resolver import CachingThreadedResolver, dnscache
from twisted.internet.defer import Deferred, fail
from twisted.internet.error import DNSLookupError
from twisted.internet.threads import deferToThread
from twisted.python.failure import Failure


class Resolver(CachingThreadedResolver):
    """Asks for an IPv6 address where a name has no IPv4 address.

    Twisted has one resolver for a process, so all its spiders share this one.
    """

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


def _cached(name: str, address: str) -> str:
    if dnscache.limit:
        dnscache[name] = address
    return address
