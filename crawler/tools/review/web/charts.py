"""The geometry of the charts, in hundredths of their width and height. Templates draw it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from crawler.engine.url import UNFETCHED, State
from crawler.tools.review.web.side_by_side import SideBySide
from crawler.tools.review.web.urlmap import Branch

GROUPS = ("kept", "dropped", "skipped", "other", "waiting")
"""The colours that states are drawn in."""
LONGEST_PAUSE = 60
"""Seconds. A longer one, as before a crawl is resumed, is cut from the timeline."""
MAP_DEPTH = 6
"""Rows of the URL map. Deeper branches are a click away."""
_POINTS = 120
"""Points of the timeline. More are finer, and make the page larger."""
_NARROWEST = 0.4
"""A narrower branch of the map could not be clicked, and is left out."""
_RIBBONS = 300
"""The longest matching runs of two pages that are drawn. More would be too thin to see."""

_GROUPS: dict[str, str] = {
    State.KEPT: "kept",
    State.DROPPED: "dropped",
    State.FLAGGED: "dropped",
    **dict.fromkeys(UNFETCHED, "skipped"),
    State.NEW: "waiting",
    State.WAITING: "waiting",
    State.HELD: "waiting",
}


class Bar(NamedTuple):
    group: str
    number: float
    x: float
    width: float


class Timeline(NamedTuple):
    areas: list[tuple[str, str]]
    """Each group with the points of its polygon, the hindmost first."""
    seconds: int
    top: int


def group_of(state: str) -> str:
    return _GROUPS.get(state, "other")


def stack(states: Mapping[str, float], whole: float = 0) -> Iterator[Bar]:
    """Yield the parts of a stacked bar: one for each group of states, from left to right."""
    x, whole = 0.0, whole or sum(states.values())
    for group in GROUPS:
        if number := sum(n for state, n in states.items() if group_of(state) == group):
            yield Bar(group, number, round(x, 2), round(width := 100 * number / whole, 2))
            x += width


def timeline(seconds: Mapping[tuple[int, str], int]) -> Timeline:
    """Return the stacked areas that show how many URLs were in each state over time."""
    moments = sorted({second for second, _ in seconds})
    steps = (min(b - a, LONGEST_PAUSE) for a, b in pairwise(moments))
    elapsed = dict(zip(moments, accumulate(steps, initial=1), strict=False))
    length = max(elapsed.values(), default=1)
    points = min(_POINTS, length)
    counts: Counter[tuple[str, int]] = Counter()
    for (second, state), number in seconds.items():
        if (group := group_of(state)) != "waiting":
            counts[group, -(-elapsed[second] * points // length)] += number
    areas, heights, top = [], [0] * (points + 1), counts.total()
    for group in GROUPS[:-1]:
        risen = accumulate(counts[group, point] for point in range(points + 1))
        heights = [below + own for below, own in zip(heights, risen, strict=True)]
        edge = (
            f"{100 * x / points:.1f},{100 - 100 * y / (top or 1):.1f}"
            for x, y in enumerate(heights)
        )
        areas.append((group, " ".join([*edge, "100,100"])))
    return Timeline(areas[::-1], length, top)


def icicle(
    branch: Branch, x: float = 0, width: float = 100, depth: int = 0
) -> Iterator[tuple[Branch, float, float, int]]:
    """Yield each branch with its x, its width and its row, below its parent."""
    yield branch, round(x, 2), round(width, 2), depth
    for child in branch.children if depth + 1 < MAP_DEPTH else ():
        if (share := width * child.size / branch.size) >= _NARROWEST:
            yield from icicle(child, x, share, depth + 1)
            x += share


def ribbons(pair: SideBySide) -> Iterator[tuple[str, str]]:
    """Yield the kind and the SVG path of a band for each run of sentences that both pages have."""
    upper, lower = (list(accumulate(map(len, side), initial=0)) for side in (pair.left, pair.right))
    scale = 100 / max(upper[-1], lower[-1], 1)
    for kind, i, k, size in sorted(pair.links(), key=lambda run: -run.size)[:_RIBBONS]:
        assert i is not None and k is not None
        ends = upper[i], upper[i + size], lower[k], lower[k + size]
        a, b, c, d = (f"{end * scale:.2f}" for end in ends)
        yield kind, f"M{a},0V14C{a},50 {c},50 {c},86V100H{d}V86C{d},50 {b},50 {b},14V0Z"


def lengths(pair: SideBySide) -> list[float]:
    """Return the widths of the two pages that the ribbons join."""
    sizes = [sum(map(len, side)) for side in (pair.left, pair.right)]
    return [round(100 * size / max(*sizes, 1), 2) for size in sizes]
