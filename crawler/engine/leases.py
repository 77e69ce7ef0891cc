"""Which sites a worker has in memory, and keeping the store in step with them."""

from __future__ import annotations

import math
from collections.abc import Iterable

from more_itertools import chunked

from crawler.engine.events import Clock
from crawler.engine.frontier.pace import Pace
from crawler.engine.frontier.site import Site
from crawler.engine.job import Job
from crawler.engine.pages.verdicts import Verdicts
from crawler.engine.storage import Lease, Store
from crawler.engine.url import UNFETCHED, Entry, Kind, State
from crawler.engine.worker import Worker

MAX_SITES = 200
"""Sites with work that a worker has at a time; the others wait in the store. This bounds memory."""
MAX_FOCUSED_SITES = 1000
"""Priority holds among the sites in memory, so a focused crawl has more."""
POLL = 1.0
"""Seconds between looks at what other workers and the user have written."""
SEEDS_A_COMMIT = 5000


class Leases:
    def __init__(
        self, store: Store, worker: Worker, verdicts: Verdicts, job: Job, clock: Clock
    ) -> None:
        self._store, self._worker, self._verdicts, self._clock = store, worker, verdicts, clock
        self._most = MAX_FOCUSED_SITES if job.focus else MAX_SITES
        self._scope, self._is_followed = job.scope, job.scope.is_fetched
        """Whether the frontier follows a site's links. Only then can workers share the site."""
        self._leases: dict[str, Lease] = {}
        self._polled_at = self._rules_saved_at = 0.0
        self._may_claim, self._has_polled, self._followed = True, False, 0
        self._asked_about: set[str] = set()
        self._widen(store.sites(with_work=False))

    @property
    def is_crowded(self) -> bool:
        return self._followed > 2 * self._most

    def site(self, name: str) -> Site:
        """Return the site of a spider's request, without locking it against other workers."""
        if name not in self._leases:
            self._take_up(self._store.lease(name))
        return self._worker.sites[name]

    def add_starts(self, entries: Iterable[Entry]) -> None:
        """Put the URLs that a crawl starts from into the store, however many they are."""
        for batch in chunked(entries, SEEDS_A_COMMIT):
            self._worker.frontier.changed.update(batch)
            self.commit()

    def commit(self, everything: bool = False) -> None:
        """Store the entries that have changed, and their sites. Rules go once a second."""
        store, frontier, now = self._store, self._worker.frontier, self._clock()
        changed, frontier.changed = frontier.changed, set()
        self._may_claim |= any(entry.state is State.NEW for entry in changed)
        store.save_entries(changed)
        names = self._leases if everything else {e.site for e in changed} & self._leases.keys()
        leases = [new for name in names if (new := self._lease(name, now)) != self._leases[name]]
        store.save_leases(leases)
        for lease in leases:
            self._leases[lease.site] = lease
            if lease.settled:
                store.save_barren(lease.site, self._worker.aside.groups[lease.site].barren())
        if everything or now > self._rules_saved_at + POLL:
            self._rules_saved_at = now
            store.save_rules(self._worker.book.take_changed())
        store.commit()

    def poll(self, at_once: bool = False) -> bool:
        """Take in new URLs and disabled rules, if it is time to. Return whether it was."""
        if not at_once and self._clock() < self._polled_at + POLL:
            return False
        self._polled_at, self._may_claim, self._has_polled = self._clock(), True, True
        worker, frontier = self._worker, self._worker.frontier
        worker.evidence.set_disabled(self._store.disabled_rules())
        for entry in self._store.new_entries(self._leases):
            if not (known := frontier.find(entry.url)):
                frontier.admit(frontier.sites[entry.site], entry)
                continue
            frontier.changed.add(known)
            if known.state in UNFETCHED or known.acts:
                worker.skipping.unskip(known)
        return True

    def balance(self) -> None:
        """Claim sites up to a fair share of those with work, and let go of the others."""
        ours = [site for site in self._worker.sites.values() if self._is_followed(site.name)]
        self._followed = len(ours)
        busy = [s for s in ours if s.pending and s.is_served]
        if self._may_claim and (len(busy) < self._most / 2 or self._has_polled):
            self._may_claim = self._has_polled = False
            self._claim(busy)
        done = [site for site in ours if site.leaving and not site.pace.fetching]
        if self.is_crowded:
            done += [s for s in ours if s.settled and not (s.leaving or s.maybe_off_topic)]
        if done:
            self.commit(everything=True)
        for site in done:
            self._worker.let_go(site)
            self._verdicts.let_go(site)
            self._store.let_go(self._leases.pop(site.name))

    def has_work(self, given_up: bool) -> bool:
        """Whether a site is not settled. `given_up` says if those that we gave up on count."""
        ours = self._worker.sites
        if any(not s.settled and (given_up or not s.stop) for s in ours.values()):
            return True
        names = self._store.sites(with_work=True)
        return any(self._is_followed(n) and not (n in ours and ours[n].stop) for n in names)

    def _widen(self, names: Iterable[str]) -> None:
        """Take in the sites on which an earlier run or another worker has seeds or sitemaps."""
        for name in names if self._scope.sites else ():
            if not (self._is_followed(name) or name in self._asked_about):
                self._asked_about.add(name)
                for entry in self._store.starts(name):
                    if entry.kind is Kind.SEED:
                        self._scope.moved.setdefault(name, entry.parent or entry.url)
                    else:
                        self._scope.visited.add(name)

    def _may_take(self, name: str) -> bool:
        return name not in self._leases and self._is_followed(name)

    def _claim(self, busy: list[Site]) -> None:
        share = self._most
        if (workers := self._store.workers()) > 1:
            self._widen(names := self._store.sites(with_work=True))
            share = min(share, math.ceil(len(names) / workers))
        for site in busy[share:]:
            site.leaving = not site.requested
        if wanted := max(0, share - len(busy)):
            leases = self._store.claim(self._may_take, wanted)
            self._may_claim = len(leases) == wanted
            for lease in leases:
                self._take_up(lease, is_claimed=True)

    def _take_up(self, lease: Lease, is_claimed: bool = False) -> None:
        entries, pace = self._store.entries(lease.site), Pace(lease.delay, lease.ready_at)
        if is_claimed and any(entry.state is not State.NEW for entry in entries):
            pace.take_over(self._clock(), self._worker.frontier.policy.least_delay)
        self._leases[lease.site] = lease
        self._worker.take_up(lease, pace, entries)
        self._verdicts.take_up(self._worker.sites[lease.site])

    def _lease(self, name: str, now: float) -> Lease:
        site, lease = self._worker.sites[name], self._leases[name]
        ready_at = site.pace.ready_at if site.pace.is_paused(now) else lease.ready_at
        is_settled = site.settled and not site.maybe_off_topic
        return Lease(lease.row, name, is_settled, site.pace.delay, ready_at, site.stop)
