"""The downloader middleware that applies the rules."""

from __future__ import annotations

from scrapy import Request

from crawler.engine.url import State
from crawler.responses.failures import Skipped
from crawler.runtime.extension import Component
from crawler.scheduler import scheduler_of


class UrlMiddleware(Component):
    async def process_request(self, request: Request) -> None:
        scheduler = scheduler_of(self._crawler)
        if (fetch := scheduler.fetch_of(request)) is None or fetch.is_sent:
            return
        decision = await self._batches.decide(fetch.entry)
        fetch.is_sent = decision.state is State.FETCHING
        if not fetch.is_sent:
            scheduler.end(fetch)
            # The URL may have another turn, so the spider hears nothing yet.
            request.errback = None
            raise Skipped(f"{decision.state}: {request.url}")
