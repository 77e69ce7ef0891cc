"""Every use of a name that Scrapy does not promise to keep. A test fails when one changes."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Container
from copy import copy
from importlib import import_module
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.commands import BaseRunSpiderCommand
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.log import get_scrapy_root_handler
from twisted.python.failure import Failure

from crawler.errors import UserError

if TYPE_CHECKING:
    from scrapy.core.downloader import Slot
    from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler

_FEEDS = "scrapy.extensions.feedexport"


def is_crawl(crawler: Crawler) -> bool:
    """Whether a crawler runs a real crawl, unlike under `shell`, `fetch`, `parse` and `check`."""
    return crawler.crawling and not crawler.spidercls.start.__module__.startswith("scrapy.commands")


def create_crawler(command: BaseRunSpiderCommand, spider: type[Spider] | str) -> Crawler:
    return command._create_crawler(spider)


def wake_engine(crawler: Crawler) -> None:
    """Have Scrapy ask the scheduler again, and see whether the spider is idle."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def in_progress(crawler: Crawler) -> Container[Request]:
    """Return the requests that are in the downloader, or whose outcome is with the spider."""
    return slot.inprogress if (slot := crawler.engine._slot) else ()


async def call_errback(crawler: Crawler, request: Request, error: Exception) -> None:
    await crawler.engine.scraper._scrape(Failure(error), request)  # type: ignore[no-untyped-call]


async def send_to_pipelines(crawler: Crawler, item: object) -> None:
    """Pass an item that comes from no response through the pipelines and to the feeds."""
    scraper = crawler.engine.scraper
    await scraper.start_itemproc_async(item, response=None)
    # A scraper that began to close meanwhile looks again only when a response ends: perhaps never.
    if (slot := scraper.slot) and slot.closing and not slot.closing.called:
        scraper._check_if_closing()


def set_concurrency(crawler: Crawler, request: Request, concurrency: int) -> None:
    """Set the concurrency of a request's slot, as DOWNLOAD_SLOTS would if it took patterns."""
    downloader = crawler.engine.downloader
    slots = downloader.per_slot_settings
    slots.setdefault(downloader.get_slot_key(request), {})["concurrency"] = concurrency


def keep_concurrency(crawler: Crawler) -> None:
    """Count each download as it starts. Scrapy counts it later, and so exceeds the limit."""
    downloader = crawler.engine.downloader
    start = downloader._wait_for_download

    def counted(slot: Slot, request: Request, *others: Any) -> Any:
        slot.transferring.add(request)
        return start(slot, request, *others)

    vars(downloader)["_wait_for_download"] = counted


def withdraw(crawler: Crawler, request: Request, error: Exception) -> bool:
    """End a request with an error if it still waits in the downloader. Return whether it did."""
    downloader = crawler.engine.downloader
    slot = downloader.slots.get(downloader.get_slot_key(request))
    queued = next((one for one in slot.queue if one[0] is request), None) if slot else None
    if slot and queued:
        slot.queue.remove(queued)
        queued[1].errback(error)
    return queued is not None


def with_pool(handler: HTTP11DownloadHandler, wrap: Callable[[Any], Any]) -> HTTP11DownloadHandler:
    """Return a copy of a download handler that gets its connections through a wrapped pool."""
    other = copy(handler)
    other._pool = wrap(handler._pool)
    return other


def import_downloader() -> None:
    """Import the downloader early. Its import searches all loaded modules many times."""
    import_module("scrapy.core.downloader.contextfactory")


def spare_remote_control(settings: BaseSettings) -> None:
    """Keep Scrapy from importing that extension when it is off, which slows the start."""
    if not settings.getbool("REMOTE_CONTROL_ENABLED"):
        settings["EXTENSIONS_BASE"].pop("scrapy.extensions.remote_control.RemoteControl", None)


def on_feed_failure(tell: Callable[[str, BaseException], None]) -> None:
    """Call `tell` when a feed cannot be written. Scrapy would only log that, and exit with 0."""

    def intercept(record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if error is None or not (record.name == _FEEDS or "FeedExporter" in record.getMessage()):
            return True
        tell(f"the output could not be written: {error}", error)
        return False

    for name in (_FEEDS, "scrapy.utils.signal", "asyncio"):
        logging.getLogger(name).addFilter(intercept)


def log_to_stderr() -> None:
    """Point Scrapy's log at the current sys.stderr, which the progress line replaces."""
    if type(handler := get_scrapy_root_handler()) is logging.StreamHandler:
        handler.setStream(sys.stderr)


def log_user_errors_plainly() -> None:
    """Log a UserError without its traceback, where Scrapy leaves it to the event loop's log."""
    for name in ("asyncio", "twisted"):
        logging.getLogger(name).addFilter(_without_traceback)


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(error := record.exc_info[1], UserError):
        record.msg, record.args, record.exc_info = str(error), (), None
    return True
