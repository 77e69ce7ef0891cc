"""How much is fetched before the rest is left out: one risk, and one way to draw a sample.

The risk is the share of what is left out that may be expected to be lost. Rules, families and traps
are all tried at a multiple of it. `dust.audit` has the arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from xxhash import xxh3_64_intdigest

from crawler.engine.url import Entry
from dust.audit import checks_needed, sample
from dust.shapes import Facet
from dust.url import split

VOUCHED = 2
"""The multiple for a rule that the site itself speaks for. Higher spares checks of true hints."""
KNOWN_TRAP = 3.5
"""For a run like one that was a trap. Higher spares fetches where every page has a calendar."""
STRANGE = 1 / 3
"""For URLs that name something unknown, and for the first combinations that are met: they may be
pages of their own. Lower finds rarer ones, for more checks."""


@dataclass(eq=False)
class Audited:
    """How many URLs a rule or family covered when it was last audited in full."""

    size: int = 0


class Sample:
    """The checks of one audit. `entries` are all the URLs concerned, fetched or not."""

    def __init__(self, entries: Sequence[Entry], risk: float, is_repeated: bool) -> None:
        self.entries, self.risk = entries, risk
        self._divisor = 2 if is_repeated else 1

    def of_each_kind(
        self, checks: int, stressed: Callable[[Entry], Iterable[Facet]]
    ) -> list[Entry]:
        """Return so many entries, and some of each kind. The `stressed` facets get the most."""
        urls = (split(entry.url) for entry in self.entries)
        places = sample(urls, map(stressed, self.entries), checks // self._divisor, self.risk)
        return [self.entries[place] for place in sorted(places)]

    def of_part(self, part: Sequence[Entry], multiple: float = 1) -> Sequence[Entry]:
        """Return as many of some entries as an audit of them alone would check."""
        return part[: checks_needed(len(part), self.risk * multiple) // self._divisor]


def lot(entry: Entry, seed: int) -> int:
    """Return a URL's place in a crawl's random order."""
    return xxh3_64_intdigest(entry.url.encode(), seed) >> 34


class Sampler:
    def __init__(
        self, risk: float, seed: int, fetched_before: Callable[[str], Mapping[str, bool]]
    ) -> None:
        """`fetched_before` has the URLs that earlier crawls fetched, and whether they were kept."""
        self._risk, self._seed, self._fetched_before = risk, seed, fetched_before

    def draw(
        self, site: str, entries: Iterable[Entry], audited: Audited, multiple: float = 1
    ) -> Sample:
        """Shuffle entries for an audit. What no crawl has fetched goes first, so all get checked.

        Checks bring new links, and so another audit. That must come to an end: until the URLs have
        doubled, it asks for only half as many checks, and those of the last audit count.
        """
        before = self._fetched_before(site)
        shuffled = sorted(entries, key=lambda entry: (entry.url in before, lot(entry, self._seed)))
        if not (is_repeated := len(shuffled) < 2 * audited.size):
            audited.size = len(shuffled)
        return Sample(shuffled, self._risk * multiple, is_repeated)

    def kept_before(self, site: str, entries: Iterable[Entry]) -> list[Entry]:
        before = self._fetched_before(site)
        return [entry for entry in entries if before.get(entry.url)]
