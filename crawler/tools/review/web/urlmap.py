"""A site's URLs as a tree of paths and parameters."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from crawler.engine.url import State

WASTED = (State.DROPPED, State.FLAGGED, State.WALLED)
"""Fetched, for a page that the crawl had already."""
SAMPLE = 5000
"""URLs of a site that the map is drawn from. Shares are then right to within 1.5 points."""
MAX_VALUES = 16
"""A folder or parameter with more values than this names individuals, which share a branch."""
OWN_SHARE = 0.04
"""Among those, one with this share of the URLs still gets its own."""
TRUNK_SHARE = 0.9
"""A branch with this share of its parent's URLs says little, so its children are listed instead."""


class Leaf(NamedTuple):
    url: str
    state: str
    steps: tuple[str, ...]


@dataclass(frozen=True)
class Branch:
    path: tuple[str, ...]
    leaves: Sequence[Leaf]
    taken: tuple[Collection[str], ...] = ()
    """For each step of its path, the steps of all its siblings, which a wildcard does not cover."""

    @property
    def prefix(self) -> str:
        """What all its URLs begin with."""
        return "".join(takewhile(lambda step: "*" not in step and step[0] != "&", self.path))

    def has(self, url: str) -> bool:
        """Whether a URL belongs here, also if it is not in the sample."""
        steps = _steps(url)
        return len(steps) >= len(self.path) and all(
            step == own or (_wildcard(step) == own and step not in taken)
            for step, own, taken in zip(steps, self.path, self.taken, strict=False)
        )

    @cached_property
    def states(self) -> Counter[str]:
        return Counter(leaf.state for leaf in self.leaves)

    @property
    def wasted(self) -> int:
        return sum(self.states[state] for state in WASTED)

    @property
    def waste(self) -> float:
        return self.wasted / (len(self.leaves) or 1)

    @cached_property
    def children(self) -> list[Branch]:
        """The largest first."""
        depth = len(self.path)
        steps: dict[str, list[Leaf]] = defaultdict(list)
        for leaf in self.leaves:
            if len(leaf.steps) > depth:
                steps[leaf.steps[depth]].append(leaf)
        values = Counter(map(_wildcard, steps))
        merged: dict[str, list[Leaf]] = defaultdict(list)
        for step, leaves in steps.items():
            is_common = len(leaves) >= max(2, OWN_SHARE * len(self.leaves))
            is_own = is_common or values[_wildcard(step)] <= MAX_VALUES
            merged[step if is_own else _wildcard(step)] += leaves
        branches = (
            Branch((*self.path, step), leaves, (*self.taken, merged.keys()))
            for step, leaves in merged.items()
        )
        return sorted(branches, key=lambda branch: (-len(branch.leaves), branch.path))

    def forks(self) -> list[Branch]:
        """The children, less a trunk that has nearly all: its forks stand in for it."""
        trunk, *others = self.children or [self]
        if trunk.children and len(trunk.leaves) >= TRUNK_SHARE * len(self.leaves):
            return trunk.forks() + others
        return self.children

    def find(self, path: Iterable[str]) -> Branch:
        """The branch at a path, or as far along it as there is one."""
        branch = self
        for step in path:
            branch = next((child for child in branch.children if child.path[-1] == step), branch)
        return branch


def grow(urls: Iterable[Sequence[str]]) -> Branch:
    """The tree of some URLs, each with its state.

    >>> urls = [(f"http://a.test/w?id={n}&do=edit", "kept") for n in range(99)]
    >>> grow(urls).children[0].children[0].children[0].children[0].path
    ('http://a.test', '/w', '?id=*', '&do=edit')
    """
    return Branch((), [Leaf(url, state, _steps(url)) for url, state in urls])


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
