"""Which fetches have brought something: new content, or the only way to it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping

from crawler.engine.leaving.families.combinations import Combinations
from crawler.engine.leaving.families.family import Family
from crawler.engine.statuses import PAUSING
from crawler.engine.url import PAGES, Entry, State


class Credit:
    def __init__(self, families: Mapping[Entry, Family]) -> None:
        self._families = families
        self.rearranged: set[Entry] = set()
        """Kept pages that are no find among endless combinations."""
        self.leading_away: set[Entry] = set()
        """Pages that were the first to link to a URL of another site, whose fate we may not see."""
        self.repeats: Counter[int | None] = Counter()
        self._led_to: dict[Entry, set[Entry]] = defaultdict(set)

    def is_find(self, entry: Entry) -> bool:
        is_strict = isinstance(self._families.get(entry), Combinations)
        if entry in self.leading_away or entry.state is State.READ:
            return True
        if entry.is_original and not (is_strict and entry in self.rearranged):
            return True
        return any(
            not below.is_direct
            and below in self._families[below].finds
            and not (is_strict and below in self.rearranged and below not in self._led_to)
            for below in self._led_to.get(entry, ())
        )

    def is_new_content(self, entry: Entry) -> bool:
        return entry.is_original and not entry.may_be_duplicate and entry not in self.rearranged

    def note_way(self, way: Entry, find: Entry) -> None:
        self._led_to[way].add(find)


def is_evidence(entry: Entry) -> bool:
    """Whether a URL has shown what it brings. An outage or a wall says nothing about that."""
    if entry.state in (State.FAILED, State.REFUSED):
        return entry.status not in (None, 408, *PAUSING)
    return entry.state in (*PAGES, State.REDIRECTED, State.READ) and not entry.may_be_duplicate
