"""The downloader middlewares that apply the rules to a request, and note why it has failed."""

from __future__ import annotations

from scrapy import Request

from crawler.engine.url import State
from crawler.responses.failures import Skipped, in_words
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


class ErrorMiddleware(Component):
    """Records why a download failed, before Scrapy's retry middleware hides the error."""

    def process_exception(self, request: Request, exception: Exception) -> None:
        if fetch := scheduler_of(self._crawler).fetch_of(request):
            fetch.error = in_words(exception)
