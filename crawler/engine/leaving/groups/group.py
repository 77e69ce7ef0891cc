"""A group: URLs that are expected to behave alike, and what the fetched ones have brought."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar

from crawler.engine.causes import Cause
from crawler.engine.url import Decision, Entry, News, State
from dust.shapes import pattern
from dust.url import split

BARREN_FETCHES = 8
"""Fetches in a row that bring nothing, after which a group is put aside until the audit."""
LAST = 5
"""The rank of a group that yields less than once in 2 to the power of this."""


@dataclass(eq=False)
class Group:
    state: ClassVar[State] = State.BARREN
    """The state of the URLs that it leaves unfetched."""
    least_news: ClassVar[News] = News.ARRANGEMENT
    """What a page must bring to be a find."""

    shape: str
    fetched: dict[Entry, None] = field(default_factory=dict)
    finds: dict[Entry, int] = field(default_factory=dict)
    """The fetched URLs that brought something, each with the number of fetches by then."""
    left: set[Entry] = field(default_factory=set)
    put_off: list[Entry] = field(default_factory=list)
    """Waiting URLs that were ranked low. `worst` is the lowest of their ranks."""
    worst: int = 0
    was_barren: bool = False
    """Whether the last crawl has left it."""
    reviewed: int = 0

    @property
    def last_find(self) -> int:
        return next(reversed(self.finds.values()), 0)

    @property
    def since_last_find(self) -> list[Entry]:
        return list(islice(self.fetched, self.last_find, None))

    @property
    def patience(self) -> int:
        """The fetches that may bring nothing: at least as many as its last find took."""
        return max(BARREN_FETCHES, self.last_find)

    @property
    def is_barren(self) -> bool:
        return len(self.fetched) - self.last_find >= self.patience

    @property
    def rate(self) -> float:
        """Its estimated yield, which is hopeful while little has been tried."""
        return (len(self.finds) + 1) / (len(self.fetched) + self.was_barren * BARREN_FETCHES + 1)

    @property
    def rank(self) -> int:
        return min(LAST, int(-math.log2(self.rate)))

    def least_checks(self, risk: float) -> int:
        """Return the checks that it needs whatever its share of the audit is."""
        return 0

    def put_aside(self, entry: Entry) -> Decision:
        return self.state.because(Cause.PUT_ASIDE)

    def verdict(self) -> Decision:
        """Return the decision on the URLs that are left after the audit."""
        tried = self.since_last_find
        like = pattern([split(entry.url) for entry in (*self.left, *tried)])
        return self.state.because(Cause.BARREN_FAMILY, count=len(tried), pattern=like)

    def renumber(self) -> None:
        """Count the fetches up to each find anew, after some have gone to another group."""
        self.finds = {entry: n for n, entry in enumerate(self.fetched, 1) if entry in self.finds}
