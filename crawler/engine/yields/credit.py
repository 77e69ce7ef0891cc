"""Which fetches have brought something: new content, or the only way to it."""

from __future__ import annotations

from collections import Counter, defaultdict

from crawler.engine.entry import PAGES, Entry, State
from crawler.engine.likeness import PAUSING
from crawler.engine.yields.combinations import Combinations

RIVALS = 8
"""Repeats of one content that are remembered, each of another family or role."""


class Credit:
    def __init__(self) -> None:
        self.rearranged: set[Entry] = set()
        """Kept pages that are no find among endless combinations."""
        self.leading_away: set[Entry] = set()
        """Pages that were the first to link to a URL of another site, whose fate we may not see."""
        self.repeats: Counter[int | None] = Counter()
        self._rivals: dict[int | None, list[Entry]] = defaultdict(list)
        self._holders: dict[int | None, Entry] = {}
        self._led_to: dict[Entry, set[Entry]] = defaultdict(set)

    def is_find(self, entry: Entry) -> bool:
        is_strict = isinstance(entry.family, Combinations)
        if entry in self.leading_away or entry.state is State.READ:
            return True
        if self._holds(entry) and not (is_strict and entry in self.rearranged):
            return True
        return any(
            not below.is_direct
            and below.family is not None
            and below in below.family.finds
            and not (is_strict and below in self.rearranged and below not in self._led_to)
            for below in self._led_to.get(entry, ())
        )

    def is_new_content(self, entry: Entry) -> bool:
        is_original = entry.document is not None and entry.cluster == entry.document
        return is_original and not entry.is_in_doubt and entry not in self.rearranged

    def note_repeat(self, entry: Entry) -> None:
        self.repeats[entry.cluster] += 1
        rivals = self._rivals[entry.cluster]
        if len(rivals) < RIVALS and all(
            (e.family, e.roles) != (entry.family, entry.roles) for e in rivals
        ):
            rivals.append(entry)

    def note_way(self, way: Entry, find: Entry) -> None:
        self._led_to[way].add(find)

    def pass_on(self, find: Entry) -> Entry | None:
        """Content that a better family has given too is that family's find. Returns its URL."""
        if find.family is None or not self._holds(find):
            return None
        rivals = [e for e in self._rivals.get(find.cluster, ()) if e.cluster == find.cluster]
        rates = {e: e.family.rate for e in rivals if e.family and e in e.family.fetched}
        best = max(rates, key=rates.__getitem__, default=None)
        if best is None or rates[best] <= find.family.rate:
            return None
        self._holders[find.cluster] = best
        self._rivals[find.cluster] = [find, *(e for e in rivals if e is not best)]
        return best

    def _holds(self, entry: Entry) -> bool:
        if entry.document is None:
            return False
        holder = self._holders.get(entry.cluster)
        if holder is None or holder.cluster != entry.cluster:
            return entry.cluster == entry.document
        return holder is entry


def is_evidence(entry: Entry) -> bool:
    """Whether a URL has shown what it brings. An outage or a wall says nothing about that."""
    if entry.state in (State.FAILED, State.REFUSED):
        return entry.status not in (None, 408, *PAUSING)
    return entry.state in (*PAGES, State.REDIRECTED, State.READ) and not entry.is_in_doubt
