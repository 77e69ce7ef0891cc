"""A site's template: the blocks that recur at one place on pages that are otherwise unlike."""

from __future__ import annotations

from collections import Counter

from fingerprints.blocks import Block
from fingerprints.document import Document

MIN_FAMILIES = 3
"""Unlike pages that must show a block. Two often share a paragraph that is content."""

MIN_SHARE = 0.02
"""The least share of a site's unlike pages that must show it, for the same reason."""

MAX_BLOCKS = 50_000
"""Blocks remembered for one site. Beyond that, those seen only once are forgotten."""


class Template:
    """Pages that share most of their text form a family, which counts once."""

    def __init__(self) -> None:
        self.pages = 0
        self._families = 0
        self._seen: dict[int, tuple[int, ...]] = {}
        self._places: set[int] = set()

    def learn(self, document: Document) -> None:
        self.pages += 1
        family = self._family(document)
        for block in document.blocks:
            families = self._seen.get(key := _key(block), ())
            if family not in families and len(families) < 2 * self._needed():
                self._seen[key] = (*families, family)
                if len(families) + 1 >= self._needed():
                    self._places.add(block.place)
        if len(self._seen) > MAX_BLOCKS:
            recurring = [item for item in self._seen.items() if len(item[1]) > 1]
            self._seen = dict(recurring[-MAX_BLOCKS // 2 :])

    def __contains__(self, block: Block) -> bool:
        return len(self._seen.get(_key(block), ())) >= self._needed()

    def recurs_at(self, place: int) -> bool:
        return place in self._places

    def _needed(self) -> float:
        return max(MIN_FAMILIES, MIN_SHARE * self._families)

    def _family(self, document: Document) -> int:
        """The family in which most of the page's text was first seen, or a new one."""
        shares: Counter[int] = Counter()
        for block in document.main:
            if families := self._seen.get(_key(block)):
                shares[families[0]] += len(block.text)
        for family, share in shares.most_common(1):
            if 2 * share > len(document.text):
                return family
        self._families += 1
        return self._families


def _key(block: Block) -> int:
    return hash((block.place, block.text))
