"""Opens and closes the engine with the crawl."""

from __future__ import annotations

import logging
from collections.abc import Callable
from itertools import islice
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.utils.asyncio import is_asyncio_available
from scrapy.utils.misc import load_object

from crawler.engine.job import Job
from crawler.engine.policy import Policy
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.summary import Summary
from crawler.output.warnings import RESUME, Label
from crawler.runtime import compat, components, feeds
from crawler.runtime.batches import Batches
from crawler.runtime.credentials import Secrets
from crawler.runtime.run import Run
from crawler.store import crawls, responses
from crawler.store.crawls import FAILED
from crawler.store.database import explained
from dust.rules.ruleset import RuleSet
from fingerprints.methods import METHODS

logger = logging.getLogger(__name__)


class Extension:
    def __init__(self, crawler: Crawler) -> None:
        if not (is_asyncio_available() and crawler.settings.getbool("TWISTED_REACTOR_ENABLED")):
            raise UserError(
                "dustcrawl needs Scrapy's default, the asyncio reactor, and TWISTED_REACTOR_ENABLED"
            )
        assert crawler.spider is not None
        self.options = options = Options.from_settings(crawler.settings)
        if options.method not in METHODS:
            raise UserError(f"DUSTCRAWL_METHOD must be one of {', '.join(METHODS)}")
        job = getattr(crawler.spider, "job", None)
        self.job = job if isinstance(job, Job) else Job()
        self.rules = RuleSet(options.rule_files())
        self.job.scope.written, self.job.scope.render = self.rules.written, options.render
        self.secrets = Secrets(self.rules, self.job)
        self.job.scope.is_logged_in = self.secrets.is_logged_in
        if options.render or any(file.render for file in self.secrets.files):
            is_guarded = bool(self.job.seeds) and not options.allow_private
            load_object("crawler.middlewares.rendering.enable")(crawler, is_guarded)
        pace = _pace(crawler, self.job)
        self.run = Run(crawler.spider.name, self.job, options, self.rules, pace)
        with explained(self.run.connection.engine.url):
            self._is_rewound = feeds.rewind(crawler, self.run, options.resume)
        self._crawler, self.batches = crawler, Batches(crawler, self.run)
        self.last_steps: list[Callable[[], None]] = []
        """Functions to call before the crawl is recorded as ended. They may raise UserError."""
        self._reason: str | None = None
        self.summary: Summary | None = None
        self.summary_text = ""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not compat.is_crawl(crawler):
            raise NotConfigured
        components.install(crawler)
        extension = cls(crawler)
        crawler.signals.connect(extension._open, signals.engine_started)
        crawler.signals.connect(extension._idle, signals.spider_idle)
        crawler.signals.connect(extension._close, signals.spider_closed)
        crawler.signals.connect(extension._end, signals.engine_stopped)
        return extension

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        if (extension := crawler.get_extension(cls)) is None:
            advice = 'dustcrawl is not enabled; set ADDONS = {"crawler.Addon": 100}'
            raise UserError(advice) if compat.is_crawl(crawler) else NotConfigured
        return extension

    def fault(self) -> str | None:
        """Return what has gone wrong with a crawl that has ended, if anything has."""
        if self.batches.failure:
            return f"{self.batches.failure}; {RESUME}, and `dustcrawl export` has its pages"
        if (summary := self.summary) is None:
            return f"the crawl was cut short; {RESUME}"
        causes = [one.text for one in summary.warnings if one.label is not Label.UNFINISHED][:1]
        if not summary.count["pages"]:
            return ": ".join(["no page was fetched", *causes])
        is_lacking = summary.crawl.outcome == crawls.UNAVAILABLE
        return ": ".join(["the crawl lacks pages", *causes]) if is_lacking else None

    def _open(self) -> None:
        self.batches.start(self._write_feeds_again if self._is_rewound else None)

    async def _write_feeds_again(self) -> None:
        run = self.run
        items = responses.output(
            run.connection, run.crawl, self.options.fields, logger.error, so_far=True
        )
        while batch := await self.batches.on_thread(lambda: list(islice(items, 100))):
            for item in batch:
                try:
                    await feeds.write_again(self._crawler, item)
                except Exception as error:
                    self.batches.failure = f"the output could not be written again: {error}"
                    return

    def _idle(self) -> None:
        if not self.batches.may_close():
            raise DontCloseSpider

    def _close(self, reason: str) -> None:
        self._reason = reason
        for state, count in (+self.batches.tally).items():
            self._crawler.stats.set_value(f"dustcrawl/{state.name.lower()}", count)

    def _end(self) -> None:
        """Record the end of the crawl, now that its feeds are closed, and make its summary."""
        self.batches.close()
        run = self.run
        try:
            with explained(run.connection.engine.url), run.resources:
                for step in self.last_steps:
                    step()
                if self.batches.failure:
                    run.connection.rollback()
                    crawls.set_outcome(run.connection, run.crawl.id, FAILED)
                    run.connection.commit()
                elif self._reason:
                    self.summary = Summary(run.connection, run.end(self._reason))
                    self.summary_text = self.summary.text(self.options.risk)
        except UserError as error:
            self.batches.failure = self.batches.failure or str(error)


class Component:
    """The base of our middlewares, scheduler and pipeline, which need the extension."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._extension = crawler, Extension.of(crawler)
        self._batches = self._extension.batches

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


def _pace(crawler: Crawler, job: Job) -> Policy:
    settings = crawler.settings
    slots = [slot.get("concurrency", 0) for slot in settings.getdict("DOWNLOAD_SLOTS").values()]
    is_throttled = settings.getfloat("DOWNLOAD_DELAY") or settings.getbool("AUTOTHROTTLE_ENABLED")
    return Policy(
        concurrency=max([settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), *slots]),
        total_concurrency=settings.getint("CONCURRENT_REQUESTS") or 2**31,
        least_delay=settings.getfloat("DOWNLOAD_DELAY"),
        may_run_ahead=not (is_throttled or job.focus),
        starts_slowly=job.focus is not None,
        depth_priority=settings.getfloat("DEPTH_PRIORITY"),
    )
