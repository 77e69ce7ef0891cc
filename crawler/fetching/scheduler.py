"""The scheduler of dustcrawl's own spiders. The frontier does the choosing, so it does little."""

from __future__ import annotations

from collections import deque
from typing import Self

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from crawler.messages import Fetch, Retry
from crawler.relay import Relay

FETCH = "dustcrawl_fetch"
"""In a request's meta, what the frontier handed out."""


class Scheduler(BaseScheduler):
    """Passes on what the frontier hands out. Retries go back to it, to wait for their turn."""

    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._requests: deque[Request] = deque()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Relay.of(crawler))

    def has_pending_requests(self) -> bool:
        return bool(self._requests)

    def enqueue_request(self, request: Request) -> bool:
        fetch: Fetch | None = request.meta.get(FETCH)
        if fetch and request.meta.get("retry_times", 0) > fetch.tries:
            self._relay.report(Retry(fetch.url))
        else:
            self._requests.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._requests.popleft() if self._requests else None
