"""Decide which URLs a topic crawl fetches at all, whatever their priority."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from crawler.engine.url import Entry
from crawler.topic.graph import Graph
from crawler.topic.logistic import Floats
from crawler.topic.vectors import Slots, slots
from fingerprints.phrases import possible_words

MAX_LISTED = 20_000
"""URLs of sitemaps that become candidates. More find more, and make each refit slower."""
PROMISING = 0.06
"""The least priority at which a URL that only a sitemap lists is fetched. Lower wastes more."""

_UNPROMISING = "only a sitemap lists it, and its URL does not suggest the topic"


@dataclass(frozen=True)
class Limits:
    relevance: float
    """The relevance from which a page is kept."""
    tunnel: int
    """Off-topic pages in a row whose links are followed."""
    host_pages: int | None = None
    """Pages that are fetched from one host."""


class Admission:
    def __init__(self, graph: Graph, limits: Limits) -> None:
        self._graph, self._limits = graph, limits
        self._listed = 0
        self._refused: set[int] = set()

    def candidates(self, listed: Sequence[str], strengths: Floats) -> list[str]:
        """Return as many new URLs of a sitemap as there is room for, keywords first."""
        room = MAX_LISTED - self._listed
        fresh = [url for url in dict.fromkeys(listed) if url not in self._graph.ids]
        if 2 * len(fresh) > room:  # Later sitemaps get room too.
            named = {url for url in fresh if strengths[slots(possible_words(unquote(url)))].any()}
            most = min(room, max(len(named), room // 2))
            fresh = sorted(fresh, key=lambda url: url not in named)[:most]
        self._listed += len(fresh)
        return fresh

    def refusal(self, entry: Entry, taken: int) -> str | None:
        """Return why a URL is not to be fetched, now that `taken` pages of its site have been."""
        most = self._limits.host_pages
        if most is not None and taken >= most:
            return f"its host has had its share of {most:,} pages (DUSTCRAWL_HOST_SHARE)"
        if (node := self._graph.ids.get(entry.url)) is None:
            # Before the crawl was resumed, it may have taken this URL from a sitemap.
            is_listed = entry.sitemap and entry.sitemap == entry.parent
            return _UNPROMISING if is_listed and entry.priority < PROMISING else None
        if reason := self._reason_to_refuse(node):
            self._refused.add(node)
        return reason

    def reopen(self, ids: Slots) -> list[str]:
        """Return the URLs of those nodes that were refused and no longer are, and forget that."""
        refused = self._refused.intersection(ids.tolist()) if self._refused else ()
        reopened = [node for node in sorted(refused) if not self._reason_to_refuse(node)]
        self._refused.difference_update(reopened)
        return [self._graph.urls[node] for node in reopened]

    def _reason_to_refuse(self, node: int) -> str | None:
        known, tunnel = self._graph.nodes[node], self._limits.tunnel
        if known["gap"] > tunnel:
            return f"behind more than {tunnel} off-topic pages in a row (DUSTCRAWL_TUNNEL)"
        if known["listed"] and not self._graph.is_linked(node) and known["priority"] < PROMISING:
            return _UNPROMISING
        return None
