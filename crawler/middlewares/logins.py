"""Logs in before a site's first request, and again when its session is lost."""

from __future__ import annotations

import logging
from typing import NamedTuple, NoReturn

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler.engine.causes import Cause
from crawler.engine.events import Retry, Stopped
from crawler.engine.frontier import acting
from crawler.engine.url import Kind
from crawler.errors import UserError
from crawler.logins.fetching import OWN
from crawler.logins.form import LoginError
from crawler.logins.logouts import Link
from crawler.logins.session import Session
from crawler.middlewares.cookies import CookieMiddleware
from crawler.responses.failures import Refused
from crawler.runtime.downloading import UNARCHIVED
from crawler.runtime.extension import Component
from crawler.scheduler import Fetch, scheduler_of
from dust.rules.profile import Login
from dust.url import site_of

logger = logging.getLogger(__name__)

MAX_TRIES = 8
"""Times that a request is repeated for a lost session. Then its response is accepted."""
SUSPECT_TRIES = 3
"""Repeats after which a request is tested as a possible logout, while the site's others wait."""

_SENT = "dustcrawl_sent"


class _Sent(NamedTuple):
    link: Link
    session: int
    """The number of the login under which it was sent."""
    tries: int


class LoginMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self._extension.secrets.has_logins:
            raise NotConfigured
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise UserError("a rule file has a [login], which needs COOKIES_ENABLED")
        self._sessions: dict[Login, Session] = {}
        self._stopped: set[str] = set()

    async def process_request(self, request: Request) -> Response | None:
        if (session := self._session(request)) is None:
            return None
        fetch, scope = scheduler_of(self._crawler).fetch_of(request), self._extension.job.scope
        link = Link.of(request.url, (request.headers.get("Referer") or b"").decode("latin-1"))
        before: _Sent | None = request.meta.get(_SENT) if fetch else None
        tries = before.tries if before else 0
        request.meta.pop(UNARCHIVED, None)
        async with session.lock:
            try:
                if fetch and fetch.turn.meets_wall and not before:
                    session.close()
                await session.open(request.url)
                is_suspect = session.logouts.is_suspect(link) or tries >= SUSPECT_TRIES
                sign, response = await session.sign_of(link, self._source(fetch)), None
                if is_suspect and request.method == "GET" and not sign:
                    response = await session.try_alone(request, link, self._add_cookies)
                    sign = None if response else Cause.LOGOUT
            except LoginError as error:
                self._stop(request, error)
            is_restored = fetch and fetch.turn.is_restored
            if sign and not is_restored and acting.verdict(scope, link.url, sign):
                raise Refused(sign)
            if sign is Cause.LOGOUT:  # The user wants it all the same, so any answer stands.
                tries = MAX_TRIES
            if response:
                request.meta.pop(_SENT, None)
                request.meta[UNARCHIVED] = True  # The copy that was fetched is in the archive.
            else:
                request.meta[_SENT] = _Sent(before.link if before else link, session.number, tries)
                session.logouts.sent(link)
                session.under_way.add(request)
            return response

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if (session := self._session(request)) is None or _SENT not in request.meta:
            return response
        session.under_way.discard(request)
        sent: _Sent = request.meta.pop(_SENT)
        if unpacker := self._crawler.get_downloader_middleware(HttpCompressionMiddleware):
            unpacked = unpacker.process_response(request, response)
            response = unpacked if isinstance(unpacked, Response) else response
        if not session.signs.looks_denied(response):
            if response.status == 200 and request.url == sent.link.url:
                session.gave_page(sent.link)
            return response
        is_form = session.signs.is_form(sent.link.url)
        if is_form or sent.tries >= MAX_TRIES or request.method != "GET":
            return response
        async with session.lock:
            if sent.session == session.number and session.is_open:
                if not await session.is_lost():
                    return response
                session.close()
        meta = request.meta | {_SENT: sent._replace(tries=sent.tries + 1), "dont_cache": True}
        return request.replace(url=sent.link.url, meta=meta, dont_filter=True)

    def process_exception(self, request: Request, exception: Exception) -> None:
        if session := self._session(request):
            session.under_way.discard(request)

    def _add_cookies(self, request: Request) -> None:
        if cookies := self._crawler.get_downloader_middleware(CookieMiddleware):
            cookies.process_request(request)

    def _source(self, fetch: Fetch | None) -> str | None:
        """Return the page on which the crawl has found a link that it follows by itself."""
        if fetch is None or fetch.entry.kind is not Kind.LINK or fetch.entry.request is not None:
            return None
        return fetch.entry.parent if fetch.turn.found_on_page else None

    def _session(self, request: Request) -> Session | None:
        if OWN in request.meta or request.meta.get("dont_obey_robotstxt"):
            return None
        if (login := self._extension.secrets.of(request.url).login) is None:
            return None
        if login not in self._sessions:
            self._sessions[login] = Session(self._crawler, login, self._extension.secrets)
        return self._sessions[login]

    def _stop(self, request: Request, error: LoginError) -> NoReturn:
        """Give up a request's site. Its URLs stay in the queue, for a resumed crawl."""
        scheduler, site = scheduler_of(self._crawler), site_of(request.url)
        cause = f"the login to {site} failed: {error}"
        if site not in self._stopped:
            self._stopped.add(site)
            self._batches.report(Stopped(request.url, cause))
        if fetch := scheduler.fetch_of(request):
            scheduler.end(fetch, Retry(fetch.entry.url))
            request.errback = request.errback if fetch.is_spiders else None
        raise Refused(Cause.UNUSABLE, fault=cause)
