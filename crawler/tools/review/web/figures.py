"""A crawl's URLs summed up, for the overview, the charts and the filters."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.engine.causes import Cause
from crawler.engine.url import PENDING, State

DROPS = (State.DROPPED, State.FLAGGED)
BINS = 20
"""Bars in the histogram of similarities."""

_MISSED = (State.BARREN, State.TRAPPED, State.WALLED, State.FAILED, State.REFUSED)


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
        """The rules that it was fetched to check."""
        if not self.rules or self.state == State.SKIPPED or self.state in PENDING:
            return []
        return self.rules.split()


@dataclass
class Tally:
    states: Counter[str] = field(default_factory=Counter)
    answers: int = 0


class Figures:
    def __init__(self) -> None:
        self.total = Tally()
        self.sites: dict[str, Tally] = defaultdict(Tally)
        self.sizes: Counter[str] = Counter()
        """Bytes by state."""
        self.unchanged = 0
        """Pages that an incremental crawl did not output."""
        self.seconds: Counter[tuple[int, str]] = Counter()
        """URLs by the second in which they came into their state."""
        self.similarities: Counter[tuple[int, bool]] = Counter()
        """Pages by bin, and by whether they were dropped."""
        self.reasons: Counter[str | None] = Counter()
        """Dropped pages by their reason."""
        self.missed: Counter[tuple[str, str]] = Counter()
        """URLs that were left unfetched or gave no page, by state and reason."""
        self.skips: Counter[str] = Counter()
        """Skipped URLs by rule."""
        self.checked: Counter[str] = Counter()
        """Checks by rule."""
        self._sized = 0
        """Pages whose size is known. One that its server called unchanged has none."""

    @property
    def bytes_saved(self) -> float:
        """An estimate: skipped pages are taken to be as large as fetched ones."""
        return self.total.states[State.SKIPPED] * self.sizes.total() / (self._sized or 1)

    def add(self, row: Url) -> None:
        state, reason = row.state, row.reason
        for tally in (self.total, self.sites[row.site]):
            tally.states[state] += 1
            tally.answers += row.status is not None
        if row.size:
            self.sizes[state] += row.size
            self._sized += 1
        self.unchanged += row.cause == Cause.UNCHANGED.name
        self.seconds[int(row.at), state] += 1
        if is_drop := state in DROPS:
            self.reasons[reason] += 1
        elif state in _MISSED:
            self.missed[state, reason or ""] += 1
        if row.similarity is not None and (is_drop or state == State.KEPT):
            self.similarities[min(int(row.similarity * BINS + 1e-9), BINS - 1), is_drop] += 1
        if row.rules and state == State.SKIPPED:
            self.skips.update(row.rules.split())
        elif row.rules:
            self.checked.update(row.checked_rules())

    def close(self) -> None:
        """All URLs are added. The largest site now comes first."""
        self.sites = dict(sorted(self.sites.items(), key=lambda pair: -pair[1].states.total()))
