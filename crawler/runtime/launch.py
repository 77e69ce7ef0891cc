"""Run one crawl in a process of its own, and tell whether it has worked."""

from __future__ import annotations

import asyncio
import gc
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.settings import BaseSettings
from twisted.internet.defer import Deferred

from crawler.errors import UserError
from crawler.runtime import compat


def tune(settings: BaseSettings) -> None:
    """Make the process quicker. Call it before the spiders, and most modules, are imported."""
    if find_spec("uvloop"):
        settings.set("ASYNCIO_EVENT_LOOP", "uvloop.Loop", "command")
    # Imports and pages make many objects, and the collector would rescan all the others.
    gc.set_threshold(20_000, 10, 50)
    compat.import_downloader()
    compat.spare_remote_control(settings)


def spider_for(arguments: Mapping[str, Any]) -> str:
    """Return the name of our spider that takes these arguments."""
    return "topic" if arguments.keys() & {"topic", "examples", "avoid"} else "site"


def run(process: CrawlerProcessBase, crawler: Crawler, arguments: Mapping[str, Any]) -> None:
    """Crawl to the end. Raises UserError if the crawl has failed or lacks pages, and
    BrokenPipeError if the reader of its output has gone."""
    from crawler.runtime.extension import Extension

    errors: list[BaseException | None] = []

    def stop(cause: str, error: BaseException) -> None:
        if isinstance(error, BrokenPipeError):
            errors.append(error)
        Extension.of(crawler).batches.stop(cause)

    running = process.crawl(crawler, **arguments)
    if isinstance(running, Deferred):
        running.addErrback(lambda failure: errors.append(failure.value))
    elif isinstance(running, asyncio.Task):
        running.add_done_callback(lambda task: errors.append(task.exception()))
    compat.on_feed_failure(stop)
    gc.freeze()
    process.start()
    if error := next(filter(None, errors), None):
        raise error
    if fault := Extension.of(crawler).fault():
        raise UserError(fault)
