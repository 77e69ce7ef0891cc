"""Where a page's links lead."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from functools import lru_cache

from crawler.engine.url import Entry, Links
from dust.url import resolve, site_of, without_route

_PARAMETERS_TRIED = 8
"""Parameters that `extended` leaves out in turn. More cost time on each link with a long query."""
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|[/\\]")
_USERINFO = re.compile(r"^(https?://)[^/?]*@")


def targets(links: Links, url: str) -> dict[str, str]:
    """Return the distinct URLs that links lead to from an address, each with its site.

    >>> targets(Links("", ("b", "/c", "mailto:x@example.org")), "http://example.org/a/?q")
    {'http://example.org/a/b': 'example.org', 'http://example.org/c': 'example.org'}
    """
    return dict(filter(None, each_target(links, url)))


def each_target(links: Links, url: str) -> list[tuple[str, str] | None]:
    base = without_route((resolve(links.base, url) or url) if links.base else url)
    address = base.partition("?")[0]
    folder = address[: address.rindex("/") + 1]
    root = f"{origin_of(address)}/"
    # The less of the base that a link depends on, the more pages share its cached result.
    bases = {"": base, "#": base, "?": address, "/": root}
    return [target(href, bases.get(href[:1], folder)) for href in links.hrefs]


def relative(links: Links) -> Links:
    """Return the links that lead elsewhere when the page is served under another path."""
    if _ABSOLUTE.match(links.base):
        return Links()
    return Links(links.base, tuple(href for href in links.hrefs if not _ABSOLUTE.match(href)))


@lru_cache(maxsize=32768)
def target(href: str, base: str = "about:blank") -> tuple[str, str] | None:
    """Return a link's URL, less any user name and password, and its site."""
    if not (url := resolve(href, base)):
        return None
    return without_login(url), sys.intern(site_of(url))


def origin_of(url: str) -> str:
    return url[: url.index("/", len("https://"))]


def without_login(url: str) -> str:
    return _USERINFO.sub(r"\1", url) if "@" in url else url


def extended(url: str, known: Mapping[str, Entry]) -> Entry | None:
    """Return a known entry to whose URL this one only adds parameters, as most aliases do."""
    address, _, query = url.partition("?")
    if not query:
        return None
    params = query.split("&")
    fewer = [params[:n] + params[n + 1 :] for n in range(min(len(params), _PARAMETERS_TRIED))]
    shorter = (f"{address}?{'&'.join(rest)}" for rest in (*fewer, params[:-1][:1]) if rest)
    return next(filter(None, map(known.get, (*shorter, address))), None)
