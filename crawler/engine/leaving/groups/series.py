"""Calendars, endless pagers and mazes: pages that keep leading to more of themselves.

A page is stale if it is a duplicate, or has nothing new but a heading. It is an echo if it also
repeats a page on the way that led to it. After two echoes, the links that go on are a series.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.engine.causes import Cause
from crawler.engine.leaving.groups.group import Group
from crawler.engine.url import Decision, Entry, State
from dust.shapes import choices, shape_of, skeleton
from dust.url import split

LOOKBACK = 32
"""Stale pages on the way to a page that it is compared with: enough for a year of months."""
SHORT_QUERY = 100
"""Characters from which a query may be one that piles up."""
UNSHARED, MOST_SHARED = 4, 20
"""So many series of one shape are each followed over the whole gap. More share that among them, up
to the second number. Higher spares fetches where every page has a calendar."""


@dataclass(eq=False)
class Series(Group):
    """A chain of URLs, each known only from the one before, so that the audit cannot sample it."""

    state = State.TRAPPED

    start: str | None = None
    """The page from which it starts. A maze has none, since a site has only one."""
    gap: int = 0
    alike: Counter[str] = field(default_factory=Counter)

    @property
    def patience(self) -> int:
        sharing = min(max(self.alike[self.shape], UNSHARED), MOST_SHARED)
        return math.ceil(self.gap * UNSHARED / sharing)

    def put_aside(self, entry: Entry) -> Decision:
        cause = Cause.ECHOES if self.start else Cause.MAZE
        return self.state.because(cause, count=self.patience, start=self.start)


class _Trail(NamedTuple):
    """The way from the last page with something new to a stale one."""

    start: str
    first_step: str
    gists: tuple[int | None, ...]
    echoes: int = 0
    shapes: frozenset[str] = frozenset()
    """The shapes of the echoes' URLs."""


class Trails:
    """Finds the series among one site's URLs."""

    def __init__(self, entries: Mapping[str, Entry], gap: int) -> None:
        self._entries, self._gap = entries, gap
        self._gists: set[int | None] = set()
        self._trails: dict[str, _Trail] = {}
        self._alike: Counter[str] = Counter()
        self._series: dict[tuple[str, str], Series] = {}
        self._maze = Series("", gap=gap)

    def of(self, entry: Entry) -> Series | None:
        if not self.is_suspect(parent := entry.parent or "") or _only_combines(entry.url):
            return None
        if _has_grown(entry.url, parent):
            return self._maze
        trail, shape = self._trails[parent], shape_of(split(entry.url))
        if shape not in trail.shapes:
            return None
        if (key := (trail.first_step, shape)) not in self._series:
            self._series[key] = Series(shape, start=trail.start, gap=self._gap, alike=self._alike)
            self._alike[shape] += 1
        return self._series[key]

    def is_suspect(self, url: str | None) -> bool:
        """Whether a page's links may be a trap. One echo is just an alias, so it takes two."""
        trail = self._trails.get(url or "")
        return trail is not None and trail.echoes >= 2

    def is_empty(self, page: Entry) -> bool:
        """Whether a page hangs from a series, and has at most a new heading, as a day has."""
        return page.gist in self._gists and self.is_suspect(page.parent)

    def note(self, page: Entry) -> None:
        if page.is_copy or page.gist in self._gists:
            self.extend(page, page.gist)
        else:
            self._gists.add(page.gist)

    def extend(self, page: Entry, gist: int | None) -> None:
        """Lengthen the way by a stale page, fetched or skipped."""
        above = self._above(page) or page
        trail = self._trails.get(above.url) or _Trail(above.url, page.url, (above.gist,))
        if gist in trail.gists:
            shapes = trail.shapes | {shape_of(split(page.url))}
            trail = trail._replace(echoes=trail.echoes + 1, shapes=shapes)
        self._trails[page.url] = trail._replace(gists=(*trail.gists[-LOOKBACK:], gist))

    def _above(self, page: Entry) -> Entry | None:
        """Return the page that linked to another, past any redirects."""
        above = self._entries.get(page.parent or "")
        for _ in range(LOOKBACK):
            if above is None or above.state is not State.REDIRECTED:
                break
            above = self._entries.get(above.parent or "")
        return above


def is_next(entry: Entry) -> bool:
    """Whether a URL differs from the page that linked to it only in numbers, as in a pager."""
    return skeleton(entry.url) == skeleton(entry.parent or "")


def _only_combines(url: str) -> bool:
    """Whether a query chooses some words and no number, as an order of sorting does.

    Such URLs come to an end, and can be sampled.
    """
    values = [value for name, value in choices(url) if name]
    is_plain = "%25" not in url and len(url.partition("?")[2]) < SHORT_QUERY
    return len(values) > 1 and is_plain and not any(map(str.isdigit, "".join(values)))


def _has_grown(url: str, other: str) -> bool:
    """Whether a URL lies in a folder below another, or only adds to it."""
    folder, above = (one.partition("?")[0].rpartition("/")[0] for one in (url, other))
    return folder.startswith(f"{above}/") or (
        len(url) > len(other) and choices(url) >= choices(other)
    )
