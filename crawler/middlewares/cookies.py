"""Keeps the cookies that a followed link sets within that link's redirects.

Otherwise one link, such as a language switch, would change what other URLs answer. Only cookies
that the site has shown to need go into the jar that all requests share. A spider's own requests
use that jar through Scrapy's middleware.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from http.cookiejar import Cookie

from cachetools import LRUCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from crawler.engine.events import Redirect
from crawler.engine.frontier import acting
from crawler.engine.statuses import PERMANENT
from crawler.engine.url import Entry, Kind
from crawler.logins.jar import SECOND_JAR, Jar, cookies_in, goes_to, identity
from crawler.responses.answers import redirect_of
from crawler.runtime.downloading import FOR_ROBOTS
from crawler.runtime.extension import Component
from crawler.scheduler import Fetch, scheduler_of
from dust.url import site_of

TRIALS = 8
"""Refused requests in a row that are retried in vain with cookies that the site has set."""
NEEDED_BY = 3
"""URLs that must have needed a cookie before all get it, since it may change what known pages
answer. Until then, each such URL is requested twice."""
TOKEN = 16
"""Characters from which a cookie's value is taken for a token rather than a choice."""
MAX_OFFERS = 10_000
"""Pages whose cookies are remembered. More help links that are followed late, and take memory."""

_CHAIN = "dustcrawl_chain"


@dataclass
class _Chain:
    """The cookies of one URL's request and of the redirects that follow it."""

    cookies: list[Cookie] = field(default_factory=list)
    hops: int = 0
    is_trial: bool = False
    """Whether its URL was turned away without these cookies."""
    gate: str | None = None
    """Where it was redirected then."""


class CookieMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._offers: LRUCache[str | None, Sequence[Cookie]] = LRUCache(MAX_OFFERS)
        """The cookies that each page has set, by URL. Those of a seed are also under its site."""
        self._needs: LRUCache[str, Sequence[Cookie]] = LRUCache(MAX_OFFERS)
        """The cookies without which a URL was turned away."""
        self._needing: dict[str, set[str]] = defaultdict(set)
        """By site, the URLs that have given a page only with cookies that are not shared."""
        self._begun: set[str] = set()
        """The sites that have given a page."""
        self._trials: Counter[str] = Counter()
        self._follows = crawler.settings.getbool("REDIRECT_ENABLED")

    def process_request(self, request: Request) -> None:
        if (jar := self._jar) is None:
            return
        if fetch := self._ours(request):
            if _CHAIN not in request.meta and (needed := self._needs.get(request.url)):
                request.meta[_CHAIN] = _Chain(_unshared(jar, needed), is_trial=True)
            chain = request.meta.get(_CHAIN) or _Chain()
            offered = self._offers.get(fetch.entry.site, ()) if fetch.turn.with_cookies else ()
            if offered or chain.cookies:
                jar = jar.plus(chain.cookies, beneath=offered)
        elif not (FOR_ROBOTS in request.meta and site_of(request.url) in self._begun):
            return
        request.meta["dont_merge_cookies"] = True
        request.headers.pop("Cookie", None)
        jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if (jar := self._jar) is None or not (fetch := self._ours(request)):
            return response
        entry, chain = fetch.entry, request.meta.pop(_CHAIN, None) or _Chain()
        fresh = jar.make_cookies(response, request) if "Set-Cookie" in response.headers else []
        tried = list(chain.cookies)
        chain.cookies.extend(fresh)
        redirect = redirect_of(response, request.url) if self._follows else None
        is_refusal = response.status in (401, 403) or (redirect and response.status != 301)
        if is_refusal and self._extension.secrets.of(request.url).login:
            return response  # The session may be lost, which is the login's business.
        gate = redirect.target if isinstance(redirect, Redirect) else None
        if gate and gate == chain.gate and not chain.hops:
            return response  # An ordinary redirect: it leads there with cookies or without.
        if isinstance(redirect, Redirect) and (fresh or chain.hops):
            return self._redirected(fetch, jar, chain, redirect) or response
        if is_refusal and not chain.is_trial and (offered := self._untried(entry, gate, request)):
            self._trials[entry.site] += 1
            trial = _Chain(offered, is_trial=True, gate=gate)
            return request.replace(meta=request.meta | {_CHAIN: trial})
        is_page = not is_refusal and response.status < 400
        if is_page and chain.is_trial and tried:
            self._trials[entry.site] = 0
            if not chain.hops:
                self._let_in(entry, jar, _renewed(tried, fresh))
        if chain.cookies:
            self._note(entry, jar, chain.cookies, request, response)
        if is_page and not (redirect or entry.is_accessory):
            self._begun.add(entry.site)
        return response

    def _ours(self, request: Request) -> Fetch | None:
        """Return the fetch of a request that the frontier has made."""
        fetch = scheduler_of(self._crawler).fetch_of(request)
        return fetch if fetch and fetch.entry.request is None else None

    @cached_property
    def _jar(self) -> Jar | None:
        """The shared jar, which replaces Scrapy's if we follow links or log in."""
        stock = self._crawler.get_downloader_middleware(CookiesMiddleware)
        secrets = self._extension.secrets
        if stock is None or not (self._extension.job.seeds or secrets.has_logins):
            return None
        stock.jars[SECOND_JAR] = Jar(secrets.allows_http)
        stock.jars[None] = jar = Jar(secrets.allows_http).plus(stock.jars[None])
        return jar

    def _redirected(
        self, fetch: Fetch, jar: Jar, chain: _Chain, redirect: Redirect
    ) -> Request | None:
        """Return the next hop, unless the redirect is left to the frontier."""
        entry, request = fetch.entry, fetch.request
        scope, was_sent_here = self._extension.job.scope, fetch.turn.was_sent_here
        goes_back = redirect.target in (entry.url, entry.parent if was_sent_here else None)
        is_start = entry.site not in self._begun and (goes_back or entry.kind is Kind.SEED)
        new = _unshared(jar, chain.cookies)
        renewed = [cookie for cookie in chain.cookies if cookie not in new] if goes_back else []
        shared = renewed + new if is_start else renewed  # At the start, no known page can change.
        jar.update(shared)
        fetch.lets_in |= bool(shared)
        if goes_back and not is_start:
            self._needs[redirect.target], self._trials[entry.site] = new, 0
        if was_sent_here and not is_start:  # It may be a gate. Then its sources succeed with these.
            self._offers[entry.url], fetch.lets_in = chain.cookies, True
        usual = {_choice(cookie) for cookie in self._offers.get(entry.site, ())}
        is_move = redirect.status in PERMANENT and usual.issuperset(map(_choice, chain.cookies))
        is_plain = not chain.hops and (is_move or is_start)
        is_elsewhere = site_of(redirect.target) != entry.site
        if goes_back or is_elsewhere or is_plain or chain.hops >= scope.max_redirects:
            return None
        if scope.refusal(redirect.target) or acting.verdict(scope, redirect.target):
            return None
        chain.hops += 1
        hop = request.replace(url=redirect.target, meta=request.meta | {_CHAIN: chain})
        for name in ("If-None-Match", "If-Modified-Since"):
            hop.headers.pop(name, None)
        return hop

    def _let_in(self, entry: Entry, jar: Jar, cookies: Sequence[Cookie]) -> None:
        """Record that a refused URL works with these cookies, and share them once several do."""
        needing = self._needing[entry.site]
        needing.add(entry.url)
        self._needs[entry.url] = cookies
        if len(needing) >= NEEDED_BY:
            jar.update(cookies)
            del self._needing[entry.site]

    def _untried(self, entry: Entry, gate: str | None, request: Request) -> list[Cookie]:
        """Return the cookies to retry a refused request with: set before, but not yet sent."""
        if self._trials[entry.site] >= TRIALS:
            return []
        sent, sources = dict(cookies_in(request)), (gate, entry.parent, entry.site)
        offered = (cookie for source in sources for cookie in self._offers.get(source, ()))
        return [c for c in offered if c.name not in sent and goes_to(c, request.url)]

    def _note(
        self, entry: Entry, jar: Jar, cookies: Sequence[Cookie], request: Request, page: Response
    ) -> None:
        """Remember a page's cookies. Share a token that renews one, or that its links spell out."""
        self._offers[entry.url] = cookies
        if not entry.depth:
            self._offers.setdefault(entry.site, cookies)
        if tokens := [cookie for cookie in cookies if len(cookie.value or "") >= TOKEN]:
            known = {cookie.name for cookie in jar if goes_to(cookie, request.url)}
            known |= self._extension.secrets.of(request.url).cookies.keys()
            jar.update(c for c in tokens if c.name in known or f"={c.value}".encode() in page.body)


def _unshared(jar: Jar, cookies: Sequence[Cookie]) -> list[Cookie]:
    shared = set(map(identity, jar))
    return [cookie for cookie in cookies if identity(cookie) not in shared]


def _renewed(tried: Sequence[Cookie], fresh: Sequence[Cookie]) -> list[Cookie]:
    """Return the cookies that were tried, with the values that the answer has given them."""
    latest = {identity(cookie): cookie for cookie in fresh}
    return [latest.get(identity(cookie), cookie) for cookie in tried]


def _choice(cookie: Cookie) -> tuple[str, str | None]:
    """Return a cookie's name, and its value unless that is long enough to be a token."""
    return cookie.name, cookie.value if len(cookie.value or "") < TOKEN else None
