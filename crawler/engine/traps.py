"""Mazes, calendars and endless pagers: pages that keep leading to more of themselves.

A page is stale if it is a duplicate, or has nothing new but a heading. It is an echo if it also
repeats a page on the way that led to it. A run is all that lies below the last page with something
new. When a run has only echoed for long enough, its further links of the same shape are trapped.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.engine.entry import Entry, State
from crawler.engine.sampling import KNOWN_TRAP
from dust.audit import run_needed

KNOWN_AFTER = 3
"""Traps of one shape after which further runs of that shape count as known."""
LOOKBACK = 32
"""Stale pages on the way to a page that it is compared with: enough for a year of months."""

_NUMBER = re.compile(r"\d+")


@dataclass(eq=False)
class _Run:
    start: str
    echoes: int = 0
    shapes: set[str] = field(default_factory=set)
    sides: Counter[str] = field(default_factory=Counter)
    """Stale pages of each skeleton that hang off its echoes, as days hang off months."""
    trapped: list[Entry] = field(default_factory=list)


class _Trail(NamedTuple):
    run: _Run
    gists: tuple[int | None, ...]
    echoes: int
    """Of the pages on the way, this one included."""


class Traps:
    """The traps of one site."""

    def __init__(self, entries: Mapping[str, Entry], risk: float) -> None:
        self._entries = entries
        self._echoes, self._when_known = run_needed(risk), run_needed(risk, KNOWN_TRAP)
        """Echoes in a row that end a run. A real pagination may have a gap of almost that many."""
        self.spared: set[Entry] = set()
        """What the user wants fetched all the same."""
        self._gists: set[int | None] = set()
        self._trap_gists: set[int | None] = set()
        self._ended: dict[str, set[_Run]] = {}
        """The runs that became traps, by the shape of their links."""
        self._runs: dict[str, _Run] = {}
        self._trails: dict[str, _Trail] = {}
        self._grown: set[str] = set()
        """Stale pages that lie in a folder below the page that linked to them."""
        self._maze = _Run("")
        """Relative links that repeat themselves are one fault of a site, on whatever page."""

    def note(self, page: Entry, is_duplicate: bool) -> list[Entry]:
        """Take in a page. Returns the trapped URLs that it frees, if it brought something new."""
        if is_duplicate or page.gist in self._gists:
            trail = self.extend(page, page.gist)
            if page.url in self._grown and page.parent in self._grown:
                *folders, last = _segments(page.url)
                self._maze.echoes += 1
                self._maze.shapes.update({last}.intersection(folders))
            if page.gist in trail.gists[:-1]:
                trail.run.echoes += 1
                trail.run.shapes.add(_shape(page.url))
            if self.is_suspect(page.parent):
                trail.run.sides[skeleton(page.url)] += 1
            return []
        self._gists.add(page.gist)
        if (above := self._above(page)) is None or above.url not in self._trails:
            return []
        run = self._trails[above.url].run
        freed, run.trapped, run.echoes = run.trapped, [], 0
        run.sides.clear()
        if self._is_in_maze(page):
            freed, self._maze = freed + self._maze.trapped, _Run("")
        return freed

    def extend(self, page: Entry, gist: int | None) -> _Trail:
        """Lengthen the way by a stale page, fetched or skipped."""
        start = self._above(page) or page
        if _is_below(page.url, start.url):
            self._grown.add(page.url)
        if (trail := self._trails.get(start.url)) is None:
            trail = _Trail(self._runs.setdefault(start.url, _Run(start.url)), (start.gist,), 0)
        gists = (*trail.gists[-LOOKBACK:], gist)
        self._trails[page.url] = _Trail(trail.run, gists, trail.echoes + (gist in trail.gists))
        return self._trails[page.url]

    def catch(self, entry: Entry) -> str | None:
        """Why a URL is a trap, if it is."""
        is_maze = self._maze.echoes >= self._echoes
        if is_maze and self._is_in_maze(entry) and entry not in self.spared:
            self._maze.trapped.append(entry)
            return f"{self._maze.echoes} pages with paths that grow like it brought nothing new"
        trail = self._trails.get(entry.parent or "")
        if trail is None or not self.is_suspect(entry.parent) or entry in self.spared:
            return None
        run, gist = trail.run, trail.gists[-1]
        ended = self._ended.setdefault(_shape(entry.url), set())
        is_known = gist in self._trap_gists or len(ended) >= KNOWN_AFTER
        needed = self._when_known if is_known else self._echoes
        kin = skeleton(entry.url)
        if run.sides[kin] >= needed and kin != skeleton(entry.parent or ""):
            run.trapped.append(entry)
            return f"{run.sides[kin]} pages like it below {run.start} brought nothing new"
        if run.echoes < needed or _shape(entry.url) not in run.shapes:
            return None
        self._trap_gists.add(gist)
        ended.add(run)
        run.trapped.append(entry)
        return f"{run.echoes} pages like it below {run.start} brought nothing new"

    def is_suspect(self, url: str | None) -> bool:
        """Whether a page's links may be a trap. One echo is just an alias, so it takes two."""
        trail = self._trails.get(url or "")
        return trail is not None and trail.echoes >= 2

    def _is_in_maze(self, entry: Entry) -> bool:
        parent = entry.parent or ""
        grows = parent in self._grown and _is_below(entry.url, parent)
        return grows and _segments(entry.url)[-1] in self._maze.shapes

    def _above(self, page: Entry) -> Entry | None:
        """The page that linked here, past any redirects."""
        above = self._entries.get(page.parent or "")
        for _ in range(LOOKBACK):
            if above is None or above.state is not State.REDIRECTED:
                break
            above = self._entries.get(above.parent or "")
        return above


def _segments(url: str) -> list[str]:
    return url.partition("?")[0].rstrip("/").split("/")


def _is_below(url: str, other: str) -> bool:
    folder, above = (one.partition("?")[0].rpartition("/")[0] for one in (url, other))
    return folder.startswith(f"{above}/")


def skeleton(url: str) -> str:
    """The same for URLs that differ only in numbers."""
    return _NUMBER.sub("0", url)


def _shape(url: str) -> str:
    """The last segment and the parameters' names, with anything numbered made alike."""
    address, _, query = url.partition("?")
    last = address.rstrip("/").rpartition("/")[2]
    return re.sub(r"[A-Za-z]*\d[A-Za-z\d]*", "0", f"{last}?{re.sub('=[^&;]*', '', query)}")
