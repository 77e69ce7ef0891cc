"""Joins Scrapy to the worker: it passes events on in batches, so that the reactor never waits."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Self, TypeVar

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.utils.asyncio import is_asyncio_available

from crawler.errors import UserError
from crawler.frontier.entry import State
from crawler.frontier.frontier import Policy
from crawler.messages import UNJUDGED, Busy, Event, Fate, Fetch, Idle, Offer, Plan, Reaction, Visit
from crawler.options import Options
from crawler.output.pending import PendingItems
from crawler.output.summary import Summary
from crawler.store.crawls import FAILED
from crawler.worker.worker import Worker
from dust.rules.ruleset import RuleSet
from fingerprints.methods import METHODS

logger = logging.getLogger(__name__)

BATCH_WAIT = 0.05
"""Seconds that an event waits for others to share its transaction."""

_T = TypeVar("_T")


class Relay:
    def __init__(self, crawler: Crawler) -> None:
        if not is_asyncio_available():
            raise UserError("dustcrawl needs Scrapy's default, the asyncio reactor")
        assert crawler.spider is not None
        self.options = options = Options.from_settings(crawler.settings)
        if options.method not in METHODS:
            raise UserError(f"DUSTCRAWL_METHOD must be one of {', '.join(METHODS)}")
        plan = getattr(crawler.spider, "plan", None)
        self.plan = plan if isinstance(plan, Plan) else None
        self.rules = RuleSet(options.rule_files())
        self.items = PendingItems(crawler, are_ours=self.plan is not None)
        self.tally: Counter[State] = Counter()
        self.rules_in_use = 0
        self.failure: str | None = None
        self.summary: Summary | None = None
        self._fetches: asyncio.Queue[Fetch | None] = asyncio.Queue()
        self.on_fetch: Callable[[Fetch | None], None] = self._fetches.put_nowait
        """Is given each URL to request, and None when there will be no more."""
        self._crawler = crawler
        policy = _policy(crawler, options, self.plan)
        self._worker = Worker(crawler.spider.name, self.plan, options, self.rules.copy(), policy)
        self._thread = ThreadPoolExecutor(1, "dustcrawl-worker")
        self._events: list[Event] = []
        self._fates: deque[asyncio.Future[Fate]] = deque()
        self._offers: deque[asyncio.Future[bool]] = deque()
        self._wake = asyncio.Event()
        self._batch = 1
        self._pump: asyncio.Task[None] | None = None
        self._is_done = self._closing = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        relay = cls(crawler)
        crawler.signals.connect(relay._open, signals.engine_started)
        crawler.signals.connect(relay._idle, signals.spider_idle)
        crawler.signals.connect(relay._close, signals.spider_closed)
        return relay

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        if (relay := crawler.get_extension(cls)) is None:
            raise UserError('dustcrawl is not enabled; set ADDONS = {"crawler.Addon": 100}')
        return relay

    async def fetches(self) -> AsyncIterator[Fetch]:
        while fetch := await self._fetches.get():
            yield fetch

    def report(self, event: Event) -> None:
        self._events.append(event)
        self._is_done = False
        if len(self._events) >= self._batch or isinstance(event, Busy):
            self._wake.set()
        elif len(self._events) == 1:
            asyncio.get_running_loop().call_later(BATCH_WAIT, self._wake_if, self._events)

    def stop(self, cause: str) -> None:
        """End the crawl as a failure."""
        self.failure = cause
        self._wake.set()

    def offer(self, offer: Offer) -> asyncio.Future[bool]:
        """Ask whether to request a URL. If not, `on_fetch` may still ask for it later."""
        return self._ask(offer, self._offers, True)

    def submit(self, visit: Visit) -> asyncio.Future[Fate]:
        return self._ask(visit, self._fates, UNJUDGED)

    async def drain(self) -> None:
        """Store the last events, and send the pages that are still held through the pipelines."""
        self._closing = True
        self._wake.set()
        if self._pump:
            await self._pump
        if reaction := await self._call(self._worker.release_held):
            self._dispatch(reaction)
        await self.items.flush()

    def _ask(
        self, event: Event, queue: deque[asyncio.Future[_T]], otherwise: _T
    ) -> asyncio.Future[_T]:
        future = asyncio.get_running_loop().create_future()
        if self.failure:
            future.set_result(otherwise)
        else:
            queue.append(future)
            self.report(event)
        return future

    def _wake_if(self, events: list[Event]) -> None:
        if events is self._events:
            self._wake.set()

    def _open(self) -> None:
        self._pump = asyncio.ensure_future(self._run())

    async def _run(self) -> None:
        try:
            await self._pass_events()
        except Exception as error:
            self._note_failure(error)
        if self.failure:
            self._fail()

    async def _pass_events(self) -> None:
        loop = asyncio.get_running_loop()
        while self._events or not self._closing:
            self._wake.clear()
            events, self._events = self._events, []
            if not (reaction := await self._call(self._worker.react, events)):
                return
            self._dispatch(reaction)
            was_done, is_releasing = self._is_done, self.items.are_being_released
            self._is_done = reaction.done and not (self._events or is_releasing)
            if self._is_done and not was_done:
                self.on_fetch(None)
            if not self._wake.is_set():
                timer = loop.call_later(0.01 if is_releasing else reaction.wake_in, self._wake.set)
                await self._wake.wait()
                timer.cancel()

    async def _call(self, work: Callable[..., _T], *args: object) -> _T | None:
        """Run on the worker's thread. After a failure nothing is, and the result is None."""
        if self.failure:
            return None
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work, *args)
        except Exception as error:
            self._note_failure(error)
            return None

    def _note_failure(self, error: Exception) -> None:
        is_ours = not isinstance(error, UserError)
        self.failure = f"a bug: {error!r}" if is_ours else str(error)
        logger.error("The crawl stops: %s", self.failure, exc_info=is_ours)

    def _dispatch(self, reaction: Reaction) -> None:
        self.tally, self._batch = reaction.tally or self.tally, reaction.batch
        self.rules_in_use = self.rules_in_use if reaction.rules is None else reaction.rules
        for fate in reaction.fates:
            _answer(self._fates, fate)
        for admitted in reaction.admitted:
            _answer(self._offers, admitted)
        for fetch in reaction.fetches:
            self.on_fetch(fetch)
        for page in reaction.released:
            self.items.release(page)

    def _fail(self) -> None:
        while self._fates:
            _answer(self._fates, UNJUDGED)
        while self._offers:
            _answer(self._offers, True)
        if not self._closing:
            self._closer = asyncio.ensure_future(
                self._crawler.engine.close_spider_async(reason=FAILED)
            )

    def _idle(self) -> None:
        if self.plan is None and not (self._is_done or self.failure):
            self.report(Idle())
            raise DontCloseSpider

    async def _close(self, spider: Spider, reason: str) -> None:
        self.summary = await self._call(self._worker.close, reason)
        if self.summary is None:
            with suppress(UserError):
                self._worker.abandon()
        self._thread.shutdown()
        for state, count in self.tally.items():
            if count:
                self._crawler.stats.set_value(f"dustcrawl/{state.name.lower()}", count)


def _answer(queue: deque[asyncio.Future[_T]], answer: _T) -> None:
    """Whoever asked may have been cancelled meanwhile."""
    if not (future := queue.popleft()).done():
        future.set_result(answer)


def _policy(crawler: Crawler, options: Options, plan: Plan | None) -> Policy:
    settings = crawler.settings
    unlimited = 2**31
    total = settings.getint("CONCURRENT_REQUESTS") or unlimited
    is_throttled = settings.getfloat("DOWNLOAD_DELAY") or settings.getbool("AUTOTHROTTLE_ENABLED")
    return Policy(
        concurrency=settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") if plan else unlimited,
        total_concurrency=total if plan else unlimited,
        least_delay=settings.getfloat("DOWNLOAD_DELAY"),
        may_run_ahead=not (is_throttled or (plan and plan.focus)),
        risk=options.risk,
        learns=options.learn,
        traps=options.traps,
        depth_priority=settings.getfloat("DEPTH_PRIORITY"),
    )
