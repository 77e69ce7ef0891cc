"""Scrapy only logs that a feed cannot be written, for each item, and exits as if all were well."""

from __future__ import annotations

import logging
from collections.abc import Callable

_FEEDS = "scrapy.extensions.feedexport"


def on_feed_failure(tell: Callable[[str], None]) -> None:
    """Have each such error told in a line, in place of its traceback."""

    def intercept(record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if error is None or not (record.name == _FEEDS or "FeedExporter" in record.getMessage()):
            return True
        tell(f"the output could not be written: {error}")
        return False

    for name in (_FEEDS, "scrapy.utils.signal", "asyncio"):
        logging.getLogger(name).addFilter(intercept)
