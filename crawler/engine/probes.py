"""Probes: second fetches of a page, and fetches of made-up URLs."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.site import Site
from crawler.engine.url import Entry, Kind, State


class Purpose(Enum):
    COMPARISON = auto()
    """What changes between two fetches?"""
    SUSPECT = auto()
    """Does a URL still give the answer that may have come from a wall?"""
    CONTROL = auto()
    """Does a known page now give that answer too?"""
    MADE_UP = auto()
    """What does a URL give that cannot exist?"""


@dataclass(slots=True, eq=False, kw_only=True)
class Probe(Entry):
    page: Entry
    purpose: Purpose
    suspected: int = 0
    """The likeness of the answer that may have come from a wall."""
    aliases: list[Entry] = field(default_factory=list)
    """Aliases that differ from the page. They refute their rules unless it has changed."""

    @property
    def tests_wall(self) -> bool:
        return self.purpose in (Purpose.SUSPECT, Purpose.CONTROL)


class Probes:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._under_way: dict[tuple[str, Purpose], dict[str, Probe]] = {}

    def refetch(self, page: Entry, purpose: Purpose) -> Probe:
        """Have a page fetched once more, unless that is under way. Return the probe."""
        probes = self._under_way.setdefault((page.site, purpose), {})
        if page.url not in probes:
            probe = Probe(page.url, page.site, Kind.PROBE, page.parent, page=page, purpose=purpose)
            probe.state, probe.document, probe.priority = State.READ, page.document, page.priority
            probe.request = self._frontier.sites[page.site].model_request
            self._frontier.hurry(probe, first=purpose is Purpose.CONTROL)
            probes[page.url] = probe
        return probes[page.url]

    def refund(self, probe: Probe) -> None:
        """Take a probe that has shown a change off the site's extra fetches."""
        self._frontier.sites[probe.site].extra -= 1

    def is_under_way(self, site: str, purpose: Purpose) -> bool:
        return bool(self._under_way.get((site, purpose)))

    def end(self, probe: Probe) -> None:
        self._frontier.sites[probe.site].extra += 1
        del self._under_way[probe.site, probe.purpose][probe.url]

    def let_go(self, site: Site) -> None:
        for purpose in Purpose:
            self._under_way.pop((site.name, purpose), None)
