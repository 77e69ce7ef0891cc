"""The item pipeline, which drops the items of duplicate pages."""

from __future__ import annotations

import logging
from contextlib import suppress
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.pipelines import ItemPipelineManager

from crawler.relay import Relay


class NotOutput(DropItem):
    """The page is a duplicate, held, off the topic or unchanged."""


class DuplicatePipeline:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Relay.of(crawler))

    async def process_item(self, item: Any) -> Any:
        if (fate := await self._relay.items.fate_of(item)) is None:
            return item
        if not fate.is_output:
            raise NotOutput(f"{fate.state}, {fate.reason}")
        for name, value in fate.fields.items():
            # An item class takes only the fields that it declares.
            with suppress(KeyError):
                ItemAdapter(item)[name] = value
        return item


class Pipelines(ItemPipelineManager):
    """Lets held pages through before any pipeline closes."""

    async def close_spider_async(self) -> None:
        assert self.crawler is not None
        await Relay.of(self.crawler).drain()
        await super().close_spider_async()


class QuietFormatter(LogFormatter):
    """The worker logs each drop in a line; Scrapy would add the whole item as a warning."""

    def dropped(
        self, item: Any, exception: BaseException, response: Any, spider: Spider
    ) -> LogFormatterResult:
        if isinstance(exception, NotOutput):
            return {
                "level": logging.DEBUG,
                "msg": "Not output: %s (%s)",
                "args": (response, exception),
            }
        return super().dropped(item, exception, response, spider)
