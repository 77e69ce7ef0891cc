"""The loop of a crawl. Its caller sends the requests, and reports what comes back.

a link:      scope ─► queue ─► turn ─► gates, in order ─► one Decision ─► apply      `decide`
a response:  wall? ─► judge ─► each gate observes ─► links ─► commit                 `record`
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from more_itertools import ilen

from crawler.engine.events import (
    FETCHED_AGAIN,
    POSTPONED,
    Answered,
    Clock,
    Event,
    Outcome,
    Page,
    Progress,
    Release,
    Requested,
    Retry,
    Turn,
)
from crawler.engine.frontier.site import Site
from crawler.engine.frontier.turns import Turns
from crawler.engine.gates import Gates
from crawler.engine.job import Job
from crawler.engine.leases import POLL, Leases
from crawler.engine.pages.verdicts import Verdicts
from crawler.engine.pages.versions import Versions
from crawler.engine.policy import Policy
from crawler.engine.probes import Probe, Purpose
from crawler.engine.statuses import MISSING
from crawler.engine.storage import Store
from crawler.engine.url import Entry, Kind, State
from crawler.engine.worker import Worker
from dust.rules.ruleset import RuleSet
from dust.url import site_of

_SOON = 0.02
"""Seconds between checks of whether the learner has finished."""


class Crawl:
    def __init__(
        self, store: Store, job: Job, rules: RuleSet, policy: Policy, clock: Clock
    ) -> None:
        self._store, self._job, self._clock = store, job, clock
        self.worker = worker = Worker(store, job, rules, policy, clock)
        self._frontier, self._turns = worker.frontier, Turns(worker.frontier)
        self._gates = Gates(worker, job.focus)
        self.versions = Versions(store, worker.revisits, policy, rules)
        self._verdicts = Verdicts(store, worker, self.versions, job.focus)
        self.leases = Leases(store, worker, self._verdicts, job, clock)

    def begin(self, known: Iterable[Entry]) -> None:
        """Store the seeds, after the `known` pages of an earlier crawl, and take up sites."""
        self.leases.add_starts(known)
        seeds, reachable = self._job.seeds, self._job.scope.reachable
        self.leases.add_starts(Entry(reachable(url), site_of(url), Kind.SEED) for url in seeds)
        self.leases.add_starts(Entry(url, site_of(url)) for url in seeds if reachable(url) != url)
        self.leases.balance()
        self._store.commit()

    def decide(self, entries: Sequence[Entry]) -> Outcome:
        """Decide whether to fetch these URLs. Nothing is stored, so a crash only repeats that."""
        outcome = Outcome(dict.fromkeys(entries, POSTPONED))
        for entry in self._turns.confirm(entries, self._clock()):
            outcome.replies[entry] = decision = self._gates.decide(entry)
            self.worker.decided(entry, decision)
        return self._hand_out(outcome)

    def record(self, events: Sequence[Event], is_idle: bool, outcome: Outcome) -> Outcome:
        """Take in a batch of events. `is_idle` says that the spider has nothing left to request."""
        worker, verdicts, leases = self.worker, self._verdicts, self.leases
        for entry, page, rating in verdicts.judge(self.take_in(events, outcome), outcome):
            worker.follow(entry, page, rating)
        worker.walls.review(self._clock())
        self._frontier.abandon_dead_hosts()
        verdicts.rejudge(outcome, worker.sites)
        leases.commit()

        polled = self._poll(outcome)
        leases.balance()
        worker.evidence.learn()
        is_dry = is_idle and self._frontier.is_dry
        if is_dry or polled or leases.is_crowded:
            self._settle(outcome, is_dry)

        verdicts.add_aliases(outcome)
        self._hand_out(outcome)
        if polled or is_dry or outcome.released:
            leases.commit(everything=True)
        outcome.done = is_dry and not leases.has_work(given_up=False)
        self._store.commit()
        outcome.tally, outcome.wake_in = self._frontier.tally.copy(), self._wake_in(is_dry)
        return outcome

    def take_in(self, events: Sequence[Event], outcome: Outcome) -> list[tuple[Entry, Page]]:
        """Tell the worker of events. Return the pages among them, which are judged together."""
        worker, pages = self.worker, []
        for event in events:
            if isinstance(event, Requested):
                worker.requested(self.leases.site(site_of(event.url)), event)
            elif not isinstance(event, Answered):
                worker.heed(event)
            elif (entry := event.entry) not in self._frontier.fetching:
                outcome.replies[entry] = FETCHED_AGAIN
            else:
                answer = self.versions.completed(entry, event.answer, self._clock())
                worker.answered(entry, answer)
                if isinstance(entry, Probe) and not isinstance(answer, Retry):
                    self._store.count_probe()
                    if entry.purpose is Purpose.COMPARISON:
                        self._verdicts.probed(entry, answer)
                elif isinstance(answer, Page):
                    pages.append((entry, answer))
                    if self.versions.is_challenge(entry, answer):
                        worker.walls.notices.mark(entry)
                elif entry.state is State.FAILED and entry.status not in MISSING:
                    self._frontier.add_links(entry, self.versions.links(entry), late=False)
        return pages

    def release_held(self, stale: Iterable[Release]) -> Outcome:
        """Decide on the pages that are still held, since the crawl is closing, and add others."""
        outcome = Outcome()
        self._verdicts.conclude(outcome)
        self.leases.commit(everything=True)
        outcome.released += stale
        self._verdicts.add_aliases(outcome)
        outcome.tally = self._frontier.tally.copy()
        return outcome

    def _poll(self, outcome: Outcome, at_once: bool = False) -> bool:
        """Take in what the user and other workers have written. Return whether it was time to."""
        if polled := self.leases.poll(at_once):
            self._verdicts.obey_marks(outcome)
            outcome.progress = Progress(ilen(self.worker.book.in_use()), *self._store.progress())
        return polled

    def _hand_out(self, outcome: Outcome) -> Outcome:
        """Give the next URLs their turn."""
        turns, now = self._turns, self._clock()
        outcome.turns += map(self._turn, turns.take(now))
        outcome.backlog, outcome.paused = turns.backlog(now), turns.paused(now)
        outcome.batch, outcome.is_ahead = turns.batch()
        return outcome

    def _turn(self, entry: Entry) -> Turn:
        walls, parent = self.worker.walls, self._frontier.find(entry.parent)
        watch = walls.watch(self.worker.sites[entry.site])
        tests_wall = isinstance(entry, Probe) and entry.tests_wall
        return Turn(
            entry,
            *self.versions.validators(entry),
            with_cookies=watch.has_lifted or tests_wall,
            is_fresh=entry.kind is Kind.PROBE or entry.tries > 0 or entry in watch.requeued,
            meets_wall=tests_wall and watch.is_walled,
            found_on_page=parent is not None and parent.document is not None,
            was_sent_here=parent is not None and parent.state is State.REDIRECTED,
            is_restored=watch.site.is_restored(entry.url),
            shells=watch.shells.known_for(entry),
        )

    def _settle(self, outcome: Outcome, is_dry: bool) -> None:
        """Finish the sites that have no URL waiting: judge held pages, learn rules and audit.

        A site whose links the spider follows itself is finished only once the spider is idle.
        """
        worker, leases, is_followed = self.worker, self.leases, self._job.scope.is_fetched
        dry = [site for site in worker.sites.values() if not (site.pending or site.settled)]
        for site in (dry := [site for site in dry if is_dry or is_followed(site.name)]):
            # The checks of pages like the held ones are evidence for the judge, so they go first.
            if any(page.may_be_duplicate for page in site.pages):
                worker.audit.run(site)
        if dry := [site for site in dry if not site.pending]:
            leases.commit()
            self._verdicts.rejudge(outcome, [site.name for site in dry], final=True)
            leases.commit()
            worker.evidence.learn(rested=is_dry)
        for site in dry:
            if not (site.pending or worker.learner.is_studying(site.name)):
                self._finish(outcome, site)
        if is_dry:
            self._verdicts.rerate(outcome, is_last=self._frontier.is_dry)
            leases.commit(everything=True)
            self._poll(outcome, at_once=True)
        leases.balance()

    def _finish(self, outcome: Outcome, site: Site) -> None:
        """Take a site's last steps. Each may queue URLs, and then the later ones wait."""
        worker, walls = self.worker, self.worker.walls
        for step in walls.ask_late, worker.audit.run, walls.name_lasting, walls.ask_for_made_up:
            if not site.pending:
                step(site)
        self._verdicts.withdraw(outcome)
        if not site.pending:
            self._verdicts.release(outcome, site)
        site.settled = not site.pending

    def _wake_in(self, is_dry: bool) -> float:
        """Return the seconds after which `record` is due even without an event."""
        if self.worker.learner.is_busy or self._frontier.changed:
            return _SOON
        now, paces = self._clock(), (s.pace for s in self.worker.sites.values() if s.pending)
        return min(
            [POLL / 4 if is_dry else POLL, *(p.ready_at - now for p in paces if p.ready_at > now)]
        )
