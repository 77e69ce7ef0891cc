"""Scrapy's `crawl`, with plain errors and an exit status that tells whether it worked."""

from __future__ import annotations

import asyncio
import gc
import traceback
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from scrapy.commands import crawl
from scrapy.exceptions import UsageError
from twisted.internet.defer import Deferred

from crawler.command import report, spare_remote_control
from crawler.errors import UserError
from crawler.output.feeds import on_feed_failure

if TYPE_CHECKING:
    from crawler.relay import Relay


class Command(crawl.Command):
    def run(self, args: list[str], opts: Namespace) -> None:
        process = self.crawler_process
        assert process is not None
        if len(args) != 1 or args[0] not in process.spider_loader.list():
            raise UsageError(f"name one spider: {', '.join(sorted(process.spider_loader.list()))}")
        from crawler.relay import Relay

        spare_remote_control(process.settings)
        crawler = self._create_crawler(args[0])
        running = process.crawl(crawler, **opts.spargs)
        if isinstance(running, Deferred):
            running.addErrback(lambda failure: self._failed(failure.value))
        elif isinstance(running, asyncio.Task):
            running.add_done_callback(lambda task: self._failed(task.exception()))
        on_feed_failure(lambda cause: Relay.of(crawler).stop(cause))
        # A page makes many short-lived objects, and the collector would rescan all the others.
        gc.freeze()
        gc.set_threshold(20_000, 10, 50)
        process.start()
        if self.exitcode:
            return
        relay = Relay.of(crawler)
        if relay.failure:
            _record_failure(relay)
            advice = "-s DUSTCRAWL_RESUME=1 continues the crawl, and `scrapy export` has its pages"
            self.exitcode = report(f"{relay.failure}; {advice}")
        elif relay.summary is None:
            self.exitcode = report("the crawl was cut short; -s DUSTCRAWL_RESUME=1 continues it")
        elif not relay.summary.pages:
            self.exitcode = report(f"no page was fetched: {relay.summary.seed}")

    def _failed(self, error: BaseException | None) -> None:
        if isinstance(error, UserError):
            self.exitcode = report(error)
        elif error:
            traceback.print_exception(error)
            self.exitcode = 1


def _record_failure(relay: Relay) -> None:
    """A feed can fail after the crawl has closed. An incremental crawl must not count on it."""
    from crawler.store import crawls
    from crawler.store.database import opened

    if relay.summary:
        with suppress(UserError), opened(relay.options.db) as connection:
            crawls.set_outcome(connection, relay.summary.crawl, crawls.FAILED)
