"""Finds a control: a page that is denied without the login's session, and served with it.

One denied page proves nothing, since the account may lack the right to see it. If the control is
denied too, the session is lost.
"""

from __future__ import annotations

from collections import deque

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.logins.fetching import TEST, fetch_once
from crawler.logins.logouts import Link, Logouts
from crawler.logins.signs import Signs

LATEST = 3
"""Pages that one search for a control tries. Each costs a fetch."""
MAX_TRIED = 12
"""Pages that all searches try. More find a control on a site that is mostly public."""


class Control:
    def __init__(self, crawler: Crawler, signs: Signs, logouts: Logouts) -> None:
        self._crawler, self._signs, self._logouts = crawler, signs, logouts
        self.url: str | None = None
        self.is_harmless = False
        """Whether fetching it has been seen to leave the session alive."""
        self.candidates: deque[str] = deque(maxlen=LATEST)
        """The latest pages that were served with the session."""
        self._tried: set[str] = set()

    async def find(self) -> bool:
        """Fetch candidates without cookies until one is denied. Return whether one has been."""
        for url in list(self.candidates):
            is_untried = url not in self._tried and len(self._tried) < MAX_TRIED
            if not self.url and is_untried and not self._logouts.is_logout(Link.of(url)):
                self.url = url if await self.is_denied(url, cookies=False) else None
                self._tried.add(url)
        return self.url is not None

    async def is_denied(self, url: str, cookies: bool = True) -> bool:
        """Fetch a page, and return whether the answer is one for a visitor who is logged out."""
        meta = TEST | {"dont_merge_cookies": not cookies}
        return self._signs.looks_denied(await fetch_once(self._crawler, Request(url, meta=meta)))
