"""A followed link must not change what other URLs answer, so its cookies stay with its redirects.

Only cookies that the site has shown to need go into Scrapy's jar, which all requests share. A
spider's own requests are left to Scrapy.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from http.cookiejar import Cookie

from cachetools import LRUCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from crawler.engine.entry import Entry, Kind, State
from crawler.engine.events import Redirect
from crawler.extension import Component
from crawler.reading.answers import redirect_of
from crawler.scheduler import Fetch, scheduler_of
from dust.url import site_of

TRIALS = 8
"""Refusals of a site after which the request is repeated with the cookies that it has offered."""
TOKEN = 16
"""Characters from which a cookie's value is taken for a token rather than a choice."""
MAX_OFFERS = 10_000
"""Pages whose cookies are remembered. More help links that are followed late, and take memory."""

_CHAIN = "dustcrawl_chain"


@dataclass
class _Chain:
    cookies: list[Cookie] = field(default_factory=list)
    hops: int = 0
    is_trial: bool = False


class CookieMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._offers: LRUCache[str | None, Sequence[Cookie]] = LRUCache(MAX_OFFERS)
        """What was set by a page, under its URL, and by a site's start, under the site's name."""
        self._trials: Counter[str] = Counter()
        self._follows = crawler.settings.getbool("REDIRECT_ENABLED")

    def process_request(self, request: Request) -> None:
        if not (found := self._ours(request)):
            return
        fetch, jar = found
        chain = request.meta.get(_CHAIN) or _Chain()
        offered = self._offers.get(fetch.entry.site, ()) if fetch.with_cookies else ()
        if offered or chain.cookies:
            jar = _filled(CookieJar(), [*offered, *jar, *chain.cookies], request)
        request.meta["dont_merge_cookies"] = True
        request.headers.pop("Cookie", None)
        jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if not (found := self._ours(request)):
            return response
        fetch, jar = found
        entry, chain = fetch.entry, request.meta.pop(_CHAIN, None) or _Chain()
        fresh = jar.make_cookies(response, request) if "Set-Cookie" in response.headers else []
        chain.cookies.extend(fresh)
        redirect = redirect_of(response, request.url) if self._follows else None
        is_refusal = response.status in (401, 403) or (redirect and response.status != 301)
        if is_refusal and self._extension.secrets.of(request.url).login:
            return response  # The session may be lost, which is the login's business.
        if isinstance(redirect, Redirect) and (fresh or chain.hops):
            return self._redirected(fetch, jar, chain, redirect) or response
        gate = redirect.target if isinstance(redirect, Redirect) else None
        if is_refusal and not chain.is_trial and (offered := self._untried(entry, gate, request)):
            self._trials[entry.site] += 1
            return request.replace(meta=request.meta | {_CHAIN: _Chain(offered, is_trial=True)})
        if chain.is_trial and not is_refusal and response.status < 400:
            _filled(jar, chain.cookies, request)
            self._trials[entry.site] -= 1
        elif chain.cookies:
            self._note(entry, jar, chain.cookies, request, response)
        return response

    def _ours(self, request: Request) -> tuple[Fetch, CookieJar] | None:
        """For a request that the frontier has made, if cookies are on."""
        fetch = scheduler_of(self._crawler).fetch_of(request)
        if fetch is None or fetch.entry.request is not None:
            return None
        return (fetch, self._stock.jars[None]) if self._stock else None

    @cached_property
    def _stock(self) -> CookiesMiddleware | None:
        return self._crawler.get_downloader_middleware(CookiesMiddleware)

    def _redirected(
        self, fetch: Fetch, jar: CookieJar, chain: _Chain, redirect: Redirect
    ) -> Request | None:
        """The next hop, unless the redirect is left to the frontier."""
        entry, request, frontier = (
            fetch.entry,
            fetch.request,
            self._extension.ledger.engine.frontier,
        )
        above = frontier.find(entry.parent)
        was_sent_here = above is not None and above.state is State.REDIRECTED
        goes_back = redirect.target in (entry.url, entry.parent if was_sent_here else None)
        if goes_back or entry.kind is Kind.SEED:
            known = set() if goes_back else {cookie.name for cookie in jar}
            needed = [cookie for cookie in chain.cookies if cookie.name not in known]
            _filled(jar, needed, request)
            fetch.lets_in |= bool(needed)
        elif was_sent_here:  # It may be a gate. If so, its sources succeed with these.
            self._offers[entry.url], fetch.lets_in = chain.cookies, True
        usual = {_choice(cookie) for cookie in self._offers.get(entry.site, ())}
        is_move = redirect.status in (301, 308) and usual.issuperset(map(_choice, chain.cookies))
        is_plain = not chain.hops and (is_move or entry.kind is Kind.SEED)
        is_elsewhere = site_of(redirect.target) != entry.site
        if goes_back or is_elsewhere or is_plain or chain.hops >= frontier.scope.max_redirects:
            return None
        if frontier.scope.refusal(redirect.target):
            return None
        chain.hops += 1
        hop = request.replace(url=redirect.target, meta=request.meta | {_CHAIN: chain})
        for name in ("If-None-Match", "If-Modified-Since"):
            hop.headers.pop(name, None)
        return hop

    def _untried(self, entry: Entry, gate: str | None, request: Request) -> list[Cookie]:
        if self._trials[entry.site] >= TRIALS:
            return []
        sent = request.headers.get("Cookie") or b""
        sources = (gate, entry.parent, entry.site)
        offered = (cookie for source in sources for cookie in self._offers.get(source, ()))
        return [cookie for cookie in offered if f"{cookie.name}=".encode() not in sent]

    def _note(
        self,
        entry: Entry,
        jar: CookieJar,
        cookies: Sequence[Cookie],
        request: Request,
        response: Response,
    ) -> None:
        """A token is taken if it renews one, or if the site writes it into links for lack of it."""
        self._offers[entry.url] = cookies
        if not entry.depth:
            self._offers.setdefault(entry.site, cookies)
        secrets = self._extension.secrets.of(request.url)
        known = {cookie.name for cookie in jar} | secrets.cookies.keys()
        tokens = [cookie for cookie in cookies if len(cookie.value or "") >= TOKEN]
        wanted = (c for c in tokens if c.name in known or f"={c.value}".encode() in response.body)
        _filled(jar, wanted, request)


def _choice(cookie: Cookie) -> tuple[str, str | None]:
    return cookie.name, cookie.value if len(cookie.value or "") < TOKEN else None


def _filled(jar: CookieJar, cookies: Iterable[Cookie], request: Request) -> CookieJar:
    for cookie in cookies:
        jar.set_cookie_if_ok(cookie, request)
    return jar
