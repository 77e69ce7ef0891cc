"""An incremental crawl's order, and the pages that it takes on the word of a sitemap."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from crawler.engine.entry import PENDING, Entry, Kind, State
from crawler.engine.events import Action
from crawler.engine.frontier import Frontier
from crawler.engine.site import Site
from dust.audit import checks_needed
from dust.url import site_of

logger = logging.getLogger(__name__)

KEPT, NEWER, SITEMAP = 1, 2, 3
"""Priorities. Pages that were kept go before other URLs, so that originals stay originals."""


class Last(NamedTuple):
    """What the last crawl has for a URL."""

    is_output: bool
    document: int | None
    original: str | None
    lastmod: float | None
    fetched: float | None


class LastCrawl(Protocol):
    def of_site(self, name: str) -> Mapping[str, Last]: ...

    def can_reuse(self, entry: Entry) -> bool:
        """Whether the stored page has all that this crawl wants of it."""

    def is_unchanged(self, entry: Entry) -> bool:
        """Of a URL that has been answered."""


@dataclass
class _Audit:
    """Of the pages that one sitemap calls unchanged, those that are fetched all the same."""

    sitemap: str
    checks: dict[Entry, None] = field(default_factory=dict)
    holds: bool | None = None


class Revisits:
    def __init__(self, frontier: Frontier, last: LastCrawl | None) -> None:
        """Without a `last` crawl, it changes nothing."""
        self._frontier, self._last = frontier, last
        self._audits: dict[Entry, _Audit] = {}
        self._awaited: set[Entry] = set()
        self._put_off: set[Entry] = set()
        if last:
            frontier.precedence = self._precedence

    def listed(self, sitemap: Entry, entries: Iterable[Entry]) -> None:
        """Take in the URLs that a sitemap has given a `lastmod`."""
        frontier, unchanged = self._frontier, {}
        for entry in entries if self._last else ():
            last = self._last_of(entry)
            if last is None or (entry.lastmod or 0) > (last.lastmod or last.fetched or 0):
                frontier.set_priority(entry, NEWER)
            elif _is_vouched_for(entry, last) and entry not in self._audits:
                unchanged[entry] = last.fetched, frontier.lot(entry)
        audit, oldest_first = _Audit(sitemap.url), sorted(unchanged, key=unchanged.__getitem__)
        for entry in oldest_first[: checks_needed(len(unchanged), frontier.policy.risk)]:
            audit.checks[entry] = None
            frontier.set_priority(entry, NEWER)
        self._audits |= dict.fromkeys(unchanged, audit)

    def waits(self, entry: Entry) -> bool:
        """Let a former alias wait for its original, which may be linked from nowhere else."""
        last, frontier = self._last_of(entry), self._frontier
        if not (last and last.original) or last.is_output or entry in self._put_off:
            return False
        original = frontier.add(last.original, site_of(last.original), entry, entry.depth)
        if original is None or original.state not in PENDING or original in self._put_off:
            return False
        self._awaited.add(original)
        self._put_off.add(entry)
        frontier.wait_for(entry, original)
        return True

    def decide(self, site: Site, entry: Entry, action: Action) -> Action:
        """`action` is what the rules say."""
        if self._last is None:
            return action
        if action in (Action.POSTPONE, Action.REWRITE):  # It may now wait for its former alias.
            self._put_off.add(entry)
            if entry in self._awaited:
                self._frontier.free_followers(entry)
        audit = self._audits.get(entry)
        if (
            action is not Action.SEND
            or audit is None
            or entry in audit.checks
            or entry in site.forced
        ):
            return action
        if audit.holds is None:
            pending = [e for e in audit.checks if e.state in PENDING and e not in self._put_off]
            if leader := next(iter([*pending[-1:], *site.probed.values()]), None):
                self._frontier.wait_for(entry, leader)
                return Action.POSTPONE
            audit.holds = self._holds(audit, self._last)
        return Action.TRUST if audit.holds and self._last.can_reuse(entry) else action

    def forget(self, entries: Iterable[Entry]) -> None:
        for entry in entries if self._last else ():
            self._audits.pop(entry, None)
            self._awaited.discard(entry)
            self._put_off.discard(entry)

    def _holds(self, audit: _Audit, last: LastCrawl) -> bool:
        answered = [entry for entry in audit.checks if entry.status or entry.state is State.FAILED]
        if changed := next((entry for entry in answered if not last.is_unchanged(entry)), None):
            advice = "%s calls %s unchanged, which it is not; all its pages are fetched"
            logger.warning(advice, audit.sitemap, changed.url)
        return not changed and 4 * len(answered) >= 3 * len(audit.checks)

    def _precedence(self, entry: Entry) -> float:
        if entry.is_sitemap:
            return SITEMAP
        return KEPT if (last := self._last_of(entry)) and last.is_output else 0

    def _last_of(self, entry: Entry) -> Last | None:
        return self._last.of_site(entry.site).get(entry.url) if self._last else None


def _is_vouched_for(entry: Entry, last: Last) -> bool:
    """A date alone cannot show a second edit on the day of the last fetch."""
    is_old = entry.lastmod == last.lastmod and (entry.lastmod or 0) < (last.fetched or 0)
    return is_old and entry.kind is Kind.LINK and entry.state is State.WAITING
