"""Finds session tokens in links: values that differ when a second session fetches the same page."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK

from crawler.engine.frontier.links import targets
from crawler.engine.frontier.tokens import Slot, possible_tokens
from crawler.logins.fetching import TEST, fetch_form, fetch_once
from crawler.logins.form import LoginError, submission
from crawler.logins.jar import SECOND_JAR
from crawler.logins.signs import Signs
from crawler.responses.hrefs import in_page
from crawler.responses.media_types import HTML_TYPES
from crawler.responses.responses import received
from crawler.runtime.downloading import Unavailable, is_outage
from dust.rules.profile import Login
from fingerprints.reading.markup import parse_html

MAX_TESTS = 3
"""Pages that are fetched again to judge one place in URLs, if they no longer have such a link."""

_Values = dict[Slot, set[str]]


class SecondSession:
    def __init__(
        self, crawler: Crawler, login: Login, signs: Signs, may_receive: Callable[[str], bool]
    ) -> None:
        self._crawler, self._login, self._signs = crawler, login, signs
        self._may_receive = may_receive
        self._holds_token: dict[Slot, bool] = {}
        self._tests: Counter[Slot] = Counter()
        self._has_failed = False
        self.logins = 0

    def has_token(self, url: str, page: str) -> bool:
        """Return whether the tests so far show that a link of a page carries a token."""
        return any(self._holds_token.get(slot) for slot in _slots(url, page))

    def needs_test(self, url: str, page: str) -> bool:
        slots = _slots(url, page) - self._holds_token.keys()
        return any(self._tests[slot] < MAX_TESTS for slot in slots)

    async def test(self, url: str, page: str) -> bool:
        """Compare a link's page in both sessions. Return False if the first is denied it."""
        ours, slots = await self._values(page, jar=None), _slots(url, page)
        if ours and slots & ours.keys() - self._holds_token.keys():
            await self._compare(page, ours)
        self._tests.update(slots)
        return ours is not None

    async def _compare(self, page: str, ours: _Values) -> None:
        """Record which values are tokens. Unlike a clock, a token is constant within a session."""
        theirs = await self._second_values(page) or {}
        differing = {slot for slot in theirs if theirs[slot].isdisjoint(ours.get(slot, ()))}
        again = (differing and await self._values(page, SECOND_JAR)) or theirs
        for slot, values in ours.items():
            if slot in theirs:
                is_token = slot in differing and again.get(slot) == theirs[slot]
            else:  # Without a comparison: an identifier would have several values.
                is_token = bool(slot.parameter) and len(values) == 1
            self._holds_token.setdefault(slot, is_token)

    async def _second_values(self, page: str) -> _Values | None:
        """Return a page's possible tokens in the second session, or None if there can be none.

        A refused login is not tried again, since that may lock the account.
        """
        if self._has_failed:
            return None
        if self.logins and (values := await self._values(page, SECOND_JAR)) is not None:
            return values
        self._has_failed, self.logins = True, self.logins + 1
        meta = {"cookiejar": SECOND_JAR}
        try:
            form = await fetch_form(self._crawler, Request(self._login.url, NO_CALLBACK, meta=meta))
            filled = submission(form, self._login, self._may_receive)
            await fetch_form(self._crawler, filled.replace(meta=meta))
        except (LoginError, Unavailable):
            return None
        self._has_failed = False  # Also if the next request fails, since that is no refusal.
        values = await self._values(page, SECOND_JAR)
        self._has_failed = values is None
        return values

    async def _values(self, page: str, jar: str | None) -> _Values | None:
        """Return the possible tokens in a page's links, or None if the page is denied."""
        meta = TEST | {"cookiejar": jar}
        answer = await fetch_once(self._crawler, Request(page, meta=meta))
        if is_outage(answer):
            raise Unavailable(f"the page with the link answers HTTP {answer.status}")
        response, values = received(answer), defaultdict(set)
        if response.status == 200 and response.kind in HTML_TYPES:
            links = in_page(parse_html(response.text), response, nofollow=False).links
            for found in possible_tokens(targets(links, page), page).values():
                for slot, value in found.items():
                    values[slot].add(value)
        return None if not values and self._signs.looks_denied(answer) else dict(values)


def _slots(url: str, page: str) -> set[Slot]:
    return set(possible_tokens([url], page).get(url, ()))
