"""A crawl's URLs summed up, for the overview, the charts and the filters."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

from crawler.engine.causes import Cause
from crawler.engine.url import PENDING, State

DROPS = (State.DROPPED, State.FLAGGED)
BINS = 20
"""Bars in the histogram of similarities."""

MISSED = (State.BARREN, State.TRAPPED, State.WALLED, State.FAILED, State.REFUSED)


class Url(NamedTuple):
    """What review reads of a URL's row."""

    site: str
    state: str
    url: str
    title: str | None
    original: str | None
    reason: str | None
    similarity: float | None
    rules: str | None
    status: int | None
    size: int | None
    at: float
    cause: str | None
    basis: str | None

    def checked_rules(self) -> list[str]:
        """Return the ids of the rules that it was fetched to check."""
        if not self.rules or self.state == State.SKIPPED or self.state in PENDING:
            return []
        return self.rules.split()


class Reason(NamedTuple):
    state: str
    reason: str
    urls: int


class Figures:
    def __init__(self) -> None:
        self.states: Counter[str] = Counter()
        self.sites: dict[str, Counter[str]] = defaultdict(Counter)
        """Each site's URLs by state."""
        self.answers = 0
        self.sizes: Counter[str] = Counter()
        """Bytes by state."""
        self.unchanged = 0
        """Pages that an incremental crawl did not output."""
        self.seconds: Counter[tuple[int, str]] = Counter()
        """URLs by the second in which they came into their state."""
        self.similarities: Counter[tuple[int, bool]] = Counter()
        """Pages by bin, and by whether they were dropped."""
        self._reasons: Counter[tuple[str, str]] = Counter()
        """URLs by state and reason."""
        self.skips: Counter[str] = Counter()
        """Skipped URLs by rule."""
        self.checked: Counter[str] = Counter()
        """Checks by rule."""
        self._sized = 0
        """Pages whose size is known. One that its server called unchanged has none."""

    @property
    def saved(self) -> int:
        """The fetches that rules and samples have saved. An endless series has no such number."""
        return self.states[State.SKIPPED] + self.states[State.BARREN]

    @property
    def bytes_saved(self) -> float:
        """Their size, if they are as large as the pages that were fetched."""
        return self.saved * self.sizes.total() / (self._sized or 1)

    def reasons(self, states: Container[str]) -> Iterator[Reason]:
        """Yield the reasons of the URLs in these states, the commonest first."""
        return (Reason(*key, count) for key, count in self._reasons.items() if key[0] in states)

    def add(self, row: Url) -> None:
        state, reason = row.state, row.reason
        self.states[state] += 1
        self.sites[row.site][state] += 1
        self.answers += row.status is not None
        if row.size:
            self.sizes[state] += row.size
            self._sized += 1
        self.unchanged += row.cause == Cause.UNCHANGED.name
        self.seconds[int(row.at), state] += 1
        if reason:
            self._reasons[state, reason] += 1
        is_drop = state in DROPS
        if row.similarity is not None and (is_drop or state == State.KEPT):
            self.similarities[min(int(row.similarity * BINS + 1e-9), BINS - 1), is_drop] += 1
        if row.rules and state == State.SKIPPED:
            self.skips.update(row.rules.split())
        elif row.rules:
            self.checked.update(row.checked_rules())

    def close(self) -> None:
        """Sort the sites and the reasons by their URLs, once all are added."""
        self.sites = dict(sorted(self.sites.items(), key=lambda pair: -pair[1].total()))
        self._reasons = Counter(dict(self._reasons.most_common()))
