"""The downloader middleware that applies the rules."""

from __future__ import annotations

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from crawler.extension import Component
from crawler.scheduler import scheduler_of


class Skipped(IgnoreRequest):
    """The URL is an alias, part of a trap, or in a barren family."""


class UrlMiddleware(Component):
    async def process_request(self, request: Request) -> None:
        scheduler = scheduler_of(self._crawler)
        if (fetch := scheduler.fetch_of(request)) is None or fetch.is_sent:
            return
        action = await self._batches.decide(fetch.entry)
        self._crawler.stats.inc_value(f"dustcrawl/action/{action}")
        fetch.is_sent = action.sends
        if not action.sends:
            scheduler.end(fetch)
            # The URL may have another turn, so the spider hears nothing yet.
            request.errback = None
            raise Skipped(f"{action}: {request.url}")
