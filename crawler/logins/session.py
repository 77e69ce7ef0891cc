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
from crawler.logins.exits import Exits, Link
from crawler.logins.fetching import Unavailable, fetch_form, fetch_once
from crawler.logins.form import LoginError, password_field, submission
from crawler.logins.signs import Signs, address_of
from crawler.logins.witness import Witness
from crawler.runtime import compat
from crawler.runtime.credentials import Secrets
from dust.rules.profile import Login

logger = logging.getLogger(__name__)

MAX_FAILURES = 3
"""Times in a row that sending the form may find the site down. More may lock the account."""
MAX_FUTILE = 3
"""Logins in a row after which the site may give no page. More may lock the account."""
MAX_FALSE_ALARMS = 3
"""Controls in a row that find the session alive. Then a link to the form is no sign of a loss."""
EXIT_PROOFS = 2
"""Live sessions that a link must end to be left. One may have expired just then."""


class Session:
    def __init__(self, crawler: Crawler, login: Login, secrets: Secrets) -> None:
        self._crawler, self._login, self._secrets = crawler, login, secrets
        self.lock, self.exits, self.signs = asyncio.Lock(), Exits(), Signs(login)
        self.is_open = False
        self.number = 0
        """How many logins there have been."""
        self.under_way: set[Request] = set()
        self._control = Control(crawler, self.signs, self.exits)
        self._witness = Witness(crawler, login, self.signs, self._may_receive)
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
        self.exits.lost()

    async def is_lost(self) -> bool:
        """Without a control, a new login is the only test, and it is made once."""
        if await self._control.find():
            is_lost = await self._is_control_shut()
        else:
            is_lost, self._has_guessed = not self._has_guessed, True
        self._false_alarms = 0 if is_lost else self._false_alarms + 1
        if self._false_alarms >= MAX_FALSE_ALARMS:
            self.signs.link = None
        return is_lost

    async def sign_of(self, link: Link, page: str | None) -> Cause | None:
        """Return what tests show a link to do. `page` is where the crawl itself has found it."""
        if self.exits.is_exit(link):
            return Cause.LOGOUT
        if page is None or not self._may_receive(page):
            return None
        if self._witness.needs_test(link.url, page):
            await self._test_for_token(link.url, page)
        return Cause.SESSION_TOKEN if self._witness.has_token(link.url, page) else None

    async def try_alone(
        self, request: Request, link: Link, add_cookies: Callable[[Request], None]
    ) -> Response | None:
        """Fetch a suspect link while no other is under way. None says that it ends the session."""
        await self._drain()
        for _ in range(EXIT_PROOFS):
            await self._open_for_test(link.url)
            add_cookies(request)  # The copy would not be taken for a link's request.
            response = await fetch_once(self._crawler, request.copy())
            if not await self._is_control_shut():
                self.exits.mark_harmless(link)
                return response.replace(request=request)
            self.is_open = False
        is_alone = not self.signs.looks_shut(response) and await self._has_harmless_twin(link)
        self.exits.mark_exit(link, is_alone)
        logger.info("%s ends the session", link.url)
        return None

    async def _test_for_token(self, url: str, page: str) -> None:
        """No request is under way meanwhile, since a site may allow only one session at a time."""
        await self._drain()
        logins = self._witness.logins
        if not (is_open := await self._witness.test(url, page)) and await self.is_lost():
            self.close()
            await self.open(url)
            is_open = await self._witness.test(url, page)
        if is_open:
            self._futile = 0
        if self._witness.logins > logins and await self._control.is_shut(page):
            await self._open_anew(url)

    def _may_receive(self, url: str) -> bool:
        return self._secrets.of(url).login == self._login

    async def _open_for_test(self, url: str) -> None:
        """Have a live session, and if possible a control that does not end it.

        A link that logs out may give a page too. As the control, it would put the blame on every
        link that is tested. So a control must once be open twice in a row.
        """
        control = self._control
        await self.open(url)
        while await control.find():
            if await self._is_control_shut():
                await self._open_anew(url)
                if control.is_harmless or await self._is_control_shut():
                    return
            if control.is_harmless or not await self._is_control_shut():
                control.is_harmless = True
                return
            control.url = None
            await self._open_anew(url)

    async def _open_anew(self, url: str) -> None:
        self.is_open = False
        await self.open(url)

    async def _has_harmless_twin(self, link: Link) -> bool:
        """Whether another link of its kind has given a page, and leaves a session alive."""
        if (twin := self._pages.get(link.kind, link.url)) == link.url:
            return False
        await self.open(link.url)
        await fetch_once(self._crawler, Request(twin))
        self.is_open = not await self._is_control_shut()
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
        """Whether the control, or else the wanted page, is open with our cookies and only so."""
        control = self._control
        is_shut = await (self._is_control_shut() if control.url else control.is_shut(wanted))
        return not is_shut and await control.is_shut(control.url or wanted, cookies=False)

    async def _is_control_shut(self) -> bool:
        """False if there is no control."""
        if self._control.url is None:
            return False
        if not (is_shut := await self._control.is_shut(self._control.url)):
            self._futile = 0
        return is_shut

    async def _drain(self) -> None:
        """Wait for the requests under way. A late answer could end the next session."""
        while any(request in compat.in_progress(self._crawler) for request in self.under_way):
            await asyncio.sleep(0.01)
        self.under_way.clear()
