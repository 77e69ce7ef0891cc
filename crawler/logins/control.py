"""A session's control: a page that is known to be shut without the session, and open with it.

An answer that looks shut proves nothing, since that page may be closed to us by right. If the
control is shut too, the session is lost.
"""

from __future__ import annotations

from collections import deque

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.logins.exits import Exits, Link
from crawler.logins.fetching import fetch_once
from crawler.logins.signs import Signs
from crawler.runtime.downloading import META, UNARCHIVED

LATEST = 3
"""Pages that one search for a control tries. Each costs a fetch."""
MAX_TRIED = 12
"""Pages that all searches try. More find a control on a site that is mostly public."""


class Control:
    def __init__(self, crawler: Crawler, signs: Signs, exits: Exits) -> None:
        self._crawler, self._signs, self._exits = crawler, signs, exits
        self.url: str | None = None
        self.is_harmless = False
        """Whether fetching it has been seen to leave the session alive."""
        self.candidates: deque[str] = deque(maxlen=LATEST)
        """The latest pages that were open with the session."""
        self._tried: set[str] = set()

    async def find(self) -> bool:
        """Whether there is a control. Until there is, candidates are fetched without cookies."""
        for url in list(self.candidates):
            is_untried = url not in self._tried and len(self._tried) < MAX_TRIED
            if not self.url and is_untried and not self._exits.is_exit(Link.of(url)):
                self.url = url if await self.is_shut(url, cookies=False) else None
                self._tried.add(url)
        return self.url is not None

    async def is_shut(self, url: str, cookies: bool = True) -> bool:
        meta = ({} if cookies else {"dont_merge_cookies": True}) | META | {UNARCHIVED: True}
        return self._signs.looks_shut(await fetch_once(self._crawler, Request(url, meta=meta)))
