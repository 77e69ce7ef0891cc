"""A family: URLs of one shape, and what those that were fetched have brought."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.engine.leaving.sampling import Audited
from crawler.engine.url import Entry
from dust.shapes import Facet, facets
from dust.url import split

BARREN_FETCHES = 8
"""Barren fetches after which a family without finds is put aside. Its audit makes that final."""
LAST = 5
"""The rank of a family that yields less than once in 2 to the power of this."""
LEAST_PART, SIGNIFICANT = 4, 14
"""A split needs so many fetches on each side, and this G statistic: by luck, once in 5,000."""


class FamilyRecord(NamedTuple):
    """What later crawls are told of a barren family."""

    shape: str
    facets: tuple[Facet, ...]


@dataclass(eq=False)
class Family:
    shape: str
    facets: tuple[Facet, ...] = ()
    """What its URLs have that others of the shape lack."""
    parts: dict[Facet, Family] = field(default_factory=dict)
    """The families that were split off. Their URLs are no longer this one's."""
    fetched: dict[Entry, None] = field(default_factory=dict)
    finds: dict[Entry, int] = field(default_factory=dict)
    """Those that brought something, each with the number of fetches by then."""
    usual: Entry | None = None
    """A find that most of the others repeat, such as a login form. It promises no more."""
    left: set[Entry] = field(default_factory=set)
    put_off: list[Entry] = field(default_factory=list)
    """Waiting URLs that were ranked low, and the worst rank of those."""
    worst: int = 0
    chosen_on: int = 0
    kin_yield: float = 1
    """Its fetches at its last split, and the yield of the whole that was split."""
    was_barren: bool = False
    reviewed: int = 0
    audited: Audited = field(default_factory=Audited)

    @property
    def found(self) -> int:
        return len(self.finds) - (self.usual in self.finds)

    @property
    def rate(self) -> float:
        """Its estimated yield, which is hopeful while little has been tried."""
        tried = len(self.fetched) + self.was_barren * BARREN_FETCHES
        return (self.found + 1) / (tried + 1)

    @property
    def rank(self) -> int:
        return min(LAST, int(-math.log2(self.rate)))

    def seems_barren(self, risk: float) -> bool:
        return not self.found and len(self.fetched) >= BARREN_FETCHES

    def checks_beyond_luck(self, risk: float) -> int:
        """Return the checks that a split-off part needs, on top of the fetches that chose it."""
        is_split = self.kin_yield < 1
        return self.chosen_on + math.ceil(math.log(risk, 1 - self.kin_yield)) if is_split else 0

    def part_for(self, entry: Entry) -> Family:
        family, has = self, set(facets_of(entry)) if self.parts else set()
        while shared := has.intersection(family.parts):
            family = next(part for facet, part in family.parts.items() if facet in shared)
        return family

    def part(self, facet: Facet) -> Family:
        return self.parts.setdefault(facet, Family(self.shape, (*self.facets, facet)))

    def with_parts(self) -> Iterator[Family]:
        yield self
        for part in self.parts.values():
            yield from part.with_parts()


def facets_of(entry: Entry) -> Iterator[Facet]:
    yield from facets(split(entry.url))
    yield from roles_of(entry)


def roles_of(entry: Entry) -> Iterator[Facet]:
    for role in entry.roles or ():
        yield "place", f"p{role >> 16}"
        yield "role", f"r{role}"


def telling_facet(rows: Mapping[Entry, set[Facet]], finds: Collection[Entry]) -> Facet | None:
    """Return the facet that best tells finds from barren fetches, if that is beyond luck."""
    tried = Counter(facet for row in rows.values() for facet in row)
    found = Counter(facet for entry in finds for facet in rows[entry])
    size, total = len(rows), len(finds)

    def fit(facet: Facet) -> float:
        inside, ours = tried[facet], found[facet]
        return _fit(ours, inside) + _fit(total - ours, size - inside)

    usable = (facet for facet, count in tried.items() if LEAST_PART <= count <= size - LEAST_PART)
    best = max(sorted(usable), key=fit, default=None)
    return best if best and 2 * (fit(best) - _fit(total, size)) >= SIGNIFICANT else None


def _fit(found: int, tried: int) -> float:
    """Return the log-likelihood of so many finds, at the yield that explains them best."""
    return sum(count * math.log(count / tried) for count in (found, tried - found) if count)
