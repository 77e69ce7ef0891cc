"""Which sites a worker has in memory, and keeping the store in step with them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable

from more_itertools import chunked
from sqlalchemy import Connection

from crawler.engine.engine import Engine
from crawler.engine.entry import UNFETCHED, Entry, Kind, State
from crawler.engine.job import Job
from crawler.engine.pace import Pace
from crawler.engine.site import Site
from crawler.store import families, marks, rules, sites, urls
from crawler.store.sites import Lease

MAX_SITES = 200
"""Sites with work that a worker has at a time; the others wait in the store. This bounds memory."""
MAX_FOCUSED_SITES = 1000
"""Priority holds among the sites in memory, so a focused crawl has more."""
POLL = 1.0
"""Seconds between looks at what other workers and the user have written."""


class Leases:
    def __init__(
        self,
        connection: Connection,
        crawl: int,
        engine: Engine,
        job: Job,
        forget: Callable[[str], None],
    ) -> None:
        self._connection, self._crawl, self._engine = connection, crawl, engine
        self._forget, self._most = forget, MAX_FOCUSED_SITES if job.focus else MAX_SITES
        self._scope, self._is_followed = job.scope, job.scope.is_fetched
        """Only a site whose links the frontier follows can be shared, or wait in the store."""
        self._leases: dict[str, Lease] = {}
        self._registered: set[str] = set()
        self._polled_at = self._rules_saved_at = 0.0
        self._may_claim, self._followed = True, 0
        self._asked_about: set[str] = set()
        self._widen(sites.every(connection, crawl))

    @property
    def is_crowded(self) -> bool:
        return self._followed > 2 * self._most

    def site(self, name: str) -> Site:
        """A site, taken without a lock: a spider's request is with the worker that has it."""
        if name not in self._leases:
            sites.register(self._connection, self._crawl, [name])
            self._take_up(sites.lease(self._connection, self._crawl, name))
        return self._engine.sites[name]

    def sow(self, entries: Iterable[Entry]) -> None:
        """Put the URLs that a crawl starts from into the store, however many they are."""
        for batch in chunked(entries, urls.BATCH):
            self._engine.frontier.changed.update(batch)
            self.save(0)
            self._connection.commit()

    def save(self, now: float, everything: bool = False) -> None:
        frontier = self._engine.frontier
        changed, frontier.changed = frontier.changed, set()
        if foreign := {e.site for e in changed if e.state is State.NEW}:
            sites.register(self._connection, self._crawl, foreign - self._registered)
            self._registered |= foreign
            self._may_claim = True
        urls.save(self._connection, self._crawl, changed)
        names = self._leases if everything else {e.site for e in changed} & self._leases.keys()
        leases = [
            lease for name in names if (lease := self._lease(name, now)) != self._leases[name]
        ]
        sites.save(self._connection, leases)
        for lease in leases:
            if lease.settled:
                barren = self._engine.sites[lease.site].families.barren()
                families.save(self._connection, lease.site, barren)
        self._leases.update((lease.site, lease) for lease in leases)
        if everything or now > self._rules_saved_at + POLL:
            self._rules_saved_at = now
            rules.save(self._connection, self._engine.book.take_changed())

    def poll(self, now: float, at_once: bool = False) -> bool:
        """Take in new URLs, marks and disabled rules. Returns whether it was time to."""
        if not at_once and now < self._polled_at + POLL:
            return False
        self._polled_at, self._may_claim = now, True
        frontier = self._engine.frontier
        self._engine.evidence.set_disabled(rules.disabled_ids(self._connection))
        for entry in urls.in_state(self._connection, self._crawl, State.NEW, self._leases):
            if not (known := frontier.find(entry.url)):
                frontier.admit(frontier.sites[entry.site], entry)
                continue
            frontier.changed.add(known)
            if known.state in UNFETCHED or known.sign:
                frontier.sites[entry.site].traps.spared.add(known)
                self._engine.skipping.unskip(known)
        return True

    def balance(self, now: float) -> None:
        """Claim sites up to a fair share of those with work, and let go of the others."""
        ours = [site for site in self._engine.sites.values() if self._is_followed(site.name)]
        self._followed = len(ours)
        busy = [s for s in ours if s.pending and s.is_served]
        if self._may_claim and (len(busy) < self._most / 2 or self._polled_at == now):
            self._may_claim = False
            self._claim(busy)
        done = [site for site in ours if site.leaving and not site.pace.fetching]
        if self.is_crowded:
            done += [site for site in ours if site.settled and not (site.leaving or site.doubtful)]
        if done:
            self.save(now, everything=True)
            self._connection.commit()
        for site in done:
            self._engine.let_go(site)
            self._forget(site.name)
            sites.let_go(self._connection, self._crawl, self._leases.pop(site.name))

    def has_work(self, given_up: bool) -> bool:
        """Whether a site is not settled. `given_up` says if those that we gave up on count."""
        ours = self._engine.sites
        if any(not s.settled and (given_up or not s.pace.given_up) for s in ours.values()):
            return True
        names = sites.with_work(self._connection, self._crawl)
        return any(
            self._is_followed(n) and not (n in ours and ours[n].pace.given_up) for n in names
        )

    def _widen(self, names: Iterable[str]) -> None:
        """Take in the sites on which an earlier run or another worker has seeds or sitemaps."""
        for name in names if self._scope.sites else ():
            if not (self._is_followed(name) or name in self._asked_about):
                self._asked_about.add(name)
                for entry in urls.starts(self._connection, self._crawl, name):
                    if entry.kind is Kind.SEED:
                        self._scope.moved.setdefault(name, entry.parent or entry.url)
                    else:
                        self._scope.visited.add(name)

    def _is_wanted(self, name: str) -> bool:
        return name not in self._leases and self._is_followed(name)

    def _claim(self, busy: list[Site]) -> None:
        share = self._most
        if (workers := sites.workers(self._connection, self._crawl)) > 1:
            self._widen(names := sites.with_work(self._connection, self._crawl))
            share = min(share, math.ceil(len(names) / workers))
        for site in busy[share:]:
            site.leaving = not site.requested
        if wanted := max(0, share - len(busy)):
            leases = sites.claim(self._connection, self._crawl, self._is_wanted, wanted)
            self._may_claim = len(leases) == wanted
            for lease in leases:
                self._take_up(lease, is_claimed=True)

    def _take_up(self, lease: Lease, is_claimed: bool = False) -> None:
        connection, name = self._connection, lease.site
        entries = urls.of_site(connection, self._crawl, name)
        pace = Pace(lease.delay, lease.ready_at)
        if is_claimed and any(entry.state is not State.NEW for entry in entries):
            # The last worker may have had the site until just now, so the clock is read anew.
            pace.take_over(time.time(), self._engine.frontier.policy.least_delay)
        self._leases[name] = lease
        stored, marked = rules.of_site(connection, name), marks.of_sites(connection, [name])[name]
        barren = families.of_site(connection, name)
        self._engine.take_up(name, pace, entries, stored, marked, lease.settled, barren)

    def _lease(self, name: str, now: float) -> Lease:
        site, lease = self._engine.sites[name], self._leases[name]
        ready_at = site.pace.ready_at if site.pace.is_paused(now) else lease.ready_at
        return Lease(lease.row, name, site.settled and not site.doubtful, site.pace.delay, ready_at)
