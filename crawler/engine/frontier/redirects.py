"""Each hop of a redirect is a URL of the store, so a page that is known is not fetched again."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable

from crawler.engine.causes import Cause
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.site import Site
from crawler.engine.statuses import PERMANENT
from crawler.engine.url import Decision, Entry, Kind, State
from dust.url import site_of

logger = logging.getLogger(__name__)

ASKED_AGAIN = 2
"""Times that a URL which redirected is asked again, since a cookie may now let it answer."""
COOKIE_ROUNDS = 3
"""Times that a new cookie of one site has the URLs that redirected to it fetched again."""


class Redirects:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._sources: dict[str, list[Entry]] = {}
        self._hops: dict[Entry, int] = {}
        self._asked_again: Counter[Entry] = Counter()
        self._cookies: Counter[str] = Counter()
        self._without_cookie: dict[Entry, set[str]] = defaultdict(set)
        """For each URL under way, the URLs that have set a cookie since it was requested."""

    def sources(self, entry: Entry) -> list[Entry]:
        """Return the entries that redirect to one."""
        found = self._sources.get(entry.url, ())
        return [e for e in found if e.state is State.REDIRECTED and e.original == entry.url]

    def cluster_behind(self, source: Entry) -> int | None:
        """Return the cluster of a redirect's target, or of its original if it was skipped."""
        target = self._frontier.find(source.original)
        if target and target.state is State.SKIPPED:
            target = self._frontier.find(target.original)
        return target.cluster if target else None

    def note(self, entry: Entry, url: str, is_ours_to_follow: bool) -> None:
        scope, cause = self._frontier.scope, None
        leaves = is_ours_to_follow and not scope.has_site(site_of(url))
        if leaves and entry.kind is Kind.SEED:
            scope.moved[site_of(url)], cause = scope.moved.get(entry.site, entry.url), Cause.MOVED
            logger.info("The seed %s redirects to %s, so that site is crawled", entry.url, url)
        elif leaves and entry.kind not in (Kind.SITEMAP, Kind.ASSET):
            cause = Cause.LEADS_OUTSIDE
        self._frontier.apply(entry, Decision(State.REDIRECTED, cause, url))
        self._sources.setdefault(url, []).append(entry)

    def follow(self, entry: Entry, url: str) -> None:
        """Queue the target of a redirect that has been noted."""
        frontier, hops = self._frontier, self._hops.pop(entry, 0) + 1
        if hops > (most := frontier.scope.max_redirects):
            frontier.apply(entry, State.REFUSED.because(Cause.TOO_MANY_REDIRECTS, most=most))
            return
        if url in self._without_cookie.pop(entry, ()) and self._ask_again(entry):
            return
        if entry.kind is Kind.GUESS and (
            frontier.find(url) or not frontier.scope.has_site(site_of(url))
        ):
            return
        kind = Kind.LINK if entry.kind is Kind.FORM else entry.kind
        target = frontier.add(url, site_of(url), entry, entry.depth, kind, entry.priority)
        if target is None or target.cluster is not None:
            return
        if target.state is State.REDIRECTED:
            loops = self._leads_to(target, entry)
            if (loops or target.status not in PERMANENT) and not self._ask_again(target) and loops:
                frontier.apply(entry, State.FAILED.because(Cause.REDIRECT_LOOP, url))
        elif target.state in (State.WAITING, State.BARREN):
            frontier.hurry(target)
        if target.state is State.WAITING:
            self._hops[target] = hops

    def cookie_set(self, setter: Entry, under_way: Iterable[Entry]) -> None:
        """Ask again for the URLs that redirected to one which has now set a cookie."""
        self._cookies[setter.site] += 1
        if self._cookies[setter.site] > COOKIE_ROUNDS:
            return
        for source in self.sources(setter):
            if source.status not in PERMANENT and source.site in self._frontier.sites:
                self._ask_again(source)
        for entry in under_way:
            self._without_cookie[entry].add(setter.url)

    def let_go(self, site: Site) -> None:
        for entry in site.entries.values():
            self._sources.pop(entry.url, None)
            for table in (self._hops, self._asked_again, self._without_cookie):
                table.pop(entry, None)

    def _ask_again(self, entry: Entry) -> bool:
        self._asked_again[entry] += 1
        if may := self._asked_again[entry] <= ASKED_AGAIN:
            self._frontier.hurry(entry, force=True)
        return may

    def _leads_to(self, start: Entry, goal: Entry) -> bool:
        entry: Entry | None = start
        for _ in range(self._frontier.scope.max_redirects):
            if entry is None or entry is goal or entry.state is not State.REDIRECTED:
                break
            entry = self._frontier.find(entry.original)
        return entry is goal
