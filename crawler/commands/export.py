from __future__ import annotations

import asyncio
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError

from crawler.engine.fields import LARGE
from crawler.errors import UserError
from crawler.output.destinations import OutputCommand
from crawler.output.terminal import counted, note
from crawler.runtime.compat import (
    create_crawler,
    on_feed_failure,
    send_to_pipelines,
    spare_remote_control,
)
from crawler.tools.command import SHARED_OPTIONS, name_program, report, silence_stdout


class _Replay(Spider):
    """Sends stored items to Scrapy's feeds, which take them only from a spider."""

    name = "export"
    items: Iterator[dict[str, Any]]
    failure: BaseException | None = None

    async def start(self) -> AsyncIterator[Any]:
        try:
            for item in self.items:
                if self.failure or self.crawler.engine.needs_backout():
                    break
                await send_to_pipelines(self.crawler, item)
                await asyncio.sleep(0)
        except UserError as error:
            self.failure = error
        return
        yield  # Scrapy wants a generator.


def _fail(crawler: Crawler, cause: str, error: BaseException) -> None:
    """Stop the export. A closed pipe, as after `head`, is not reported as an error."""
    assert isinstance(crawler.spider, _Replay)
    crawler.spider.failure = error if isinstance(error, BrokenPipeError) else UserError(cause)


class Command(OutputCommand):
    requires_project = True

    def __init__(self) -> None:
        super().__init__()
        self._lacking: Counter[str] = Counter()

    def syntax(self) -> str:
        return "[-O FILE] [--crawl CRAWL]"

    def short_desc(self) -> str:
        return "Write a crawl's kept pages from the store, restored ones included"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        name_program(parser)
        parser.add_argument("--crawl", **SHARED_OPTIONS["--crawl"])

    def process_options(self, args: list[str], opts: Namespace) -> None:
        if not (opts.output or opts.overwrite_output):
            opts.output = ["-"]
        super().process_options(args, opts)
        assert self.settings is not None
        self.settings.set("ADDONS", {}, "cmdline")
        spare_remote_control(self.settings)

    def run(self, args: list[str], opts: Namespace) -> None:
        if args:
            raise UsageError("name the output with -O FILE")
        try:
            self._export(opts.crawl)
        except UserError as error:
            self.exitcode = report(error)
        except BrokenPipeError:
            silence_stdout()

    def _counted(self, items: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """Count the items that lack a field, which an earlier run did not store."""
        for item in items:
            self._lacking.update(n for n in ("markdown", "links") if item.get(n, "") is None)
            yield item

    def _export(self, wanted: str | None) -> None:
        from crawler.changes import stale
        from crawler.options import Options
        from crawler.store import crawls, responses
        from crawler.store.database import opened

        assert self.settings is not None and self.crawler_process is not None
        options = Options.from_settings(self.settings)
        with opened(options.db) as connection:
            crawl = crawls.find(connection, wanted)
            is_chosen = self.settings.get("DUSTCRAWL_FIELDS") is not None
            fields = options.fields if is_chosen else crawl.fields or ()
            if lacking := [n for n in LARGE if n in fields and n not in (crawl.fields or ())]:
                advice = f"crawl again with -s DUSTCRAWL_FIELDS={','.join(sorted(fields))}"
                raise UserError(f"crawl {crawl.id} did not store {' or '.join(lacking)}; {advice}")
            old = stale.count(connection, crawl)
            crawler = create_crawler(self, _Replay)
            damaged: list[str] = []
            items = self._counted(
                responses.output(connection, crawl, fields, damaged.append, least=options.relevance)
            )
            self.crawler_process.crawl(crawler, items=items)
            on_feed_failure(partial(_fail, crawler))
            self.crawler_process.start()
        assert isinstance(crawler.spider, _Replay)
        if crawler.spider.failure:
            raise crawler.spider.failure
        stats = crawler.stats.get_stats()
        is_whole = stats.get("finish_reason") in ("finished", "closespider_itemcount")
        if stats.get("log_count/ERROR") or not is_whole:
            raise UserError("the output was not written whole")
        unfinished = "" if crawl.has_finished else ", which is unfinished"
        pages = counted(stats.get("item_scraped_count", 0), "page")
        note(f"Exported {pages} of crawl {crawl.id}{unfinished}")
        if old:
            note(f"{old:,} of them could not be fetched this time, and are from earlier crawls")
        for name, count in self._lacking.items():
            note(f"{name} is null for {counted(count, 'page')}, stored without it")
        for complaint in damaged:
            self.exitcode = report(complaint)
