"""The item pipeline, which drops the items of duplicate pages."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Sequence
from functools import partial
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.pipelines import ItemPipelineManager

from crawler.engine.events import Fate, Outcome, Page
from crawler.engine.omission import revised
from crawler.engine.url import OUTPUT, PENDING
from crawler.responses.failures import Skipped
from crawler.runtime import compat
from crawler.runtime.extension import Component, Extension

logger = logging.getLogger(__name__)


class NotOutput(DropItem):
    """The page is a duplicate, held, off the topic or unchanged."""


class DuplicatePipeline(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._fates: dict[int, deque[tuple[object, asyncio.Future[Fate]]]] = {}
        """The fates of the items that are on their way here, by the id of the item."""
        self._held: dict[str, Sequence[Any]] = {}
        """A spider's own items for each held page. The usual item is made again from the store."""
        self._releases: set[asyncio.Task[None]] = set()
        self._too_narrow: set[tuple[type, str]] = set()
        self._limit = crawler.settings.getint("CLOSESPIDER_ITEMCOUNT")
        self._waiting: Counter[str] = Counter()
        """If there is a limit, the number of items of each kept page that is still to be output."""
        self._batches.listeners.append(self._release)

    def expect(self, items: Sequence[Any], page: Page | None, fate: asyncio.Future[Fate]) -> None:
        for item in items:
            self._fates.setdefault(id(item), deque()).append((item, fate))
        if page and self._limit:
            fate.add_done_callback(partial(self._count, page.url, len(items)))
        if page and page.items is not None:
            url = page.url
            self._held.setdefault(url, items)
            fate.add_done_callback(lambda _: self._forget(url, items, fate.result()))

    async def process_item(self, item: Any) -> Any:
        if (expected := self._fates.get(id(item))) is None:
            return item
        _, future = expected.popleft()
        if not expected:
            del self._fates[id(item)]
        if not (fate := await asyncio.shield(future)).is_output:
            raise NotOutput(f"{fate.state}, {fate.reason}")
        changed = (
            revised(ItemAdapter(item), fate.revisions) if fate.revisions and is_item(item) else {}
        )
        for name, value in (*fate.fields.items(), *changed.items()):
            try:
                ItemAdapter(item)[name] = value
            except (KeyError, AttributeError, TypeError, ValueError):
                if (type(item), name) not in self._too_narrow:
                    self._too_narrow.add((type(item), name))
                    advice = "%s items lack %s: their class needs a writable field of that name"
                    logger.warning(advice, type(item).__name__, name)
        return item

    async def flush(self) -> None:
        """Output the items that are still held, and wait for the pipelines."""
        while self._held:
            self._send(self._held.popitem()[1], self._extension.run.unjudged)
        await asyncio.gather(*self._releases)

    def _count(self, url: str, items: int, fate: asyncio.Future[Fate]) -> None:
        """Close the spider once the items, with those that still wait, reach the limit."""
        if fate.result().is_pending and fate.result().state in OUTPUT:
            self._waiting[url] = items
        scraped = self._crawler.stats.get_value("item_scraped_count", 0)
        if self._waiting and 0 < self._limit <= scraped + self._waiting.total():
            close = self._crawler.engine.close_spider_async(reason="closespider_itemcount")
            self._limit, self._closing = 0, asyncio.ensure_future(close)

    def _forget(self, url: str, items: Sequence[Any], fate: Fate) -> None:
        if not fate.is_pending and self._held.get(url) is items:
            del self._held[url]

    def _release(self, outcome: Outcome) -> None:
        for url, fate, stored in outcome.released:
            items = self._held.pop(url, stored)
            self._waiting.pop(url, None)
            if fate.is_output:
                self._send(items, fate)

    def _send(self, items: Sequence[Any], fate: Fate) -> None:
        future = asyncio.get_running_loop().create_future()
        future.set_result(fate)
        self.expect(items, None, future)
        for item in items:
            task = asyncio.ensure_future(compat.send_to_pipelines(self._crawler, item))
            self._releases.add(task)
            task.add_done_callback(self._releases.discard)


class Pipelines(ItemPipelineManager):
    """Outputs held pages and calls the errbacks of skipped requests before pipelines close."""

    async def close_spider_async(self) -> None:
        crawler = self.crawler
        assert crawler is not None
        if extension := crawler.get_extension(Extension):
            await extension.batches.drain()
            for entry in extension.run.unsent() if extension.batches.is_done else ():
                if entry.request.errback and entry.state not in PENDING:
                    skip = Skipped(f"{entry.state}: {entry.reason}")
                    await compat.call_errback(crawler, entry.request, skip)
        if pipeline := crawler.get_item_pipeline(DuplicatePipeline):
            await pipeline.flush()
        await super().close_spider_async()


class QuietFormatter(LogFormatter):
    """Logs a dropped page without its item, and makes debug records only if they are shown."""

    def crawled(self, request: Request, response: Any, spider: Spider) -> Any:
        return super().crawled(request, response, spider) if _is_debugged("engine") else None

    def scraped(self, item: Any, response: Any, spider: Spider) -> Any:
        return super().scraped(item, response, spider) if _is_debugged("scraper") else None

    def dropped(
        self, item: Any, exception: BaseException, response: Any, spider: Spider
    ) -> LogFormatterResult:
        if not isinstance(exception, NotOutput):
            return super().dropped(item, exception, response, spider)
        return {"level": logging.DEBUG, "msg": "Not output: %s (%s)", "args": (response, exception)}


def _is_debugged(part: str) -> bool:
    log: logging.Logger | None = logging.getLogger(f"scrapy.core.{part}")
    while log and not (log.handlers and min(one.level for one in log.handlers) <= logging.DEBUG):
        log = log.parent
    return log is not None
