"""Runs of like answers from one site."""

from __future__ import annotations

from collections import Counter, deque

from crawler.engine.url import Entry
from crawler.engine.walls.likeness import DOWN

STREAK = 5
"""Answers of one likeness, close together, that call for a control."""
BUNCH = 3
"""The length from which a streak is fetched again at the end, however long its page."""


class Streaks:
    def __init__(self) -> None:
        self.lengths: Counter[int] = Counter()
        self.latest: dict[int, Entry] = {}
        """For each streak, its last member."""
        self.bunched: set[int] = set()
        self.cleared: dict[int, int] = {}
        """By likeness, the length of its streak when a control last found the site well."""
        self.needless_controls = 0
        self._recent: deque[int | None] = deque(maxlen=4)

    def note(self, entry: Entry, is_news: bool) -> None:
        self._recent.append(likeness := entry.likeness)
        for ended in [one for one in self.lengths if one not in self._recent]:
            del self.lengths[ended], self.latest[ended]
        if DOWN not in self.lengths:
            self.cleared.pop(DOWN, None)
        if likeness is not None and (is_news or likeness == DOWN):
            self.lengths[likeness] += 1
            self.latest[likeness] = entry
            if self.lengths[likeness] >= BUNCH:
                self.bunched.add(likeness)

    def has(self, entry: Entry) -> bool:
        """Whether another recent answer is like that of a URL."""
        return self.lengths[entry.likeness or 0] > 1

    def due(self) -> list[int]:
        """Return the streaks that call for a control. Each needless control raises the bar."""
        least = STREAK + 2 * self.needless_controls
        return [k for k, n in self.lengths.items() if n >= max(least, 4 * self.cleared.get(k, 0))]

    def clear(self, likeness: int) -> None:
        """Note that a streak is no sign of a wall."""
        self.cleared[likeness] = self.lengths[likeness]

    def begin_anew(self) -> None:
        for table in (self.lengths, self.latest, self.cleared, self._recent):
            table.clear()
