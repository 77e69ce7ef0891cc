"""Opens and closes the engine with the crawl. It has a thread, so that the reactor never waits."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, Self, TypeVar

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.utils.asyncio import is_asyncio_available
from scrapy.utils.misc import load_object

from crawler import addon, compat, feeds
from crawler.credentials import Secrets
from crawler.engine.entry import Entry, State
from crawler.engine.events import (
    UNJUDGED,
    Action,
    Answered,
    Busy,
    Event,
    Fate,
    Outcome,
    Page,
    Stopped,
)
from crawler.engine.job import Job, Policy
from crawler.errors import UserError
from crawler.options import Options
from crawler.output.summary import Summary, summarize
from crawler.store import crawls, responses
from crawler.store.crawls import FAILED
from crawler.store.database import explained
from crawler.store.ledger import Ledger
from dust.rules.ruleset import RuleSet
from fingerprints.methods import METHODS

logger = logging.getLogger(__name__)

BATCH_WAIT, WAIT_AN_EVENT = 0.05, 0.008
"""Seconds that an event waits for others to share its transaction: at least, and for each that is
expected. Longer saves CPU time, but delays the links of a site that is slow to answer."""

_T = TypeVar("_T")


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
        self.job.scope.written = self.rules.written
        self.secrets = Secrets(self.rules, self.job)
        if options.render or any(file.render for file in self.secrets.files):
            load_object("crawler.middlewares.rendering.enable")(crawler)
        policy = _policy(crawler, options, self.job)
        self.ledger = Ledger(crawler.spider.name, self.job, options, self.rules, policy)
        with explained(self.ledger.connection.engine.url):
            self._is_rewound = feeds.rewind(crawler, self.ledger, options.resume)
        self.listeners: list[Callable[[Outcome], None]] = []
        self.last_steps: list[Callable[[], None]] = []
        """They run before the store says that the crawl has ended, and may set `failure`."""
        self.tally: Counter[State] = Counter()
        self.rules_in_use = 0
        self.failure: str | None = None
        self.stops: list[str] = []
        """Why sites were given up, if not for being down."""
        self._reason: str | None = None
        self.summary: Summary | None = None
        self.is_done = self._is_closing = self._is_due = False
        self._crawler = crawler
        self._thread = ThreadPoolExecutor(1, "dustcrawl-engine")
        self._events: list[Event] = []
        self._undecided: list[Entry] = []
        self._replies: dict[Entry, tuple[asyncio.Future[Any], Action | Fate]] = {}
        """Each with what holds if the engine fails."""
        self._wake, self._batch = asyncio.Event(), 1
        self._loop: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not compat.is_crawl(crawler):
            raise NotConfigured
        addon.install(crawler)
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

    def report(self, event: Event) -> None:
        self._events.append(event)
        self.is_done = False
        if len(self._events) >= self._batch or isinstance(event, Busy | Stopped):
            self._call_engine()
        elif len(self._events) == 1:
            wait = max(BATCH_WAIT, WAIT_AN_EVENT * self._batch)
            asyncio.get_running_loop().call_later(wait, self._call_engine, self._events)

    def decide(self, entry: Entry) -> asyncio.Future[Action]:
        self._undecided.append(entry)
        self._wake.set()
        return self._reply(entry, Action.SEND)

    def judge(self, entry: Entry, page: Page) -> asyncio.Future[Fate]:
        self.report(Answered(entry, page))
        return self._reply(entry, UNJUDGED)

    def stop(self, cause: str) -> None:
        """End the crawl as a failure."""
        self.failure = cause
        self._call_engine()

    async def drain(self) -> None:
        """Store the last events, and decide on the pages that are still held."""
        self._is_closing = True
        self._call_engine()
        if self._loop:
            await self._loop
        await self._step(self.ledger.release_held)

    def _reply(self, entry: Entry, otherwise: Action | Fate) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        if self.failure:
            future.set_result(otherwise)
        else:
            self._replies[entry] = future, otherwise
        return future

    def _call_engine(self, for_batch: list[Event] | None = None) -> None:
        if for_batch is None or for_batch is self._events:
            self._is_due = True
            self._wake.set()

    def _open(self) -> None:
        self._call_engine()
        self._loop = asyncio.ensure_future(self._run())

    async def _run(self) -> None:
        timer = None
        if self._is_rewound:
            await self._write_feeds_again()
        while (self._events or not self._is_closing) and not self.failure:
            await self._wake.wait()
            self._wake.clear()
            if self._undecided:
                entries, self._undecided = self._undecided, []
                await self._step(self.ledger.decide, entries)
            if self._is_due or self._is_closing:
                events, self._events, self._is_due = self._events, [], False
                is_idle = self._crawler.engine.spider_is_idle()
                outcome = await self._step(self.ledger.record, events, is_idle)
                self.is_done = outcome.done and not (self._events or outcome.released)
                if self.is_done:
                    compat.wake_engine(self._crawler)
                if timer:
                    timer.cancel()
                timer = asyncio.get_running_loop().call_later(outcome.wake_in, self._call_engine)
        self._resolve({entry: otherwise for entry, (_, otherwise) in self._replies.items()})
        if not self._is_closing:
            self._closer = asyncio.ensure_future(self._give_up())

    async def _write_feeds_again(self) -> None:
        ledger = self.ledger
        items = responses.output(
            ledger.connection, ledger.crawl, self.options.fields, logger.error, so_far=True
        )
        while batch := await self._on_thread(lambda: list(islice(items, 100))):
            for item in batch:
                try:
                    await feeds.write_again(self._crawler, item)
                except Exception as error:
                    self.failure = f"the output could not be written again: {error}"
                    return

    async def _give_up(self) -> None:
        while not self._crawler.engine.running:  # It cannot stop before it has started.
            await asyncio.sleep(BATCH_WAIT)
        await self._crawler.engine.close_spider_async(reason=FAILED)

    async def _step(self, work: Callable[..., Outcome], *args: object) -> Outcome:
        if (outcome := await self._on_thread(work, *args)) is None:
            return Outcome()
        self.tally, self._batch = outcome.tally or self.tally, outcome.batch
        self.rules_in_use = self.rules_in_use if outcome.rules is None else outcome.rules
        self._resolve(outcome.replies)
        for listener in self.listeners:
            listener(outcome)
        return outcome

    async def _on_thread(self, work: Callable[..., _T], *args: object) -> _T | None:
        """After a failure nothing is run, and the result is None."""
        if self.failure:
            return None
        try:
            with explained(self.ledger.connection.engine.url):
                return await asyncio.get_running_loop().run_in_executor(self._thread, work, *args)
        except Exception as error:
            is_bug = not isinstance(error, UserError)
            self.failure = f"a bug: {error!r}" if is_bug else str(error)
            logger.error("The crawl stops: %s", self.failure, exc_info=is_bug)
            return None

    def _resolve(self, replies: dict[Entry, Action | Fate]) -> None:
        for entry in replies.keys() & self._replies.keys():
            if not (future := self._replies.pop(entry)[0]).done():  # It may have been cancelled.
                future.set_result(replies[entry])

    def _idle(self) -> None:
        if not (self.is_done or self.failure):
            self._call_engine()
            raise DontCloseSpider

    def _close(self, reason: str) -> None:
        self._reason = reason
        for state, count in (+self.tally).items():
            self._crawler.stats.set_value(f"dustcrawl/{state.name.lower()}", count)

    def _end(self) -> None:
        """Only now are the feeds closed, so only now may the store say that the crawl has ended."""
        self._thread.shutdown()
        ledger = self.ledger
        try:
            with explained(ledger.connection.engine.url), ledger.resources:
                for step in self.last_steps:
                    step()
                if self.failure:
                    ledger.connection.rollback()
                    crawls.set_outcome(ledger.connection, ledger.crawl.id, FAILED)
                    ledger.connection.commit()
                elif self._reason:
                    outcome = ledger.end(self._reason)
                    self.summary = summarize(
                        ledger.connection, ledger.crawl.id, outcome, self.stops
                    )
        except UserError as error:
            self.failure = self.failure or str(error)


class Component:
    """A part of Scrapy's side, which Scrapy builds for each crawl."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._extension = crawler, Extension.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


def _policy(crawler: Crawler, options: Options, job: Job) -> Policy:
    settings = crawler.settings
    slots = [slot.get("concurrency", 0) for slot in settings.getdict("DOWNLOAD_SLOTS").values()]
    is_throttled = settings.getfloat("DOWNLOAD_DELAY") or settings.getbool("AUTOTHROTTLE_ENABLED")
    return Policy(
        concurrency=max([settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), *slots]),
        total_concurrency=settings.getint("CONCURRENT_REQUESTS") or 2**31,
        least_delay=settings.getfloat("DOWNLOAD_DELAY"),
        may_run_ahead=not (is_throttled or job.focus),
        starts_slowly=job.focus is not None,
        risk=options.risk,
        learns=options.learn,
        traps=options.traps,
        families=options.families and (not options.warc or "DUSTCRAWL_FAMILIES" in settings),
        archives=bool(options.warc),
        sitemaps=options.sitemaps,
        lists_aliases="aliases" in options.fields,
        depth_priority=settings.getfloat("DEPTH_PRIORITY"),
    )
