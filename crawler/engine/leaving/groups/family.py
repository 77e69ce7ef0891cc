"""A family: URLs of one shape. It is split where the address or the link tells finds apart."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from crawler.engine.leaving.groups.group import BARREN_FETCHES, Group
from crawler.engine.url import Entry, News
from dust.audit import DEFAULT_RISK, checks_needed
from dust.shapes import Facet, facets
from dust.url import split

LEAST_PART, SIGNIFICANT = 4, 14
"""A split needs so many fetches on each side, and this G statistic: by luck, once in 5,000."""
AMONG_COPIES = 3
"""Copies after which a page with content of its own is an exception. Before that it may just be
the first of its kind."""
WARINESS = 2
"""The risk is divided by this for a family with exceptions, since one seldom comes alone."""


class FamilyRecord(NamedTuple):
    """What later crawls are told of a barren family."""

    shape: str
    facets: tuple[Facet, ...]


@dataclass(eq=False)
class Family(Group):
    facets: tuple[Facet, ...] = ()
    """What its URLs have that others of the shape lack."""
    parts: dict[Facet, Family] = field(default_factory=dict)
    """The families that were split off. Their URLs are no longer this one's."""
    chosen_on: int = 0
    whole_yield: float = 1
    """The yield of the family that was split; `chosen_on` is this part's fetches by then."""

    @property
    def patience(self) -> int:
        """The fetches that may bring nothing. A family is finite, so each find adds more."""
        return max(BARREN_FETCHES, max(2, len(self.finds)) * self.last_find)

    @property
    def has_exceptions(self) -> bool:
        """Whether a page of its own has turned up among copies, with nothing to tell it by."""
        copies = 0
        for entry in islice(self.fetched, self.last_find):
            if copies >= AMONG_COPIES and entry.brings(News.CONTENT):
                return True
            copies += entry.is_copy
        return False

    def least_checks(self, risk: float) -> int:
        """Return the checks that it needs for its exceptions, or for having been split off.

        A part was chosen because its fetches brought nothing, which may have been luck.
        """
        size = len(self.left) + len(self.since_last_find)
        checks = checks_needed(size, risk / WARINESS) if self.has_exceptions else 0
        if self.whole_yield >= 1:
            return checks
        return max(checks, self.chosen_on + math.ceil(math.log(DEFAULT_RISK, 1 - self.whole_yield)))

    def part_for(self, entry: Entry) -> Family:
        family, has = self, set(facets_of(entry)) if self.parts else set()
        while shared := has.intersection(family.parts):
            family = next(part for facet, part in family.parts.items() if facet in shared)
        return family

    def part(self, facet: Facet) -> Family:
        return self.parts.setdefault(facet, Family(self.shape, facets=(*self.facets, facet)))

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
