"""The order of a repeated crawl, in which the pages that the last one kept keep their URLs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from crawler.engine.entry import PENDING, Entry
from crawler.engine.events import Action
from crawler.engine.frontier import Frontier
from dust.url import site_of

KEPT, NEWER, SITEMAP = 1, 2, 3
"""Priorities. Kept pages and the redirects to them go first, so that originals stay originals."""


class Last(NamedTuple):
    """What the last crawl has for a URL."""

    is_output: bool
    document: int | None
    original: str | None
    lastmod: float | None
    fetched: float | None
    redirects: bool = False


class LastCrawl(Protocol):
    def of_site(self, name: str) -> Mapping[str, Last]: ...


class Revisits:
    def __init__(self, frontier: Frontier, last: LastCrawl | None) -> None:
        """Without a `last` crawl, it changes nothing."""
        self._frontier, self._last = frontier, last
        self._is_incremental = last is not None and frontier.policy.incremental
        self._awaited: set[Entry] = set()
        self._put_off: set[Entry] = set()
        if last:
            frontier.precedence = self._precedence

    def listed(self, entries: Iterable[Entry]) -> None:
        """Put first the URLs that are new, or whose `lastmod` in a sitemap has moved on."""
        for entry in entries if self._is_incremental else ():
            last = self._last_of(entry)
            if last is None or (entry.lastmod or 0) > (last.lastmod or last.fetched or 0):
                self._frontier.set_priority(entry, NEWER)

    def was_output(self, entry: Entry) -> bool:
        return (last := self._last_of(entry)) is not None and last.is_output

    def waits(self, entry: Entry) -> bool:
        """Let a former alias wait for its original, which may be linked from nowhere else."""
        last, frontier = self._last_of(entry), self._frontier
        if not (self._is_incremental and last and last.original) or last.is_output:
            return False
        if entry in self._put_off and entry in frontier.sites[entry.site].forced:
            return False
        original = frontier.add(last.original, site_of(last.original), entry, entry.depth)
        if original is None or original.state not in PENDING or original in self._put_off:
            return False
        self._awaited.add(original)
        self._put_off.add(entry)
        frontier.wait_for(entry, original)
        return True

    def decided(self, entry: Entry, action: Action) -> None:
        """Free the former aliases of a URL that the rules put off, since it may wait for them."""
        if self._is_incremental and action in (Action.POSTPONE, Action.REWRITE):
            self._put_off.add(entry)
            if entry in self._awaited:
                self._frontier.free_followers(entry)

    def forget(self, entries: Iterable[Entry]) -> None:
        for entry in entries if self._is_incremental else ():
            self._awaited.discard(entry)
            self._put_off.discard(entry)

    def _precedence(self, entry: Entry) -> float:
        if entry.is_sitemap:
            return SITEMAP
        if self._frontier.sites[entry.site].is_restored(entry.url):
            return 0  # It is kept anyway, and must not take its original's place.
        last = self._last_of(entry)
        return KEPT if last and (last.is_output or last.redirects) else 0

    def _last_of(self, entry: Entry) -> Last | None:
        return self._last.of_site(entry.site).get(entry.url) if self._last else None
