"""A cookie jar that follows RFC 6265, with the prefixes and the Secure rules of today's browsers.

Scrapy's jar sends a host's own cookie to its subdomains, and lets any site delete another's.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from http.cookiejar import Cookie, CookiePolicy
from typing import Any
from urllib.parse import SplitResult, urlsplit

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from tldextract import TLDExtract

SECOND_JAR = "dustcrawl_second_session"
"""The `cookiejar` of a login's second session."""
ONLY_RENEWS = "dustcrawl_only_renews"
"""Meta key of a request whose response may change the jar's cookies, but add none."""


class Jar(CookieJar):
    """A cookie that is set over https counts as Secure, unless `allows_http` holds for its URL."""

    def __init__(self, allows_http: Callable[[str], bool]) -> None:
        super().__init__(_Policy())
        self._allows_http = allows_http

    def make_cookies(self, response: Response, request: Request) -> list[Cookie]:
        """Return the cookies that a response may set. Those that it deletes have expired."""
        url, lines = urlsplit(request.url), response.headers.getlist("Set-Cookie")
        parsed = (_parse(line.decode(errors="replace"), url) for line in lines)
        cookies = [cookie for cookie in parsed if cookie]
        if cookies and url.scheme == "https" and not self._allows_http(request.url):
            for cookie in cookies:
                cookie.secure = True
        elif cookies and url.scheme != "https":
            secure = {one.name for one in self if one.secure and _has_host(one, url)}
            return [cookie for cookie in cookies if cookie.name not in secure]
        return cookies

    def set_cookie_if_ok(self, cookie: Cookie, request: Request) -> None:
        """Store a cookie that `make_cookies` has accepted, unless it is new and may not be."""
        if ONLY_RENEWS not in request.meta or identity(cookie) in map(identity, self):
            self.update([cookie])

    def update(self, cookies: Iterable[Cookie]) -> None:
        for cookie in cookies:
            self.set_cookie(cookie)
            if cookie.is_expired():
                self.clear(cookie.domain, cookie.path, cookie.name)

    def plus(self, cookies: Iterable[Cookie], beneath: Iterable[Cookie] = ()) -> Jar:
        """Return a copy in which `cookies` replace this jar's, and this jar's those `beneath`."""
        copy = Jar(self._allows_http)
        copy.update([*beneath, *self, *cookies])
        return copy


def identity(cookie: Cookie) -> tuple[str, str, str]:
    """Return what a cookie has in common with the one that it replaces."""
    return cookie.domain, cookie.path, cookie.name


def goes_to(cookie: Cookie, url: str) -> bool:
    """Return whether a cookie is sent with a request for a URL."""
    parts, folder = urlsplit(url), f"{cookie.path.removesuffix('/')}/"
    return (
        _has_host(cookie, parts)
        and (parts.path == cookie.path or (parts.path or "/").startswith(folder))
        and (parts.scheme == "https" or not cookie.secure)
        and not cookie.is_expired()
    )


def cookies_in(request: Request) -> list[tuple[str, str]]:
    """Return the names and values in a request's Cookie header."""
    header = (request.headers.get("Cookie") or b"").decode(errors="replace")
    return [part.partition("=")[::2] for part in header.split("; ") if part]


class _Policy(CookiePolicy):
    def return_ok(self, cookie: Cookie, request: Any) -> bool:
        return goes_to(cookie, request.full_url)


def _parse(line: str, url: SplitResult) -> Cookie | None:
    (name, equals, value), *rest = (part.partition("=") for part in line.split(";"))
    attributes = {key.strip().lower(): text.strip() for key, _, text in rest}
    name, host, is_secure = name.strip(), url.hostname or "", "secure" in attributes
    domain = attributes.get("domain", "").removeprefix(".").lower()
    path = attributes.get("path", "")
    is_shared = bool(domain) and _may_share(host, domain)
    if not name or (domain not in ("", host) and not is_shared):
        return None
    if (is_secure and url.scheme != "https") or not _keeps_prefix(name, is_secure, domain, path):
        return None
    return Cookie(
        version=0,
        name=name,
        value=value.strip() if equals else None,
        port=None,
        port_specified=False,
        domain=f".{domain}" if is_shared else host,
        domain_specified=is_shared,
        domain_initial_dot=False,
        path=path if path.startswith("/") else url.path.rpartition("/")[0] or "/",
        path_specified=path.startswith("/"),
        secure=is_secure,
        expires=_expiry(attributes),
        discard=False,
        comment=None,
        comment_url=None,
        rest={},
    )


def _keeps_prefix(name: str, is_secure: bool, domain: str, path: str) -> bool:
    """Return whether a cookie meets what a `__Host-` or `__Secure-` in its name requires."""
    if name.lower().startswith("__host-"):
        return is_secure and not domain and path == "/"
    return is_secure or not name.lower().startswith("__secure-")


def _may_share(host: str, domain: str) -> bool:
    """Return whether a host may set a cookie for all hosts of a domain."""
    if not f".{host}".endswith(f".{domain}") or "." not in domain or re.search(r":|\.\d+$", host):
        return False
    return len(domain.rstrip(".")) > len(_public_suffixes()(host).suffix)


@cache
def _public_suffixes() -> TLDExtract:
    """Return the public suffix list that comes with tldextract, so that nothing is downloaded."""
    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def _expiry(attributes: dict[str, str]) -> int | None:
    if re.fullmatch(r"-?[0-9]{1,18}", seconds := attributes.get("max-age", "")):
        return int(time.time()) + int(seconds)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(attributes.get("expires", "")):
            return mktime_tz(date)
    return None


def _has_host(cookie: Cookie, url: SplitResult) -> bool:
    host = url.hostname or ""
    return f".{host}".endswith(cookie.domain) if cookie.domain_specified else host == cookie.domain
