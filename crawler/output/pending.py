"""Items on their way to the feed, each waiting for the fate of its page."""

from __future__ import annotations

import asyncio
from typing import Any

from scrapy.crawler import Crawler

from crawler.frontier.entry import State
from crawler.messages import UNJUDGED, Fate, Release
from crawler.output.feeds import send_to_feeds
from crawler.output.items import page_item


class PendingItems:
    """A held page's item is made again from the store. Another project's must stay in memory."""

    def __init__(self, crawler: Crawler, are_ours: bool) -> None:
        self._crawler, self._are_ours = crawler, are_ours
        self._attached: dict[int, tuple[object, str, asyncio.Future[Fate]]] = {}
        self._held: dict[str, list[Any]] = {}
        self._revised: dict[str, Fate] = {}
        self._in_pipelines: set[asyncio.Task[None]] = set()

    @property
    def are_being_released(self) -> bool:
        return bool(self._in_pipelines)

    def attach(self, item: object, url: str, fate: asyncio.Future[Fate]) -> None:
        """Note which page an item came from, for the pipeline."""
        self._attached[id(item)] = item, url, fate

    async def fate_of(self, item: object) -> Fate | None:
        if (attached := self._attached.pop(id(item), None)) is None:
            return None
        _, url, future = attached
        fate = await future
        if fate.state is State.HELD and not self._are_ours:
            fate = self._revised.get(url, fate)
            if fate.state is State.HELD:
                self._held.setdefault(url, []).append(item)
        return fate

    def release(self, page: Release) -> None:
        if not self._are_ours:
            self._revised[page.url] = page.fate
            self._send(self._held.pop(page.url, []), page.fate)
        elif page.document is not None:
            self._send([page_item(page.document)], page.fate)

    async def flush(self) -> None:
        """Wait for the pipelines. What is still held now will get no verdict, and is output."""
        while self._held:
            self._send(self._held.popitem()[1], UNJUDGED)
        await asyncio.gather(*self._in_pipelines)

    def _send(self, items: list[Any], fate: Fate) -> None:
        future = asyncio.get_running_loop().create_future()
        future.set_result(fate)
        for item in items:
            self.attach(item, "", future)
            self._in_pipelines.add(
                task := asyncio.ensure_future(send_to_feeds(self._crawler, item))
            )
            task.add_done_callback(self._in_pipelines.discard)
