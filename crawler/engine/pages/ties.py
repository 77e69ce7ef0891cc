"""How a site relates its pages: where each was found, and which of two copies is to be kept."""

from __future__ import annotations

from typing import Any

from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.revisits import Revisits
from crawler.engine.url import PENDING, Entry, State
from dust.rules.ruleset import RuleSet
from dust.url import cleanliness, split
from fingerprints import Document


class Ties:
    """Of equal copies, the canonical one is kept, then one in a sitemap, then the last crawl's."""

    def __init__(self, frontier: Frontier, revisits: Revisits, rules: RuleSet) -> None:
        self._frontier, self._last, self._rules = frontier, revisits.last, rules

    def threshold(self, site: str) -> float | None:
        return self._rules.written(site).threshold or self._frontier.policy.threshold

    def normal_form(self, url: str) -> str:
        return self._rules.normal_form(url)

    def may_spend(self, site: str) -> bool:
        return site in self._frontier.sites and self._frontier.sites[site].allowance > 0

    def referrers(self, url: str) -> list[str]:
        """Return the page on which a URL was found, and then its original if that is a copy."""
        entry = self._frontier.find(url)
        if entry is None or entry.parent is None:
            return []
        parent = self._frontier.find(entry.parent)
        return [entry.parent, *([parent.original] if parent and parent.original else [])]

    def rank(self, entry: Entry, document: Document) -> tuple[Any, ...]:
        """Return a key that puts first the one to keep of copies that have arrived together."""
        last = self._last(entry)
        names_another = document.canonical not in (None, entry.url)
        was_kept = last is not None and last.is_output
        return names_another, entry.sitemap is None, not was_kept, cleanliness(split(entry.url))

    def awaits(self, document: Document) -> bool:
        """Whether a URL is yet to be answered that would be kept if it gave the same page."""
        find = self._frontier.find
        if (entry := find(document.url)) is None:
            return False
        canonical = find(document.canonical) if document.canonical != entry.url else None
        if canonical and self._is_open(canonical):
            return True
        last = self._last(entry)
        if last and last.original and not last.is_output:
            original = find(last.original)
            is_as_good = entry.sitemap is None or (original and original.sitemap)
            return bool(is_as_good) and (original is None or self._is_open(original))
        # What a sitemap lists has depth 1, and so goes before deeper pages anyway.
        listed = self._frontier.sites[entry.site].listed
        while listed and listed[-1].state not in PENDING:
            listed.pop()
        is_unlisted = entry.depth == 1 and entry.sitemap is None and not document.canonical
        return is_unlisted and any(map(self._is_due, reversed(listed)))

    def _is_open(self, entry: Entry) -> bool:
        """Whether a URL has yet to be answered, or to have its verdict."""
        return self._is_due(entry) or entry.state is State.HELD

    def _is_due(self, entry: Entry | None) -> bool:
        """Whether a URL has yet to be answered. An answer under judgement is no longer fetched."""
        if entry is None or entry.state not in PENDING:
            return False
        return entry.state is not State.FETCHING or entry in self._frontier.fetching
