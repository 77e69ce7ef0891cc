"""The spider middleware that sends a page for its verdict, together with its items."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.items import with_items
from crawler.pipelines import DuplicatePipeline
from crawler.runtime.extension import Component
from crawler.scheduler import PARENT, scheduler_of


class ItemMiddleware(Component):
    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        """Yield requests at once, and items when the callback has made them all."""
        scheduler, items, failure = scheduler_of(self._crawler), [], None
        fetch = scheduler.fetch_of(response.request)
        try:
            async for output in result:
                if isinstance(output, Request):
                    output.meta[PARENT] = fetch.entry.url if fetch else None
                if isinstance(output, Request) or fetch is None:
                    yield output
                elif output is not None:
                    items.append(output)
        except Exception as error:
            failure = error
        if fetch and fetch.page:
            scheduler.end(fetch)
            page = with_items(fetch.page, items, response.url, self._extension.options)
            fate = self._batches.judge(fetch.entry, page)
            if pipeline := self._crawler.get_item_pipeline(DuplicatePipeline):
                pipeline.expect(items, page, fate)
        for item in items:
            yield item
        if failure:
            raise failure
