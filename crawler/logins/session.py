"""One login's session.

An answer that looks like a wall proves nothing: the page may be closed to us by right. So a control
is fetched, a page that is known to be shut without the session and open with it.
"""

from __future__ import annotations

import asyncio
import logging
import re
from collections import Counter, deque
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from cachetools import LRUCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler import compat
from crawler.credentials import Secrets
from crawler.downloading import META, UNARCHIVED, download
from crawler.engine.events import Redirect
from crawler.logins.exits import Exits, Link
from crawler.logins.form import LoginError, password_field, submission
from crawler.middlewares.cookies import CookieMiddleware
from crawler.reading.answers import redirect_of
from crawler.reading.failures import in_words
from dust.rules.profile import Login

logger = logging.getLogger(__name__)

OWN = "dustcrawl_session"
"""In the meta of the requests that a session makes for itself."""
MAX_FAILURES = 3
"""Times in a row that the site may break down over the form."""
MAX_FUTILE = 3
"""Logins in a row after which the site has given no page."""
CANDIDATES = 12
"""Pages that are fetched without the session, in search of a control."""
NEEDLESS = 3
"""Controls in a row after which a link to the form no longer counts as a sign of a wall."""

_LOGIN = re.compile(r"(?i)^[\w:]*(log|sign)_?[io]n$")
"""Where one script serves all pages, a value such as this tells the form from them."""


class Unavailable(OSError):
    """The site is down. Scrapy retries the request, as after any OSError."""


class Session:
    def __init__(self, crawler: Crawler, login: Login, secrets: Secrets) -> None:
        self._crawler, self.login, self._secrets = crawler, login, secrets
        self.lock, self.exits = asyncio.Lock(), Exits()
        self.number = 0
        """Of the logins so far."""
        self.failure: str | None = None
        self.under_way: set[Request] = set()
        self.is_open = False
        self._control: str | None = None
        self._latest: deque[str] = deque(maxlen=3)
        self._public: set[str] = set()
        self._pages: LRUCache[str, str] = LRUCache(10_000)
        """For each kind of link, one that has given a page."""
        self._gates = {_address(login.url)}
        self._link = urlsplit(login.url).path.encode() if urlsplit(login.url).path[1:] else None
        self._counts: Counter[str] = Counter()

    def looks_shut(self, response: Response) -> bool:
        """A refusal, a detour to the form, or a page with the form or a link to it."""
        if isinstance(redirect := redirect_of(response, response.url), Redirect):
            return _address(redirect.target) in self._gates
        if response.status in (401, 403):
            return True
        has_link = self._link and any(
            self._link + end in response.body for end in (b'"', b"?", b"'")
        )
        return response.status == 200 and bool(has_link or password_field(response, self.login))

    def is_form(self, url: str) -> bool:
        return _address(url) in self._gates

    def gave_page(self, link: Link) -> None:
        self._latest.append(link.url)
        self._pages.setdefault(link.kind, link.url)
        self._counts["futile"] = 0

    async def open(self, url: str) -> None:
        """Log in, unless that is done. `url` is the page that is wanted first."""
        if self.failure:
            raise LoginError(self.failure)
        if self.is_open:
            return
        await self._drain()
        try:
            if self._counts["futile"] >= MAX_FUTILE:
                raise LoginError("it is accepted, but the session does not last")
            await self._submit(url)
        except LoginError as error:
            self.failure = str(error)
            raise
        self.is_open, self.number = True, self.number + 1
        self._counts["futile"] += 1

    def close(self) -> None:
        logger.info("The session of %s was lost", self.login.url)
        self.is_open = False
        self.exits.lost()

    async def is_lost(self) -> bool:
        """Without a control, a new login is the only test, and it is made once."""
        if await self._find_control():
            is_lost = await self._is_shut(self._control or "")
        else:
            is_lost = not self._counts["blind"]
            self._counts["blind"] += 1
        self._counts["needless"] = 0 if is_lost else self._counts["needless"] + 1
        self._link = self._link if self._counts["needless"] < NEEDLESS else None
        return is_lost

    async def try_alone(self, request: Request, link: Link) -> Response | None:
        """The answer to a suspect link, or None if it has twice ended a session that was alive."""
        await self._drain()
        for _ in range(2):
            await self.open(link.url)
            if not await self._find_control() or await self._is_shut(self._control or ""):
                self.is_open = self._control is None
                await self.open(link.url)
            if cookies := self._crawler.get_downloader_middleware(CookieMiddleware):
                cookies.process_request(request)  # It would not know the copy for a link's.
            response = await self._fetch(request.copy())
            if not (self._control and await self._is_shut(self._control)):
                self.exits.tried(link, is_exit=False, has_twin=False)
                return response.replace(request=request)
            self.is_open = False
        has_twin = self._pages.get(link.kind, link.url) != link.url and not self.looks_shut(
            response
        )
        self.exits.tried(link, is_exit=True, has_twin=has_twin and await self._is_harmless(link))
        logger.warning("%s ends the session, and is left; `exclude` would spare the test", link.url)
        return None

    async def _is_harmless(self, link: Link) -> bool:
        """Whether the other link of its kind leaves a session alive."""
        await self.open(link.url)
        await self._fetch(Request(self._pages[link.kind]))
        self.is_open = not await self._is_shut(self._control or "")
        return self.is_open

    async def _submit(self, url: str) -> None:
        form = await self._download(Request(self.login.url, NO_CALLBACK))
        self._gates.add(_address(form.url))
        if (
            self.number
            and _address(form.url) != _address(self.login.url)
            and not password_field(form, self.login)
        ):
            self._gates.discard(_address(form.url))
            return  # The site sends those who are logged in elsewhere.
        request = submission(form, self.login, lambda to: self._secrets.of(to).login == self.login)
        try:
            landing = await self._download(request)
        except Unavailable as error:
            self._counts["failures"] += 1
            raise error if self._counts["failures"] < MAX_FAILURES else LoginError(error) from None
        self._counts["failures"] = 0
        is_refused = landing.status >= 400 or password_field(landing, self.login)
        self._link = None if self._link and self._link in landing.body else self._link
        if is_refused and not await self._is_opened(self._control or url):
            said = f"answers HTTP {landing.status}" if landing.status >= 400 else "asks again"
            raise LoginError(f"the site {said}; check the fields under [login]")
        if not is_refused and _address(landing.url) != _address(request.url):
            self._latest.append(landing.url)

    async def _is_opened(self, url: str) -> bool:
        return not await self._is_shut(url) and await self._is_shut(url, dont_merge_cookies=True)

    async def _find_control(self) -> bool:
        for url in list(self._latest):
            is_untried = url not in self._public and len(self._public) < CANDIDATES
            if not self._control and is_untried and not self.exits.is_exit(Link.of(url)):
                is_shut = await self._is_shut(url, dont_merge_cookies=True)
                self._control = url if is_shut else None
                self._public.add(url)
        return self._control is not None

    async def _is_shut(self, url: str, **meta: Any) -> bool:
        is_shut = self.looks_shut(
            await self._fetch(Request(url, meta=meta | META | {UNARCHIVED: True}))
        )
        if url == self._control and not is_shut:
            self._counts["futile"] = 0
        return is_shut

    async def _fetch(self, request: Request) -> Response:
        request.meta.update(
            {OWN: True, "dont_cache": True, "dont_retry": True, "dont_redirect": True}
        )
        return await self._crawler.engine.download_async(request)

    async def _download(self, request: Request) -> Response:
        request.meta.update({OWN: True, UNARCHIVED: True, "dont_cache": True})
        try:
            response = await download(self._crawler, request)
        except IgnoreRequest as error:
            raise LoginError(in_words(error)) from None
        except Exception as error:
            raise Unavailable(f"the login failed: {in_words(error)}") from None
        if response.status >= 500 or response.status == 429:
            raise Unavailable(f"the login answers HTTP {response.status}")
        return response

    async def _drain(self) -> None:
        """A late answer could set a cookie of the old session, or end the new one."""
        while any(request in compat.in_progress(self._crawler) for request in self.under_way):
            await asyncio.sleep(0.01)
        self.under_way.clear()


def _address(url: str) -> str:
    """Less the parameters that may name the way back.

    >>> _address("http://a.test/in/?do=login&next=/p/1"), _address("https://a.test/in")
    ('a.test/in do=login', 'a.test/in')
    """
    parts = urlsplit(url)
    verbs = (f"{n}={v}" for n, v in parse_qsl(parts.query) if _LOGIN.search(v))
    return " ".join([parts.netloc + parts.path.rstrip("/"), *verbs])
