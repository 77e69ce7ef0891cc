"""The order of a repeated crawl, in which the pages that the last one kept keep their URLs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from crawler.engine.causes import Cause
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.site import Site
from crawler.engine.url import PENDING, Decision, Entry, State
from dust.url import site_of

KEPT, NEWER, SITEMAP = 1, 2, 3
"""Priorities. Kept pages and the redirects to them go first, so that originals stay originals."""


class Last(NamedTuple):
    """What the last crawl has for a URL."""

    is_output: bool
    redirects: bool = False
    document: int | None = None
    original: str | None = None
    lastmod: float | None = None
    fetched: float | None = None


class Fetched(NamedTuple):
    """The URLs of a site that earlier crawls have had an answer for."""

    urls: Collection[str] = ()
    kept: Collection[str] = ()
    """The URLs that were kept when last fetched."""
    broken: Mapping[str, str] = {}
    """The URLs that then ended in an error, each with its reason."""


class Revisits:
    def __init__(self, frontier: Frontier, last_crawl: Callable[[str], Mapping[str, Last]]) -> None:
        self._frontier, self._last_crawl = frontier, last_crawl
        self._is_on = frontier.policy.keeps_urls
        self._is_incremental = self._is_on and frontier.policy.incremental
        self._sites: dict[str, Mapping[str, Last]] = {}
        self._awaited: set[Entry] = set()
        self._put_off: set[Entry] = set()
        if self._is_on:
            frontier.precedence = self._precedence

    def last(self, entry: Entry) -> Last | None:
        if entry.site not in self._sites:
            self._sites[entry.site] = self._last_crawl(entry.site)
        return self._sites[entry.site].get(entry.url)

    def listed(self, entries: Iterable[Entry]) -> None:
        """Put first the URLs that are new, or whose `lastmod` in a sitemap has moved on."""
        for entry in entries if self._is_incremental else ():
            last = self.last(entry)
            if last is None or (entry.lastmod or 0) > (last.lastmod or last.fetched or 0):
                self._frontier.set_priority(entry, NEWER)

    def was_output(self, entry: Entry) -> bool:
        return self._is_on and (last := self.last(entry)) is not None and last.is_output

    def former_alias(self, site: Site, entry: Entry) -> Decision | None:
        """Let a former alias wait for its original, which may be linked from nowhere else."""
        last = self.last(entry) if self._is_incremental else None
        if not (last and last.original) or last.is_output:
            return None
        if original := self._frontier.find(last.original):
            waits = original.state in PENDING and original not in self._put_off
        else:
            waits = entry not in self._put_off
        return State.WAITING.because(Cause.AFTER_ORIGINAL, last.original) if waits else None

    def await_original(self, site: Site, entry: Entry, decision: Decision) -> None:
        url = decision.original or ""
        if original := self._frontier.add(url, site_of(url), entry, entry.depth):
            self._awaited.add(original)
            self._frontier.wait_for(entry, original)
        else:
            self._frontier.hurry(entry)

    def put_off(self, entry: Entry) -> None:
        """Free the former aliases of a URL that waits again, since it may wait for them."""
        if self._is_incremental:
            self._put_off.add(entry)
            if entry in self._awaited:
                self._frontier.free_followers(entry)

    def let_go(self, site: Site) -> None:
        self._sites.pop(site.name, None)
        self._awaited.difference_update(site.entries.values())
        self._put_off.difference_update(site.entries.values())

    def _precedence(self, entry: Entry) -> float:
        if entry.is_sitemap:
            return SITEMAP
        if self._frontier.sites[entry.site].is_restored(entry.url):
            return 0  # It is kept anyway, and must not take its original's place.
        last = self.last(entry)
        return KEPT if last and (last.is_output or last.redirects) else 0
