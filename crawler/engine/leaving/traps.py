"""Mazes, calendars and endless pagers: pages that keep leading to more of themselves.

A page is stale if it is a duplicate, or has nothing new but a heading. It is an echo if it also
repeats a page on the way that led to it. A run is all that lies below the last page with something
new. When a run has only echoed for long enough, its further links of the same shape are trapped.
"""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.engine.causes import Cause
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.sampling import KNOWN_TRAP
from crawler.engine.url import Decision, Entry, Kind, State
from dust.audit import run_needed
from dust.rules.patterns import url_matches
from dust.rules.ruleset import SiteRules

logger = logging.getLogger(__name__)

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
    ended_after: int = 0

    def trap(self, entry: Entry, cause: Cause, count: int) -> Decision:
        """Return the decision on a URL. All that one run traps have the same words."""
        self.ended_after = self.ended_after if self.trapped else count
        self.trapped.append(entry)
        return State.TRAPPED.because(cause, count=self.ended_after, start=self.start)


class _Trail(NamedTuple):
    run: _Run
    gists: tuple[int | None, ...]
    echoes: int
    """Of the pages on the way, this one included."""


class Traps:
    def __init__(self, frontier: Frontier, written: Callable[[str], SiteRules]) -> None:
        self._frontier, self._written = frontier, written
        self._sites: dict[str, _Runs] = {}

    def open(self, name: str, entries: Mapping[str, Entry]) -> Callable[[str | None], bool]:
        """Begin a site. Return what tells of a page whether its links may be a trap."""
        self._sites[name] = _Runs(entries, self._frontier.policy.risk)
        return self._sites[name].is_suspect

    def decide(self, site: Site, entry: Entry) -> Decision | None:
        is_open = self._frontier.policy.traps and entry.kind is not Kind.SEED
        exempt = (url_matches(one, entry.url) for one in self._written(site.name).never_trap)
        is_asked_for = entry.url in site.marks or (entry.request and site.is_wanted(entry))
        if not is_open or is_asked_for or any(exempt):
            return None
        if decision := self._sites[site.name].catch(entry):
            logger.info("Trapped %s: %s", entry.url, decision.reason)
        return decision

    def note(self, page: Entry) -> None:
        """Take in a page. If it has brought something new, its run is no trap after all."""
        for freed in self._sites[page.site].note(page):
            if freed.state is State.TRAPPED:
                self._frontier.queue(freed)

    def note_skip(self, entry: Entry, representative: Entry) -> None:
        self._sites[entry.site].extend(entry, representative.gist)

    def let_go(self, site: Site) -> None:
        del self._sites[site.name]


class _Runs:
    """The runs of one site."""

    def __init__(self, entries: Mapping[str, Entry], risk: float) -> None:
        self._entries = entries
        self._echoes, self._when_known = run_needed(risk), run_needed(risk, KNOWN_TRAP)
        """Echoes in a row that end a run. A real pagination may have a gap of almost that many."""
        self._gists: set[int | None] = set()
        self._trap_gists: set[int | None] = set()
        self._runs: dict[str, _Run] = {}
        self._trails: dict[str, _Trail] = {}
        self._grown: set[str] = set()
        """Stale pages that lie in a folder below the page that linked to them."""
        self._maze = _Run("")
        """Relative links that repeat themselves are one fault of a site, on whatever page."""

    def note(self, page: Entry) -> list[Entry]:
        """Take in a page. Return the trapped URLs that it frees, if it brought something new."""
        if page.is_copy or page.gist in self._gists:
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

    def catch(self, entry: Entry) -> Decision | None:
        if self._maze.echoes >= self._echoes and self._is_in_maze(entry):
            return self._maze.trap(entry, Cause.MAZE, self._maze.echoes)
        trail = self._trails.get(entry.parent or "")
        if trail is None or not self.is_suspect(entry.parent):
            return None
        run, gist = trail.run, trail.gists[-1]
        needed = self._when_known if gist in self._trap_gists else self._echoes
        kin = skeleton(entry.url)
        if run.sides[kin] >= needed and kin != skeleton(entry.parent or ""):
            return run.trap(entry, Cause.ECHOES, run.sides[kin])
        if run.echoes < needed or _shape(entry.url) not in run.shapes:
            return None
        self._trap_gists.add(gist)
        return run.trap(entry, Cause.ECHOES, run.echoes)

    def is_suspect(self, url: str | None) -> bool:
        """Whether a page's links may be a trap. One echo is just an alias, so it takes two."""
        trail = self._trails.get(url or "")
        return trail is not None and trail.echoes >= 2

    def _is_in_maze(self, entry: Entry) -> bool:
        parent = entry.parent or ""
        grows = parent in self._grown and _is_below(entry.url, parent)
        return grows and _segments(entry.url)[-1] in self._maze.shapes

    def _above(self, page: Entry) -> Entry | None:
        """Return the page that linked to another, past any redirects."""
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
    """Return a URL with all numbers made alike."""
    return _NUMBER.sub("0", url)


def _shape(url: str) -> str:
    """Return a URL's last segment and parameter names, with anything numbered made alike."""
    address, _, query = url.partition("?")
    last = address.rstrip("/").rpartition("/")[2]
    return re.sub(r"[A-Za-z]*\d[A-Za-z\d]*", "0", f"{last}?{re.sub('=[^&;]*', '', query)}")
