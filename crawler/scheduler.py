"""The scheduler: every URL gets its turn from the frontier, whoever asked for it."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.python.failure import Failure

from crawler.engine.events import (
    Answer,
    Answered,
    NoPage,
    Outcome,
    Page,
    Redirect,
    Requested,
    Retry,
    Turn,
    Unsent,
)
from crawler.engine.frontier.links import origin_of, target
from crawler.engine.url import PENDING, Entry, Kind
from crawler.responses.failures import failed
from crawler.runtime import compat
from crawler.runtime.components import INNER_SCHEDULER
from crawler.runtime.extension import Component

LOOKAHEAD = 256
"""A spider's requests that wait in the frontier, not in the project's scheduler. More let it put
more aliases off, and follow the project's own order less closely."""

PARENT = "dustcrawl_parent"
"""In a request's meta, the URL of the response that it was made from."""
_TICKET, _RETURNED = "dustcrawl_ticket", "dustcrawl_returned"


@dataclass
class Fetch:
    """A request for a URL of the frontier, from its turn until its answer."""

    turn: Turn
    request: Request
    ticket: int
    is_sent: bool = False
    status: int | None = None
    error: str = ""
    lets_in: bool = False
    page: Page | None = None
    """The page, once it is read. The engine gets it when the spider has made its items."""

    @property
    def entry(self) -> Entry:
        return self.turn.entry

    @property
    def is_spiders(self) -> bool:
        """Whether the spider asked for this very URL, and so hears of whatever it gives."""
        return self.entry.request is not None and self.entry.kind not in (Kind.FORM, Kind.PROBE)


class Scheduler(Component, BaseScheduler):
    """Hands out the frontier's URLs. It wraps the project's scheduler, for a spider's requests."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._inner = build_from_crawler(load_object(crawler.settings[INNER_SCHEDULER]), crawler)
        self._fetches: dict[int, Fetch] = {}
        self._ready: deque[Fetch] = deque()
        self._retries: dict[Entry, Request] = {}
        """A retry, or a request for rendering. It stays until a turn has brought its answer."""
        self._sends_referer = crawler.settings.getbool("REFERER_ENABLED")
        self._tickets, self._backlog = count(1), 0
        self._batches.listeners += [self._withdraw, self._take_turns]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def __len__(self) -> int:
        return len(self._inner) + len(self._ready) + self._backlog

    def open(self, spider: Spider) -> Any:
        compat.keep_concurrency(self._crawler)
        return getattr(self._inner, "open", lambda _: None)(spider)

    def close(self, reason: str) -> Any:
        """Return the unsent requests to the project's scheduler, for JOBDIR or a shared queue."""
        for entry in self._extension.run.unsent():
            if entry.state in PENDING or not self._batches.is_done:
                request = entry.request.replace(dont_filter=True)
                request.meta.setdefault(_RETURNED, not entry.request.dont_filter)
                self._inner.enqueue_request(request)
        return getattr(self._inner, "close", lambda _: None)(reason)

    def has_pending_requests(self) -> bool:
        return bool(self._ready or self._inner.has_pending_requests())

    def enqueue_request(self, request: Request) -> bool:
        """Take a request. A copy of one that is under way is reported as a retry or a redirect."""
        fetch = self._fetches.get(request.meta.pop(_TICKET, 0))
        if fetch and fetch.page is None:
            url, before, after = fetch.entry.url, fetch.request.meta, request.meta
            if after.get("retry_times", 0) > before.get("retry_times", 0):
                self.end(fetch, Retry(url, fetch.status, fetch.error))
                self._retries[fetch.entry] = request
                return True
            if after.get("redirect_times", 0) <= before.get("redirect_times", 0):
                fetch.request = request
                self._ready.append(fetch)
                return True
            status, link = after["redirect_reasons"][-1], target(request.url)
            status = status if isinstance(status, int) else 200
            self.end(fetch, Redirect(url, status, target=link[0] if link else url))
        return bool(self._inner.enqueue_request(request))

    def next_request(self) -> Request | None:
        if self._ready:
            fetch = self._ready.popleft()
            fetch.request.meta[_TICKET] = fetch.ticket
            return fetch.request
        self._end_the_lost()
        while self._backlog < LOOKAHEAD and (request := self._inner.next_request()):
            if request.method != "GET" or not (link := target(request.url)):
                return request  # type: ignore[no-any-return]
            meta, self._backlog = request.meta, self._backlog + 1
            insists = request.dont_filter and not meta.pop(_RETURNED, False)
            place = meta.get(PARENT), meta.get("depth", 0), request.priority
            self._batches.report(Requested(link[0], request, *place, insists))
        return None

    def fetch_of(self, request: Request | None) -> Fetch | None:
        """Return a request's fetch, or None if it had no turn, like a POST or robots.txt."""
        fetch = request and self._fetches.get(request.meta.get(_TICKET, 0))
        return fetch if fetch and fetch.request is request else None

    def end(self, fetch: Fetch, answer: Answer | None = None) -> None:
        if self._fetches.pop(fetch.ticket, None) is None:
            return
        if fetch.page or (answer and not isinstance(answer, Unsent)):
            self._retries.pop(fetch.entry, None)
        if answer:
            self._batches.report(Answered(fetch.entry, answer))

    def _withdraw(self, outcome: Outcome) -> None:
        """Return to the frontier the URLs of paused sites that still wait in the downloader.

        One that has had an answer, and is on a further hop, goes on.
        """
        fetches = list(self._fetches.values()) if outcome.paused else ()
        for fetch in (
            one for one in fetches if one.entry.site in outcome.paused and not one.status
        ):
            if compat.withdraw(self._crawler, fetch.request, IgnoreRequest("its site is paused")):
                fetch.request.errback = None  # The URL will have another turn.
                self.end(fetch, Unsent(fetch.entry.url))

    def _take_turns(self, outcome: Outcome) -> None:
        for turn in outcome.turns:
            entry = turn.entry
            if entry.kind is Kind.REQUEST and entry.request is None:
                lost = NoPage.failed(entry.url, None, "its request was another process's")
                self._batches.report(Answered(entry, lost))
                continue
            retry = self._retries.get(entry)
            request = retry.copy() if retry else self._request(turn)
            if turn.is_fresh or turn.etag or turn.modified:
                request.meta["dont_cache"] = True
            fetch = Fetch(turn, request, next(self._tickets))
            self._fetches[fetch.ticket] = fetch
            self._ready.append(fetch)
        if self._ready or outcome.backlog < self._backlog:
            compat.wake_engine(self._crawler)
        self._backlog = outcome.backlog

    def _request(self, turn: Turn) -> Request:
        entry = turn.entry
        meta = {"handle_httpstatus_all": True, "dont_redirect": True, "verbatim_url": True}
        meta["dont_retry"] = entry.kind is Kind.GUESS or (
            turn.with_cookies and entry.kind is Kind.PROBE
        )
        meta["allow_offsite"] = entry.kind is Kind.ASSET
        if (model := entry.request) is not None:
            if entry.kind not in (Kind.FORM, Kind.PROBE):
                return model.copy()  # type: ignore[no-any-return]
            return model.replace(url=entry.url, meta=model.meta | meta, errback=self._failed)  # type: ignore[no-any-return]
        origin = origin_of(entry.url)
        is_local = entry.parent is not None and origin_of(entry.parent) == origin
        headers = {
            "Referer": entry.parent if is_local and self._sends_referer else None,
            "If-None-Match": turn.etag and turn.etag.encode("latin-1"),
            "If-Modified-Since": turn.modified,
        }
        sent = {name: value for name, value in headers.items() if value}
        return Request(
            entry.url, headers=sent, meta=meta | {"depth": entry.depth}, errback=self._failed
        )

    def _failed(self, failure: Failure) -> None:
        if fetch := self.fetch_of(failure.request):  # type: ignore[attr-defined]
            self.end(fetch, failed(fetch.entry.url, failure.value or Exception()))

    def _end_the_lost(self) -> None:
        """Report the requests that a middleware or a callback has ended without any signal."""
        under_way = compat.in_progress(self._crawler)
        for fetch in [one for one in self._fetches.values() if one.request not in under_way]:
            page = fetch.page and replace(fetch.page, items="[]")
            self.end(fetch, page or NoPage.failed(fetch.entry.url, None, "a middleware ignored it"))


def scheduler_of(crawler: Crawler) -> Scheduler:
    scheduler = crawler.engine.scheduler
    assert isinstance(scheduler, Scheduler)
    return scheduler
