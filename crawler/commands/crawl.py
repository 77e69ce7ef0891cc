"""Scrapy's `crawl`, with plain errors and an exit status that tells whether it worked."""

from __future__ import annotations

import asyncio
import gc
import traceback
from argparse import Namespace
from importlib.util import find_spec
from typing import Any, ClassVar

from scrapy.commands import crawl
from scrapy.exceptions import UsageError
from twisted.internet.defer import Deferred

from crawler.errors import UserError
from crawler.runtime.compat import (
    create_crawler,
    import_downloader,
    on_feed_failure,
    spare_remote_control,
)
from crawler.tools.command import report


class Command(crawl.Command):
    # Only here, where Scrapy makes the event loop: a user's script may bring its own.
    default_settings: ClassVar[dict[str, Any]] = (
        {"ASYNCIO_EVENT_LOOP": "uvloop.Loop"} if find_spec("uvloop") else {}
    )

    def process_options(self, args: list[str], opts: Namespace) -> None:
        """It runs before the spiders, and with them most modules, are imported."""
        super().process_options(args, opts)
        # Imports and pages make many objects, and the collector would rescan all the others.
        gc.set_threshold(20_000, 10, 50)
        import_downloader()

    def run(self, args: list[str], opts: Namespace) -> None:
        process = self.crawler_process
        assert process is not None
        if len(args) != 1 or args[0] not in process.spider_loader.list():
            raise UsageError(f"name one spider: {', '.join(sorted(process.spider_loader.list()))}")
        from crawler.runtime.extension import Extension

        spare_remote_control(process.settings)
        crawler = create_crawler(self, args[0])
        running = process.crawl(crawler, **opts.spargs)
        if isinstance(running, Deferred):
            running.addErrback(lambda failure: self._failed(failure.value))
        elif isinstance(running, asyncio.Task):
            running.add_done_callback(lambda task: self._failed(task.exception()))
        on_feed_failure(lambda cause, _: Extension.of(crawler).batches.stop(cause))
        gc.freeze()
        process.start()
        if self.exitcode:
            return
        extension = Extension.of(crawler)
        if extension.batches.failure:
            advice = "-s DUSTCRAWL_RESUME=1 continues the crawl, and `scrapy export` has its pages"
            self.exitcode = report(f"{extension.batches.failure}; {advice}")
        elif extension.summary is None:
            self.exitcode = report("the crawl was cut short; -s DUSTCRAWL_RESUME=1 continues it")
        elif extension.stops:
            self.exitcode = report(f"{extension.stops[0]}; then -s DUSTCRAWL_RESUME=1 continues")
        elif not extension.summary.pages:
            self.exitcode = report(f"no page was fetched: {extension.summary.seed}")
        elif extension.summary.is_unfinished:
            self.exitcode = report("the crawl lacks pages; -s DUSTCRAWL_RESUME=1 continues it")

    def _failed(self, error: BaseException | None) -> None:
        if isinstance(error, UserError):
            self.exitcode = report(error)
        elif error:
            traceback.print_exception(error)
            self.exitcode = 1
