"""Carries events to the engine, which has a thread, and its answers back to the reactor."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from scrapy.crawler import Crawler

from crawler.engine.events import (
    Answered,
    Busy,
    Event,
    Fate,
    Outcome,
    Page,
    Progress,
    Stopped,
)
from crawler.engine.url import Decision, Entry, State
from crawler.errors import UserError
from crawler.runtime import compat
from crawler.runtime.run import Run
from crawler.store.crawls import FAILED
from crawler.store.database import explained

logger = logging.getLogger(__name__)

BATCH_WAIT, WAIT_WHEN_AHEAD = 0.05, 0.2
"""Seconds that an event waits for others to share its transaction, and the same while every site
has URLs in hand. Longer saves CPU time, but leaves a quick site idle beside slow ones."""
STEP_WAIT = 0.05
"""Seconds that the reactor waits for a step before it goes on meanwhile. The two threads share one
interpreter, and taking turns on it costs a tenth of a small page's time."""

_T = TypeVar("_T")


class Batches:
    def __init__(self, crawler: Crawler, run: Run) -> None:
        self._crawler, self._run = crawler, run
        self.listeners: list[Callable[[Outcome], None]] = []
        self.tally: Counter[State] = Counter()
        self.progress = Progress()
        self.failure: str | None = None
        """Why the crawl cannot go on. From then on, requests and items pass without the engine."""
        self.is_done = self._is_closing = self._is_due = False
        self._thread = ThreadPoolExecutor(1, "dustcrawl-engine")
        self._events: list[Event] = []
        self._undecided: list[Entry] = []
        self._replies: dict[Entry, tuple[asyncio.Future[Any], Decision | Fate]] = {}
        """The replies that are awaited, each with the value to give if the engine fails."""
        self._wake, self._batch = asyncio.Event(), 1
        self._wave, self._in_wave, self._is_ahead = asyncio.Event(), 0, False
        self._loop: asyncio.Task[None] | None = None

    def start(self, first: Callable[[], Awaitable[None]] | None) -> None:
        """Start to serve the engine, after awaiting `first`."""
        self._call_engine()
        self._loop = asyncio.ensure_future(self._serve(first))

    def may_close(self) -> bool:
        """Return whether an idle spider may close. If not, have the engine look for work."""
        if not (may := self.is_done or bool(self.failure)):
            self._call_engine()
        return may

    def close(self) -> None:
        self._thread.shutdown()

    def report(self, event: Event) -> None:
        self._events.append(event)
        self.is_done = False
        if len(self._events) >= self._batch or isinstance(event, Busy | Stopped):
            self._call_engine()
        elif len(self._events) == 1:
            seconds = WAIT_WHEN_AHEAD if self._is_ahead else BATCH_WAIT
            asyncio.get_running_loop().call_later(seconds, self._call_engine, self._events)

    async def gather(self) -> None:
        """Wait for the other responses of a batch, if no site needs this one sooner.

        Each stage then takes many pages in a row, while its code is in the processor's cache.
        """
        if not self._is_ahead or self._is_closing:
            return
        wave, self._in_wave = self._wave, self._in_wave + 1
        if self._in_wave + len(self._events) >= self._batch:
            self._let_go(wave)
        elif self._in_wave == 1:
            asyncio.get_running_loop().call_later(WAIT_WHEN_AHEAD, self._let_go, wave)
        await wave.wait()

    def _let_go(self, wave: asyncio.Event) -> None:
        if wave is self._wave:
            self._wave, self._in_wave = asyncio.Event(), 0
            wave.set()

    def decide(self, entry: Entry) -> asyncio.Future[Decision]:
        self._undecided.append(entry)
        self._wake.set()
        return self._reply(entry, Decision(State.FETCHING))

    def judge(self, entry: Entry, page: Page) -> asyncio.Future[Fate]:
        self.report(Answered(entry, page))
        return self._reply(entry, self._run.unjudged)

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
        await self._step(self._run.release_held)

    def _reply(self, entry: Entry, otherwise: Decision | Fate) -> asyncio.Future[Any]:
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

    async def _serve(self, first: Callable[[], Awaitable[None]] | None) -> None:
        timer = None
        if first:
            await first()
        while (self._events or not self._is_closing) and not self.failure:
            await self._wake.wait()
            self._wake.clear()
            if self._is_due or self._is_closing:
                events, self._events, self._is_due = self._events, [], False
                is_idle = self._crawler.engine.spider_is_idle()
                outcome = await self._step(self._run.record, events, is_idle)
                self.is_done = outcome.done and not (self._events or outcome.released)
                if self.is_done:
                    compat.wake_engine(self._crawler)
                if timer:
                    timer.cancel()
                timer = asyncio.get_running_loop().call_later(outcome.wake_in, self._call_engine)
            if self._undecided:  # Only now, since an event may have paused their site.
                entries, self._undecided = self._undecided, []
                await self._step(self._run.decide, entries)
        self._resolve({entry: otherwise for entry, (_, otherwise) in self._replies.items()})
        if not self._is_closing:
            self._closer = asyncio.ensure_future(self._give_up())

    async def _give_up(self) -> None:
        while not self._crawler.engine.running:  # It cannot stop before it has started.
            await asyncio.sleep(BATCH_WAIT)
        await self._crawler.engine.close_spider_async(reason=FAILED)

    async def _step(self, work: Callable[..., Outcome], *args: object) -> Outcome:
        if (outcome := await self.on_thread(work, *args)) is None:
            return Outcome()
        self.tally, self._batch = outcome.tally or self.tally, outcome.batch
        self._is_ahead = outcome.is_ahead
        self.progress = outcome.progress or self.progress
        self._resolve(outcome.replies)
        for listener in self.listeners:
            listener(outcome)
        return outcome

    async def on_thread(self, work: Callable[..., _T], *args: object) -> _T | None:
        """Call a function on the engine's thread. Return None once any has failed."""
        if self.failure:
            return None
        try:
            with explained(self._run.connection.engine.url):
                step = self._thread.submit(work, *args)
                is_done = wait([step], STEP_WAIT).done
                return step.result() if is_done else await asyncio.wrap_future(step)
        except Exception as error:
            is_bug = not isinstance(error, UserError)
            self.failure = f"a bug: {error!r}" if is_bug else str(error)
            logger.error("The crawl stops: %s", self.failure, exc_info=is_bug)
            return None

    def _resolve(self, replies: dict[Entry, Decision | Fate]) -> None:
        for entry in replies.keys() & self._replies.keys():
            if not (future := self._replies.pop(entry)[0]).done():  # It may have been cancelled.
                future.set_result(replies[entry])
