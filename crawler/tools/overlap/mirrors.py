"""Collections of pages that replicate each other.

After Cho, Shivakumar and Garcia-Molina, "Finding Replicated Web Collections" (2000). A pair of
similar pages grows into a pair of collections: where both link to similar pages, those join them.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from dust.rules.actions import Rewrite
from dust.rules.patterns import is_literal
from dust.rules.rule import Context, Rule
from dust.url import split

MIN_PAGES = 5
"""Pairs of pages that make a collection. Fewer report folders that share a page by chance."""
MIN_OVERLAP = 0.5
"""The share of the smaller collection that the other must have."""
MAX_EXCEPTIONS = 20
"""Differing pages that a rule may name. With more, it would likely miss the next one."""

Pair = tuple[str, str]
LinksOf = Callable[[str], Iterable[str]]


class Roots(NamedTuple):
    """The folder URLs of a copy and of its source. One may lie within the other."""

    copy: str
    source: str

    def side(self, url: str) -> str | None:
        """Return the innermost of the two that a URL lies under."""
        return max((root for root in self if url.startswith(root)), key=len, default=None)

    def counterpart(self, url: str) -> str:
        return self.source + url.removeprefix(self.copy)


@dataclass(frozen=True)
class Mirror:
    roots: Roots
    same: list[Pair]
    differing: list[Pair]
    only_in_copy: list[str]
    only_in_source: list[str]

    @property
    def overlap(self) -> float:
        """The share of all their pages that both have."""
        others = len(self.differing) + len(self.only_in_copy) + len(self.only_in_source)
        return len(self.same) / (len(self.same) + others)

    def rule(self) -> Rule | None:
        """Return a rule from the copy to the source that merges no differing pages, if any."""
        copy, source = map(split, self.roots)
        if self.roots.source.startswith(self.roots.copy) or not is_literal("".join(self.roots)):
            return None
        if 2 * sum(self.roots.counterpart(a) == b for a, b in self.same) <= len(self.same):
            return None
        paths = sorted({split(url).path for url, _ in self.differing})
        if len(paths) > MAX_EXCEPTIONS or not all(map(is_literal, paths)):
            return None
        ends = (copy.path, source.path) if copy.origin == source.origin else self.roots
        return Rule(
            Rewrite(*(end + "{rest...}" for end in ends)), Context(except_paths=tuple(paths))
        )


class LinkGraph:
    """Pages, each with its cluster, and the links between them."""

    def __init__(self, clusters: Mapping[str, int], links: LinksOf) -> None:
        self._clusters, self._links = clusters, links
        self._urls = sorted(clusters)

    def mirrors(self, copies: Iterable[Pair]) -> list[Mirror]:
        """Return the mirrors that grow from pairs of a copy and its original, the largest first."""
        seeds: dict[Roots, list[Pair]] = defaultdict(list)
        for pair in sorted(copies, key=lambda pair: (len(pair[0]), pair)):
            if (roots := roots_of(*pair)) and self._are_same(*pair):
                seeds[roots].append(pair)
        found: list[Mirror] = []
        joined: dict[str, set[str]] = {}
        for roots in self._oriented(seeds):
            pairs = [*seeds[roots], *((b, a) for a, b in seeds[Roots(*roots[::-1])])]
            # Two mirrors of one source need no third report about each other.
            grown = self._grow(roots, [(a, b) for a, b in pairs if b not in joined.get(a, ())])
            if len(grown) < MIN_PAGES:
                continue
            if mirror := self._compare(_narrowed(roots, grown), grown):
                found.append(mirror)
                for pair in mirror.same:
                    group = set(pair).union(*(joined.get(url, ()) for url in pair))
                    joined |= dict.fromkeys(group, group)
        return sorted(found, key=lambda mirror: -len(mirror.same))

    def _oriented(self, seeds: Mapping[Roots, list[Pair]]) -> list[Roots]:
        """Return each pair of roots in one direction, those with the most seeds first.

        The source is the outer folder, or else the one with more originals.
        """
        votes = Counter({roots: len(pairs) for roots, pairs in seeds.items()})
        chosen = {
            max(
                (roots, Roots(*roots[::-1])),
                key=lambda way: (way.copy.startswith(way.source), votes[way], way),
            )
            for roots in votes
        }
        return sorted(chosen, key=lambda way: (-votes[way], "".join(way).count("/"), way))

    def _grow(self, roots: Roots, seeds: list[Pair]) -> dict[str, str]:
        """Follow links from the seeds, and pair up pages by their path or else by their cluster."""
        grown, waiting = dict(seeds), list(seeds)
        while waiting:
            ours, theirs = waiting.pop()
            renamed: dict[str, int] = {}
            for url in self._linked(ours, roots, roots.copy):
                if url in grown:
                    continue
                if roots.counterpart(url) in self._clusters:
                    grown[url] = roots.counterpart(url)
                    waiting.append((url, grown[url]))
                else:
                    renamed[url] = self._clusters[url]
            linked = self._linked(theirs, roots, roots.source) if renamed else ()
            by_cluster = {self._clusters[url]: url for url in linked}
            pairs = [(url, by_cluster[c]) for url, c in renamed.items() if c in by_cluster]
            grown.update(pairs)
            waiting += pairs
        return grown

    def _compare(self, roots: Roots, grown: dict[str, str]) -> Mirror | None:
        """Compare all pages under two roots. Return their mirror, or None if they share too few."""
        ours, theirs = (self._under(roots, root) for root in roots)
        by_path = {url: roots.counterpart(url) for url in ours}
        pairs = grown | {url: other for url, other in by_path.items() if other in self._clusters}
        same = sorted(pair for pair in pairs.items() if self._are_same(*pair))
        # Copies of one page, such as a login form under every path, are no collection.
        contents = len({self._clusters[url] for url, _ in same})
        if contents < MIN_PAGES or len(same) < MIN_OVERLAP * min(len(ours), len(theirs)):
            return None
        # Another address of a page that both have is no page of one side's own.
        shared = {self._clusters[url] for url, _ in same}
        ours, theirs = (
            [u for u in side if self._clusters[u] not in shared] for side in (ours, theirs)
        )
        return Mirror(
            roots,
            same,
            sorted(pairs.items() - same),
            [url for url in ours if url not in pairs],
            sorted(set(theirs).difference(pairs.values())),
        )

    def _linked(self, url: str, roots: Roots, root: str) -> Iterator[str]:
        return (to for to in self._links(url) if to in self._clusters and roots.side(to) == root)

    def _under(self, roots: Roots, root: str) -> list[str]:
        start, end = (bisect_left(self._urls, root + last) for last in ("", "\U0010ffff"))
        return [url for url in self._urls[start:end] if roots.side(url) == root]

    def _are_same(self, one: str, other: str) -> bool:
        return one in self._clusters and self._clusters[one] == self._clusters.get(other)


def roots_of(copy: str, source: str) -> Roots | None:
    """Return the folders of two URLs, less the inner folders that they have in common.

    >>> roots_of("http://a.test/en/x/p.html", "http://b.test/x/p.html")
    Roots(copy='http://a.test/en/', source='http://b.test/')
    """
    a, b = (url.partition("?")[0].split("/")[:-1] for url in (copy, source))
    if a == b:
        return None
    while min(len(a), len(b)) > len(["http:", "", "host"]) and a[-1] == b[-1]:
        del a[-1], b[-1]
    return Roots("/".join([*a, ""]), "/".join([*b, ""]))


def _narrowed(roots: Roots, pairs: dict[str, str]) -> Roots:
    """Return the innermost folders that hold all the pairs, since nothing is known beyond them."""
    folders = [
        url.partition("?")[0].removeprefix(root).split("/")[:-1]
        for pair in pairs.items()
        for url, root in zip(pair, roots, strict=True)
    ]
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    folder = "".join(f"{names[0]}/" for names in shared)
    return Roots(roots.copy + folder, roots.source + folder)
