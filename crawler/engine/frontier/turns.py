"""Whose turn is next: by priority across sites, in turn among equals, and at each site's pace."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heapify, heappop, heappush
from itertools import count

from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.site import Site
from crawler.engine.url import Entry

PRIORITY_SLACK = 0.5
"""While a site with better URLs is busy, others go ahead only with this share of its priority.
Higher keeps more strictly to the order, and leaves the downloader idle more often."""
PAGES_A_REQUEST = 100
"""A focused crawl sends one more at a time for so many pages. Each is chosen without the answers
to the others: with eight under way from the start, it finds a twentieth less than with two."""
PAGES_A_ROUND, FIRST_ROUNDS, MOST_ROUNDS = 40, 4, 8
"""After so many pages without a duplicate, a site's concurrency is handed out four times, and once
more for as many again, up to the most. The downloader still keeps the limit. More make batches
larger, and so cheaper for each page, but a new rule would act later."""
ROUNDS_IN_HAND = 2
"""Times the concurrency that stays under way while a batch is stored, so that downloads go on."""


class Turns:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier, self._policy = frontier, frontier.policy
        self._turns = count()

    def take(self, now: float) -> list[Entry]:
        frontier, taken, floor = self._frontier, [], None
        active = [s for s in frontier.sites.values() if s.pending and s.is_served]
        heap = [(-p, s.turn, s) for s in active if (p := s.queue.priority()) is not None]
        heapify(heap)
        while heap and len(frontier.fetching) < self._policy.total_concurrency:
            priority, _, site = heappop(heap)
            if floor is not None and -priority < floor:
                break
            if priority >= 0 and self._awaits_known_pages(site):
                continue
            if not site.pace.has_room(now, self._at_a_time(site)):
                if floor is None and priority < 0 and now >= site.pace.ready_at:
                    floor = -priority * PRIORITY_SLACK
                continue
            if entry := site.queue.pop():
                frontier.begin_turn(entry)
                site.turn, site.pace.asked_at = next(self._turns), now
                taken.append(entry)
            if (top := site.queue.priority()) is not None:
                heappush(heap, (-top, site.turn, site))
        return taken

    def confirm(self, entries: Iterable[Entry], now: float) -> list[Entry]:
        """Return the entries that still have their turn. Those of a paused site wait again."""
        frontier, paused, confirmed = self._frontier, self.paused(now), []
        for entry in (entry for entry in entries if entry in frontier.fetching):
            if entry.site in paused:
                frontier.end_turn(entry)
                frontier.hurry(entry)
            else:
                confirmed.append(entry)
        return confirmed

    def paused(self, now: float) -> set[str]:
        """Return the names of the paused sites of which URLs have their turn."""
        names = {entry.site for entry in self._frontier.fetching}
        return {name for name in names if self._frontier.sites[name].pace.is_paused(now)}

    def backlog(self, now: float) -> int:
        """Count a spider's waiting requests. Those of slow sites must not hold up others."""
        sites = self._frontier.sites.values()
        brisk = (s for s in sites if s.requested and s.is_served and not s.pace.delay)
        return sum(len(site.requested) for site in brisk if now >= site.pace.ready_at)

    def batch(self) -> tuple[int, bool]:
        """Return how many events to collect for a batch, and whether all sites can wait for it."""
        frontier, in_hand = self._frontier, ROUNDS_IN_HAND * self._policy.concurrency
        under_way, sites = len(frontier.fetching), {entry.site for entry in frontier.fetching}
        if sites and all(frontier.sites[name].pace.fetching >= 2 * in_hand for name in sites):
            return under_way - in_hand * len(sites), True
        return under_way // 2 if under_way >= in_hand else 1, False

    def _awaits_known_pages(self, site: Site) -> bool:
        """Whether pages of the last crawl are under way, which a copy must not overtake."""
        precedence, fetching = self._frontier.precedence, self._frontier.fetching
        return bool(precedence and any(e.site == site.name and precedence(e) for e in fetching))

    def _at_a_time(self, site: Site) -> int:
        policy = self._policy
        earned = site.novel // PAGES_A_ROUND if policy.may_run_ahead else 0
        rounds = min(FIRST_ROUNDS + earned - 1, MOST_ROUNDS) if earned else 1
        most = self._frontier.scope.written(site.name).concurrency or policy.concurrency * rounds
        return min(most, 2 + len(site.pages) // PAGES_A_REQUEST) if policy.starts_slowly else most
