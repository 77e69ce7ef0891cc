"""Getting items into Scrapy's feeds, and hearing if that fails."""

from __future__ import annotations

import logging
from collections.abc import Callable

from scrapy.crawler import Crawler

_FEEDS = "scrapy.extensions.feedexport"


async def send_to_feeds(crawler: Crawler, item: object) -> None:
    """Pass an item that comes from no response through the pipelines."""
    scraper = crawler.engine.scraper
    await scraper.start_itemproc_async(item, response=None)
    # A scraper that began to close meanwhile looks again only when a response ends: perhaps never.
    if (slot := scraper.slot) and slot.closing and not slot.closing.called:
        scraper._check_if_closing()


def on_feed_failure(tell: Callable[[str], None]) -> None:
    """Scrapy only logs a traceback for each item, and exits as if all were well."""

    def intercept(record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if error is None or not (record.name == _FEEDS or "FeedExporter" in record.getMessage()):
            return True
        tell(f"the output could not be written: {error}")
        return False

    for name in (_FEEDS, "scrapy.utils.signal", "asyncio"):
        logging.getLogger(name).addFilter(intercept)
