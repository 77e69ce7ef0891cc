"""One login's session: opening it, telling whether it is lost, and testing links that may act."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable

from cachetools import LRUCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.engine.causes import Cause
from crawler.logins.control import Control
from crawler.logins.fetching import fetch_form, fetch_once
from crawler.logins.form import LoginError, password_field, submission
from crawler.logins.logouts import Link, Logouts
from crawler.logins.second_session import SecondSession
from crawler.logins.signs import Signs, address_of
from crawler.runtime import compat
from crawler.runtime.credentials import Secrets
from crawler.runtime.downloading import Unavailable
from dust.rules.profile import Login

logger = logging.getLogger(__name__)

MAX_FAILURES = 3
"""Times in a row that sending the form may find the site down. More may lock the account."""
MAX_FUTILE = 3
"""Logins in a row after which the site may give no page. More may lock the account."""
MAX_FALSE_ALARMS = 3
"""Needless checks of the session in a row, after which a link to the form no longer causes one."""
LOGOUT_PROOFS = 2
"""Sessions that a link must end to count as a logout. A single one may have expired just then."""


class Session:
    def __init__(self, crawler: Crawler, login: Login, secrets: Secrets) -> None:
        self._crawler, self._login, self._secrets = crawler, login, secrets
        self.lock, self.logouts, self.signs = asyncio.Lock(), Logouts(), Signs(login)
        self.is_open = False
        self.number = 0
        """How many logins there have been."""
        self.under_way: set[Request] = set()
        self._control = Control(crawler, self.signs, self.logouts)
        self._second = SecondSession(crawler, login, self.signs, self._may_receive)
        self._failure: str | None = None
        self._pages: LRUCache[str, str] = LRUCache(10_000)
        """For each kind of link, one that has given a page."""
        self._failures = self._futile = self._false_alarms = 0
        self._has_guessed = False

    def gave_page(self, link: Link) -> None:
        self._control.candidates.append(link.url)
        self._pages.setdefault(link.kind, link.url)
        self._futile = 0

    async def open(self, url: str) -> None:
        """Log in, unless that is done. `url` is the page that is wanted first."""
        if self._failure:
            raise LoginError(self._failure)
        if self.is_open:
            return
        await self._drain()
        try:
            if self._futile >= MAX_FUTILE:
                raise LoginError("it is accepted, but the session does not last")
            await self._log_in(url)
        except LoginError as error:
            self._failure = str(error)
            raise
        self.is_open, self.number = True, self.number + 1
        self._futile += 1

    def close(self) -> None:
        logger.info("The session of %s was lost", self._login.url)
        self.is_open = False
        self.logouts.lost()

    async def is_lost(self) -> bool:
        """Return whether the session is lost. Without a control page, assume so the first time."""
        if await self._control.find():
            is_lost = await self._is_control_denied()
        else:
            is_lost, self._has_guessed = not self._has_guessed, True
        self._false_alarms = 0 if is_lost else self._false_alarms + 1
        if self._false_alarms >= MAX_FALSE_ALARMS:
            self.signs.link = None
        return is_lost

    async def sign_of(self, link: Link, page: str | None) -> Cause | None:
        """Return why a link on `page` may act: it logs out, or holds a token of the session."""
        if self.logouts.is_logout(link):
            return Cause.LOGOUT
        if page is None or not self._may_receive(page):
            return None
        if self._second.needs_test(link.url, page):
            await self._test_for_token(link.url, page)
        return Cause.SESSION_TOKEN if self._second.has_token(link.url, page) else None

    async def try_alone(
        self, request: Request, link: Link, add_cookies: Callable[[Request], None]
    ) -> Response | None:
        """Fetch a suspect link while no other is under way. Return None if it ends the session."""
        await self._drain()
        for _ in range(LOGOUT_PROOFS):
            await self._open_for_test(link.url)
            add_cookies(request)  # The copy would not be taken for a link's request.
            response = await fetch_once(self._crawler, request.copy())
            if not await self._is_control_denied():
                self.logouts.mark_harmless(link)
                return response.replace(request=request)
            self.is_open = False
        is_alone = not self.signs.looks_denied(response) and await self._has_harmless_twin(link)
        self.logouts.mark_logout(link, is_alone)
        logger.info("%s ends the session", link.url)
        return None

    async def _test_for_token(self, url: str, page: str) -> None:
        """Compare a link in two sessions. Other requests wait, as a site may allow only one."""
        await self._drain()
        logins = self._second.logins
        if not (is_open := await self._second.test(url, page)) and await self.is_lost():
            self.close()
            await self.open(url)
            is_open = await self._second.test(url, page)
        if is_open:
            self._futile = 0
        if self._second.logins > logins and await self._control.is_denied(page):
            await self._open_anew(url)

    def _may_receive(self, url: str) -> bool:
        return self._secrets.of(url).login == self._login

    async def _open_for_test(self, url: str) -> None:
        """Make sure of a live session and, if possible, of a control page that does not end it.

        A link that logs out may give a page too. As the control, it would make every tested link
        look like a logout. So a control must once be served twice in a row.
        """
        control = self._control
        await self.open(url)
        while await control.find():
            if await self._is_control_denied():
                await self._open_anew(url)
                if control.is_harmless or await self._is_control_denied():
                    return
            if control.is_harmless or not await self._is_control_denied():
                control.is_harmless = True
                return
            control.url = None
            await self._open_anew(url)

    async def _open_anew(self, url: str) -> None:
        self.is_open = False
        await self.open(url)

    async def _has_harmless_twin(self, link: Link) -> bool:
        """Return whether another link of its kind has given a page, and leaves a session alive."""
        if (twin := self._pages.get(link.kind, link.url)) == link.url:
            return False
        await self.open(link.url)
        await fetch_once(self._crawler, Request(twin))
        self.is_open = not await self._is_control_denied()
        return self.is_open

    async def _log_in(self, wanted: str) -> None:
        login, signs = self._login, self.signs
        form = await fetch_form(self._crawler, Request(login.url, NO_CALLBACK))
        address = address_of(form.url)
        if self.number and address != address_of(login.url) and not password_field(form, login):
            signs.forms.discard(address)
            return  # The site sends those who are logged in elsewhere.
        signs.forms.add(address)
        request = submission(form, login, self._may_receive)
        landing = await self._send(request)
        if signs.link and signs.link in landing.body:
            signs.link = None
        if landing.status >= 400 or password_field(landing, login):
            if not await self._gives_access(wanted):
                said = f"answers HTTP {landing.status}" if landing.status >= 400 else "asks again"
                raise LoginError(f"the site {said}; check the fields under [login]")
        elif address_of(landing.url) != address_of(request.url):
            self._control.candidates.append(landing.url)

    async def _send(self, form: Request) -> Response:
        try:
            landing = await fetch_form(self._crawler, form)
        except Unavailable as error:
            self._failures += 1
            raise error if self._failures < MAX_FAILURES else LoginError(error) from None
        self._failures = 0
        return landing

    async def _gives_access(self, wanted: str) -> bool:
        """Return whether the control, or else the wanted page, is served only with our cookies."""
        control = self._control
        is_denied = await (self._is_control_denied() if control.url else control.is_denied(wanted))
        return not is_denied and await control.is_denied(control.url or wanted, cookies=False)

    async def _is_control_denied(self) -> bool:
        """Fetch the control page, if there is one, and return whether it is denied."""
        if self._control.url is None:
            return False
        if not (is_denied := await self._control.is_denied(self._control.url)):
            self._futile = 0
        return is_denied

    async def _drain(self) -> None:
        """Wait for the requests under way. A late answer could end the next session."""
        while any(request in compat.in_progress(self._crawler) for request in self.under_way):
            await asyncio.sleep(0.01)
        self.under_way.clear()
