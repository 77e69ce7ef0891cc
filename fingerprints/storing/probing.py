"""Which page of a site to fetch again, and what its second version shows."""

from __future__ import annotations

from collections import Counter

from cachetools import LRUCache

from fingerprints.blocks import TITLE_PLACE, Kind
from fingerprints.document import Document
from fingerprints.judging.addresses import address_of
from fingerprints.judging.edits import has_digit, tokens
from fingerprints.judging.evidence import Difference
from fingerprints.judging.volatility import Shape, Volatility, patterns, question

STEADY_AFTER, LEAST_PROBES = 2, 3
"""Probes that find a place unchanged before it is content, and those of its site in all. A rotating
box may repeat by chance, so a place that has changed once needs twice as many."""
PROBES_A_PAGE = 2
"""Two changes of one page prove a spot volatile, so more would add nothing."""
FIRST_PROBES, PROBE_SHARE = 20, 0.02
"""A site gets at most so many probes, and this share of its pages beyond."""
FIRST_IDLE, IDLE_SHARE = 4, 0.01
"""The same for probes that find their page unchanged, since the last that found a change."""
LEAST_UNCHANGED = 0.25
"""The share of a page's words that its second version must have. With fewer it is another page."""
CLOCK_WORDS = 12
"""Words that a page may have changed since it was stored, and still stand for a later copy."""


class Probing:
    """One site's. It has one probe under way at a time, since each answers many questions."""

    def __init__(self, volatility: Volatility) -> None:
        self.volatility = volatility
        self.pages = 0
        self.awaited: int | None = None
        self.latest: LRUCache[int, Document] = LRUCache(16)
        """By the id of a stored page, its second version if that differs a little."""
        self._asked: list[str] = []
        self._probes: Counter[int] = Counter()
        self._idle = 0

    def is_open(self, difference: Difference, section: str) -> bool:
        """Whether a probe might yet show a difference to be volatile.

        Any probe shows what changes from fetch to fetch. A slow clock shows only in the original
        of a pair that differs in it, so each place of a number is asked about once.
        """
        lines, steady = (*difference.here, *difference.there), self.volatility.steady
        is_spent = self._probes.total() >= FIRST_PROBES + PROBE_SHARE * self.pages
        if not self.awaited and (is_spent or self._idle >= FIRST_IDLE + IDLE_SHARE * self.pages):
            return False
        numbers = _numbers(difference)
        if not lines or (not numbers and any(line.kind is Kind.TITLE for line in lines)):
            return False
        least = 1 if difference.proof else STEADY_AFTER
        known = [line.place for line in lines if steady[f"{line.place}"] >= least]
        if not known or steady[""] < LEAST_PROBES:
            return True
        if not (TITLE_PLACE in known or any(steady[f"{place} {section}"] > 0 for place in known)):
            return True
        return bool(numbers) and all(steady[number] < 1 for number in numbers)

    @property
    def has_doubts(self) -> bool:
        """Whether a place has changed that is neither proven volatile nor found steady since."""
        return any(count < 0 for count in self.volatility.steady.values())

    def has_probes(self, original: int | None, page: int) -> bool:
        """Whether one of a pair may still be fetched again, or is being so."""
        ids = [one for one in (original, page) if one is not None]
        return self.awaited in ids or any(self._probes[one] < PROBES_A_PAGE for one in ids)

    def choose(
        self, questions: tuple[Difference, ...], original: int | None, page: int
    ) -> int | None:
        """The page of a pair to probe now, unless another is awaited."""
        pair = (original, page) if any(one.there for one in questions) else (page, original)
        left = [one for one in pair if one and self._probes[one] < PROBES_A_PAGE]
        if self.awaited or not left:
            return None
        self.awaited = left[0]
        self._probes[left[0]] += 1
        self._asked = [n for one in questions if left[0] == original for n in _numbers(one)]
        return self.awaited

    def observe(self, id: int, stored: Document, fresh: Document | None) -> bool:
        """Take in a page's second version. Returns whether that has proven a spot volatile."""
        volatility, section, asked = self.volatility, address_of(stored.url).section, []
        if id == self.awaited:
            self.awaited, asked = None, self._asked
        if fresh is None or not stored.has_links:
            return False
        old, new = (Counter(one.terms.tolist()) for one in (stored, fresh))
        if (old & new).total() < LEAST_UNCHANGED * max(old.total(), new.total()) or _headings(
            stored
        ) != _headings(fresh):
            return False
        if (
            fresh.lines != stored.lines
            and max((old - new).total(), (new - old).total()) <= CLOCK_WORDS
        ):
            self.latest[id] = fresh
        known = len(volatility.spots)
        volatility.steady.update(["", *asked])
        unproven = volatility.observe(stored.lines, fresh.lines, id, section)
        for place in {line.place for line in stored.lines}:
            for key in (f"{place}", f"{place} {section}"):
                count = min(LEAST_PROBES, volatility.steady[key] + 1)
                volatility.steady[key] = -STEADY_AFTER if place in unproven else count
        has_proven = len(volatility.spots) > known
        self._idle = 0 if has_proven or unproven else self._idle + 1
        return has_proven


def _headings(document: Document) -> list[str]:
    """The words of the main heading, without any numbers."""
    return sorted(word.decode() for word in document.headline if not has_digit(word.decode()))


def _numbers(difference: Difference) -> list[str]:
    """The places of the numbers in which a few lines differ, if they differ in little else."""
    if not 0 < len(difference.here) == len(difference.there):
        return []
    found = []
    for ours, theirs in list(zip(difference.here, difference.there, strict=True))[:3]:
        for pattern, start, end in patterns(ours, theirs):
            changed = tokens(theirs.text)[start:end]
            if pattern.shape is Shape.LINE or len(changed) > 4 or not has_digit("".join(changed)):
                return []
            found.append(question(pattern))
    return found
