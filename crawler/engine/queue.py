"""The order in which one site's URLs are taken."""

from __future__ import annotations

from collections import deque
from heapq import heappop, heappush
from itertools import count

from crawler.engine.entry import Entry, State

LATE_TURN = 16
"""One take in so many goes to the late URLs: it gathers evidence early, and none can starve."""

_Item = tuple[float, int, int, Entry]


class Queue:
    """Urgent URLs, then by priority: breadth first, and suspected aliases last in random order.

    An entry may be pushed again with a higher priority. Its earlier item is then passed over.
    """

    def __init__(self) -> None:
        self._urgent: deque[Entry] = deque()
        self._usual: list[_Item] = []
        self._late: list[_Item] = []
        self._pushes = count()
        self._takes = 0

    def push(self, entry: Entry) -> None:
        heappush(self._usual, (-entry.priority, entry.depth, next(self._pushes), entry))

    def push_late(self, entry: Entry, lot: int) -> None:
        heappush(self._late, (-entry.priority, lot, next(self._pushes), entry))

    def push_urgent(self, entry: Entry, first: bool = False) -> None:
        (self._urgent.appendleft if first else self._urgent.append)(entry)

    def priority(self) -> float | None:
        """That of the next entry, or None if there is none."""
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
        return heappop(min(filter(None, order), key=lambda heap: heap[0][0]))[-1]


def _cleaned(heap: list[_Item]) -> list[_Item]:
    while heap and (heap[0][-1].state is not State.WAITING or -heap[0][0] != heap[0][-1].priority):
        heappop(heap)
    return heap
