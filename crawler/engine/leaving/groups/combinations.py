"""Choices that combine freely make more URLs than any site has pages.

Such URLs take every shape, so once they feed each other they are one group. Most of their pages
are no duplicates, so there a list that only rearranges known items is no find.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from cachetools import LRUCache

from crawler.engine.frontier.links import targets
from crawler.engine.leaving.groups.group import Group
from crawler.engine.url import Entry, Links, News
from dust.shapes import Choices, choices, skeleton
from fingerprints import Document
from fingerprints.blocks import Zone

WIDE, OFFSPRING = 150, 4
"""A set is endless once its pages link to so many further members, in all and for each fetch."""


@dataclass(eq=False)
class Combinations(Group):
    least_news = News.CONTENT

    members: list[Entry] = field(default_factory=list)
    answered: int = 0
    offspring: int = 0
    is_endless: bool = False
    """Until it is endless, each member belongs to the family of its shape."""
    constant: set[str] | None = None
    """The lines that all its pages have."""

    def read(self, document: Document) -> bool:
        """Take in a page, and return whether it lists links that the others lack."""
        blocks = [block for block in document.blocks if block.zone < Zone.FRAME]
        texts = {block.text for block in blocks}
        self.constant = constant = texts if self.constant is None else self.constant & texts
        self.answered += 1
        return any(block.hrefs and block.text not in constant for block in blocks)


class Combiner:
    """Finds the combinations among one site's URLs."""

    def __init__(self, entries: Mapping[str, Entry], links_of: Callable[[Entry], Links]) -> None:
        self._entries, self._links_of = entries, links_of
        self.sets: dict[str, Combinations] = {}
        self.of: dict[Entry, Combinations] = {}
        self._offers: LRUCache[Entry, set[Choices]] = LRUCache(256)

    def named(self, shape: str) -> Combinations:
        return self.sets.setdefault(shape, Combinations(shape))

    def place(self, entry: Entry) -> Combinations | None:
        """Take in a URL. Return its set, if that has hereby turned out to be endless."""
        if (parent := self._above(entry)) is None:
            return None
        if (found := self.of.get(parent)) and _keeps_most(entry, parent):
            found.offspring += 1
        elif start := self._start(entry, parent):
            found = self.named(skeleton(start.url.partition("?")[0].rpartition("/")[0]) + "/**")
        else:
            return None
        self.of[entry] = found
        found.members.append(entry)
        is_wide = found.offspring >= max(WIDE, OFFSPRING * found.answered)
        return found if not found.is_endless and is_wide else None

    def _start(self, entry: Entry, parent: Entry) -> Entry | None:
        """Return the page that offered both a URL's choice and the one kept from its parent."""
        start = self._above(parent)
        if start is None or start.document is None or not (second := _step(entry.url, parent.url)):
            return None
        first = _step(parent.url, start.url)
        if not first or not first <= choices(entry.url) or not choices(start.url):
            return None
        if start not in self._offers:
            urls = targets(self._links_of(start), start.url)
            self._offers[start] = {_step(url, start.url) for url in urls}
        return start if second in self._offers[start] else None

    def _above(self, entry: Entry) -> Entry | None:
        return self._entries.get(entry.parent or "")


def _step(url: str, start: str) -> Choices:
    """Return what a link chooses, if it gives up at most one of its page's choices for that."""
    ours, theirs = choices(url), choices(start)
    return ours - theirs if len(theirs - ours) <= 1 else frozenset()


def _keeps_most(entry: Entry, parent: Entry) -> bool:
    theirs = choices(parent.url)
    kept = len(theirs & choices(entry.url))
    return kept >= min(2, len(theirs)) and 2 * kept >= len(theirs)
