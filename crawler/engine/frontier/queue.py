"""The order in which one site's URLs are taken."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count

from xxhash import xxh3_64_intdigest

from crawler.engine.url import Entry, State

LATE_TURN = 16
"""One take in so many goes to the late URLs: it gathers evidence early, and none can starve."""

_Item = tuple[float, float, int, int, Entry]


class Queue:
    """Urgent URLs, then by priority: breadth first, and the late ones by rank in random order.

    Suspected aliases are late, and so is a URL that ranks above 0 when its turn comes. An entry
    may be pushed again with a higher priority. Its earlier item is then passed over.
    """

    def __init__(self, rank: Callable[[Entry], float], lot: Callable[[Entry], int]) -> None:
        self._rank, self._lot = rank, lot
        self._urgent: deque[Entry] = deque()
        self._usual: list[_Item] = []
        self._late: list[_Item] = []
        self._pushes = count()
        self._takes = 0

    def push(self, entry: Entry) -> None:
        heappush(self._usual, (-entry.priority, 0, entry.depth, next(self._pushes), entry))

    def push_late(self, entry: Entry, rank: float = 0) -> None:
        heappush(self._late, (-entry.priority, rank, self._lot(entry), next(self._pushes), entry))

    def push_urgent(self, entry: Entry, first: bool = False) -> None:
        (self._urgent.appendleft if first else self._urgent.append)(entry)

    def priority(self) -> float | None:
        """Return the priority of the next entry, or None if there is none."""
        while self._urgent and self._urgent[0].state is not State.WAITING:
            self._urgent.popleft()
        tops = [-heap[0][0] for heap in (self._usual, self._late) if _cleaned(heap)]
        if self._urgent:
            tops.append(self._urgent[0].priority)
        return max(tops, default=None)

    def pop(self) -> Entry | None:
        if self.priority() is None:
            return None
        if self._urgent:
            return self._urgent.popleft()
        self._takes += 1
        order = (self._usual, self._late) if self._takes % LATE_TURN else (self._late, self._usual)
        while True:
            _, rank, *_, entry = heappop(min(filter(_cleaned, order), key=lambda heap: heap[0][0]))
            if (now := self._rank(entry)) <= rank:
                return entry
            self.push_late(entry, now)


def lot(entry: Entry, seed: int) -> int:
    """Return a URL's place in a crawl's random order."""
    return xxh3_64_intdigest(entry.url.encode(), seed) >> 34


def _cleaned(heap: list[_Item]) -> list[_Item]:
    while heap and (heap[0][-1].state is not State.WAITING or -heap[0][0] != heap[0][-1].priority):
        heappop(heap)
    return heap
