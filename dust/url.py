"""Resolve URLs and take them apart, respelling only what RFC 3986 calls equivalent."""

from __future__ import annotations

import re
import string
from functools import cache, lru_cache
from typing import NamedTuple

from ada_url import join_url

Param = tuple[str, str | None]
"""A name and its value, which is None where there is no equals sign."""

MAX_HOST = 254
"""The characters of the longest name that DNS allows."""

_PARTS = re.compile(r"([^/]*//[^/?]*)([^?]*)(?:\?(.*))?", re.DOTALL)
_SITE = re.compile(r"[^/]*//(?:[^/?#]*@)?(?:www\.(?=[^/.]*\.))?(\[[^\]]*\]|[^/?#:]*)")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_STRAY_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")


class Url(NamedTuple):
    origin: str
    path: str
    params: tuple[Param, ...] = ()
    separator: str = "&"

    def __str__(self) -> str:
        if not self.params:
            return self.origin + self.path
        pairs = [name if value is None else f"{name}={value}" for name, value in self.params]
        return f"{self.origin}{self.path}?{self.separator.join(pairs)}"

    @property
    def site(self) -> str:
        return _site_of_origin(self.origin)

    @property
    def segments(self) -> list[str]:
        return self.path[1:].split("/")

    def values(self, name: str) -> list[str]:
        return [value or "" for key, value in self.params if key == name]

    def with_params(self, params: tuple[Param, ...]) -> Url:
        return Url(self.origin, self.path, params, self.separator if len(params) > 1 else "&")


def resolve(href: str, base: str = "about:blank") -> str | None:
    """Return the http or https URL that a browser would show for a link, or None.

    A fragment is left out unless it is a route, which scripts show as a page of its own.

    >>> resolve("../b c#top", "HTTP://Example.org:80/a/x/")
    'http://example.org/a/b%20c'
    >>> [resolve(href, "http://example.org/") for href in ("#/setup", "#!setup", "#/")]
    ['http://example.org/#/setup', 'http://example.org/#!setup', 'http://example.org/']
    >>> resolve("mailto:someone@example.org") is None
    True
    """
    try:
        url: str = join_url(base, href)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")) or (url[MAX_HOST:] and site_of(url)[MAX_HOST:]):
        return None
    return without_anchor(url)


def without_anchor(href: str) -> str:
    """Return an href without its fragment, unless that is a route such as `#/setup`."""
    address, _, fragment = href.partition("#")
    route = fragment.partition("#")[0]
    return f"{address}#{route}" if route[:1] in ("/", "!") and route.strip("/!") else address


def without_route(url: str) -> str:
    return url.partition("#")[0]


@lru_cache(maxsize=1024)  # A crawl takes each URL apart several times, within a few batches.
def split(url: str) -> Url:
    """Take apart a URL that `resolve` returned.

    >>> split("http://example.org/%7euser/a%2fb?C=N;O=D")[1:]
    ('/~user/a%2Fb', (('C', 'N'), ('O', 'D')), ';')
    """
    parts = _PARTS.fullmatch(respell(url))
    if not parts:
        raise ValueError(f"not an absolute URL: {url!r}")
    origin, path, query = parts.groups()
    if query is None:
        return Url(origin, path or "/")
    separator = ";" if ";" in query and "&" not in query else "&"
    return Url(origin, path or "/", split_query(query, separator), separator)


def respell(text: str) -> str:
    """Return text with its escapes in capitals, and with letters, digits and `-._~` unescaped."""
    # Beside a stray percent sign, unescaping could make up an escape that was not there.
    if "%" not in text or _STRAY_PERCENT.search(text):
        return text
    return _ESCAPE.sub(lambda escape: _respelled(escape[0]), text)


def split_query(query: str, separator: str = "&") -> tuple[Param, ...]:
    pairs = [pair.partition("=") for pair in query.split(separator)]
    return tuple([(name, value if equals else None) for name, equals, value in pairs])


def site_of(url: str) -> str:
    """Return a URL's host name, without `www.` and the port.

    >>> site_of("https://www.example.org:8443/a")
    'example.org'
    """
    match = _SITE.match(url)
    return match[1] if match else ""


def site_named(host: str) -> str:
    return site_of(f"//{host}")


def cleanliness(url: Url) -> tuple[int, bool, int, str]:
    """Return a sort key that puts first the alias with fewest parameters, https, and least text."""
    text = str(url)
    return len(url.params), not text.startswith("https:"), len(text), text


_site_of_origin = lru_cache(maxsize=16384)(site_of)


@cache
def _respelled(escape: str) -> str:
    character = chr(int(escape[1:], 16))
    return character if character in _UNRESERVED else escape.upper()
