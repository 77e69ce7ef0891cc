"""A site's URLs as a tree of paths and parameters."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import Connection, select

from crawler.engine.url import State
from crawler.store.schema import urls

WASTED = (State.DROPPED, State.FLAGGED, State.WALLED)
"""Fetched, for a page that the crawl had already."""
SAMPLE = 5000
"""The map is drawn from so many wasted fetches, and so many other URLs. More take longer."""
MAX_VALUES = 16
"""A folder or parameter with more values than this names individuals, which share a branch."""
OWN_SHARE, WASTE_SHARE = 0.04, 0.15
"""Among those, one with this share of the URLs, or that of the waste, still gets its own."""
TRUNK_SHARE = 0.9
"""A branch with this share of its parent's URLs says little, so its children are listed instead."""


class Leaf(NamedTuple):
    url: str
    state: str
    steps: tuple[str, ...]
    weight: float
    """The URLs of the site that it stands for in the sample."""

    @classmethod
    def of(cls, url: str, state: str, weight: float = 1) -> Leaf:
        return cls(url, state, _steps(url), weight)


@dataclass(frozen=True)
class Branch:
    path: tuple[str, ...]
    leaves: Sequence[Leaf]
    taken: tuple[Collection[str], ...] = ()
    """For each step of its path, the steps of all its siblings, which a wildcard does not cover."""

    @property
    def prefix(self) -> str:
        """The text that all its URLs begin with."""
        return "".join(takewhile(lambda step: "*" not in step and step[0] != "&", self.path))

    def has(self, url: str) -> bool:
        """Whether a URL belongs here, also if it is not in the sample."""
        steps = _steps(url)
        return len(steps) >= len(self.path) and all(
            step == own or (_wildcard(step) == own and step not in taken)
            for step, own, taken in zip(steps, self.path, self.taken, strict=False)
        )

    @cached_property
    def states(self) -> dict[str, float]:
        found: dict[str, float] = defaultdict(float)
        for leaf in self.leaves:
            found[leaf.state] += leaf.weight
        return dict(found)

    @property
    def size(self) -> float:
        return sum(self.states.values())

    @property
    def wasted(self) -> float:
        return sum(self.states.get(state, 0) for state in WASTED)

    @property
    def waste(self) -> float:
        return self.wasted / (self.size or 1)

    @cached_property
    def children(self) -> list[Branch]:
        """The branches one step further down, the largest first."""
        depth = len(self.path)
        steps: dict[str, list[Leaf]] = defaultdict(list)
        for leaf in self.leaves:
            if len(leaf.steps) > depth:
                steps[leaf.steps[depth]].append(leaf)
        values = Counter(map(_wildcard, steps))
        merged: dict[str, list[Leaf]] = defaultdict(list)
        for step, leaves in steps.items():
            is_few = values[_wildcard(step)] <= MAX_VALUES
            is_own = is_few or (len(leaves) > 1 and self._is_notable(Branch((), leaves)))
            merged[step if is_own else _wildcard(step)] += leaves
        branches = (
            Branch((*self.path, step), leaves, (*self.taken, merged.keys()))
            for step, leaves in merged.items()
        )
        return sorted(branches, key=lambda branch: (-branch.size, branch.path))

    def _is_notable(self, part: Branch) -> bool:
        has_waste = part.wasted >= max(3, WASTE_SHARE * self.wasted)
        return has_waste or part.size >= OWN_SHARE * self.size

    def forks(self) -> list[Branch]:
        """Return the children. One that has nearly all the URLs is replaced by its own forks."""
        trunk, *others = self.children or [self]
        if trunk.children and trunk.size >= TRUNK_SHARE * self.size:
            return trunk.forks() + others
        return self.children

    def find(self, path: Iterable[str]) -> Branch:
        """Return the branch at a path, or as far along it as there is one."""
        branch = self
        for step in path:
            branch = next((child for child in branch.children if child.path[-1] == step), branch)
        return branch


def of_site(connection: Connection, crawl: int, site: str, states: Mapping[str, int]) -> Branch:
    """Return the tree of a site's URLs. Wasted fetches get a sample of their own.

    `states` counts the site's URLs by state.
    """
    # Keys are hashes, so the first ones are a fair sample.
    query = select(urls.c.url, urls.c.state).order_by(urls.c.key).limit(SAMPLE)
    query, leaves = query.where(urls.c.crawl == crawl, urls.c.site == site), []
    for stratum in (WASTED, [state for state in State if state not in WASTED]):
        weight = max(1, sum(states.get(state, 0) for state in stratum) / SAMPLE)
        # The expression keeps SQLite from the index by state, after which it would have to sort.
        rows = connection.execute(query.where((urls.c.state + "").in_(stratum)))
        leaves += [Leaf.of(url, state, weight) for url, state in rows]
    return Branch((), leaves)


def figure(number: float, is_estimate: bool) -> str:
    """Format a count. An estimate keeps two digits.

    >>> figure(1234, False), figure(1234.5, True)
    ('1,234', 'about 1,200')
    """
    return f"about {float(f'{number:.2g}'):,.0f}" if is_estimate else f"{number:,.0f}"


def _steps(url: str) -> tuple[str, ...]:
    address, _, query = url.partition("?")
    scheme, _, host, *segments = address.split("/")
    params = query.replace(";", "&").split("&") if query else []
    return (
        f"{scheme}//{host}",
        *[f"/{segment}" for segment in segments],
        *[f"{'&' if place else '?'}{param}" for place, param in enumerate(params)],
    )


def _wildcard(step: str) -> str:
    if step[0] not in "?&":
        return "/*" if step[0] == "/" else "*"
    name, equals, _ = step.partition("=")
    return f"{name}=*" if equals else f"{step[0]}*"
