"""One process's part of a crawl: events in, requests and fates out."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from crawler.frontier.entry import Entry, Kind
from crawler.frontier.frontier import Frontier, Policy
from crawler.frontier.scope import Scope
from crawler.frontier.site import Site
from crawler.messages import Event, Fetch, Plan, Reaction
from crawler.options import Options
from crawler.output.summary import Summary, summarize
from crawler.store import crawls, sites
from crawler.store.database import connect, explained
from crawler.worker.events import Events
from crawler.worker.leases import MAX_FOCUSED_SITES, MAX_SITES, POLL, Leases
from crawler.worker.opening import open_crawl, retry_failures
from crawler.worker.pages import Pages
from crawler.worker.versions import Versions
from dust.rules.ruleset import RuleSet
from dust.url import site_of

_SOON = 0.02
"""Seconds until the next look at a study that is under way."""


class Worker:
    """Without a plan it serves another project's spider, which offers the URLs that it wants."""

    def __init__(
        self, spider: str, plan: Plan | None, options: Options, rules: RuleSet, policy: Policy
    ) -> None:
        self._plan, self._options, self._policy = plan, options, policy
        self._resources = ExitStack()
        self._connection = self._resources.enter_context(connect(options.db, create=True))
        try:
            with explained(self._connection.engine.url):
                self._open(spider, rules)
        except BaseException:
            self._resources.close()
            raise

    def _open(self, spider: str, rules: RuleSet) -> None:
        connection, plan, options = self._connection, self._plan, self._options
        flagging = "flag" in (options.duplicates, *(file.duplicates for file in rules.files))
        self._crawl = crawl = open_crawl(connection, spider, plan, options, flagging)
        self._resources.enter_context(sites.joined(connection, crawl.id))
        earlier = crawls.earlier(connection, crawl) if options.incremental else []
        self._versions = Versions(connection, earlier) if earlier else None
        scope, focus = (plan.scope, plan.focus) if plan else (Scope(hosts=("*",)), None)
        policy = replace(self._policy, seed=int(crawl.started * 1000), follows_links=bool(plan))
        self._frontier = frontier = Frontier(
            scope, rules, policy, lambda e: self._pages.links_of(e), crawl.id
        )
        self._resources.callback(frontier.aliases.tutor.close)
        self._pages = Pages(connection, crawl, frontier, options, self._versions, focus)
        most = MAX_FOCUSED_SITES if focus else MAX_SITES
        forget = self._pages.index.forget
        self._leases = Leases(connection, crawl.id, frontier, forget, most, policy.least_delay)
        self._events = Events(frontier, self._pages, self._versions, self._leases.site)
        if crawl.outcome != crawls.FINISHED:
            if options.resume:
                retry_failures(connection, crawl)
            crawls.set_outcome(connection, crawl.id, None)
        if self._versions:
            self._leases.sow(self._versions.kept_before())
        self._leases.sow(
            Entry(url, site_of(url), Kind.SEED) for url in (plan.seeds if plan else ())
        )
        connection.commit()

    def react(self, events: Sequence[Event]) -> Reaction:
        reaction, now = Reaction(), time.time()
        with explained(self._connection.engine.url):
            self._events.take_in(events, reaction, now)
            self._pages.rejudge(reaction, self._frontier.sites)
            self._save(now)
            polled = self._leases.poll(now)
            if polled:
                self._pages.obey_marks(reaction)
            self._hand_out(reaction, now)
            is_dry = self._is_dry()
            if is_dry or (self._plan and (polled or self._leases.is_crowded)):
                self._settle(reaction, now, is_dry)
            if polled or is_dry or reaction.released:
                self._save(now, everything=True)
            reaction.done = is_dry and self._is_done()
            self._connection.commit()
        reaction.tally = self._frontier.intake.tally.copy()
        if polled:
            reaction.rules = sum(1 for _ in self._frontier.book.in_use())
        reaction.wake_in = self._wake_in(now, is_dry)
        if self._plan and len(self._frontier.fetching) >= 2 * self._policy.concurrency:
            reaction.batch = len(self._frontier.fetching) // 2
        return reaction

    def release_held(self) -> Reaction:
        """Decide on the pages that are still held, since the crawl is closing."""
        reaction = Reaction()
        with explained(self._connection.engine.url):
            self._pages.rejudge(reaction, self._frontier.sites, final=True)
            self._save(time.time(), everything=True)
        return reaction

    def close(self, reason: str) -> Summary:
        connection, crawl = self._connection, self._crawl
        with self._resources, explained(connection.engine.url):
            has_work = self._plan is not None and sites.with_work(connection, crawl.id) > 0
            if has_work and reason == crawls.FINISHED:
                reason = "a site stayed unavailable"
            elif self._plan and not has_work:
                reason = crawls.FINISHED
            if not has_work or sites.workers(connection, crawl.id) == 1:
                crawls.set_outcome(connection, crawl.id, reason)
            connection.commit()
            return summarize(connection, crawl.id, reason)

    def abandon(self) -> None:
        """Close after a failure. The store keeps its last whole transaction."""
        with explained(self._connection.engine.url):
            self._resources.close()

    @property
    def _sites(self) -> list[Site]:
        return list(self._frontier.sites.values())

    def _save(self, now: float, everything: bool = False) -> None:
        self._leases.save(now, everything)
        self._connection.commit()

    def _hand_out(self, reaction: Reaction, now: float) -> None:
        if self._plan:
            self._leases.balance(now)
        self._frontier.aliases.learn()
        for entry in self._frontier.take(time.time()):
            fetch = Fetch(entry.url, entry.kind, entry.parent, entry.depth, entry.tries)
            reaction.fetches.append(self._versions.conditional(fetch) if self._versions else fetch)

    def _settle(self, reaction: Reaction, now: float, is_dry: bool) -> None:
        """Finish the sites that have run dry: last verdicts, last lessons, and the audit."""
        aliases = self._frontier.aliases
        dry = [site for site in self._sites if not (site.pending or site.settled)]
        if dry:
            self._save(now)
            self._pages.rejudge(reaction, [site.name for site in dry], final=True)
            self._save(now)
            aliases.learn(rested=is_dry)
        for site in dry:
            if not (site.pending or aliases.tutor.is_studying(site.name)):
                aliases.audit(site)
                site.settled = not site.pending
        if is_dry:
            self._save(now, everything=True)
            self._leases.poll(now, at_once=True)
        self._hand_out(reaction, now)

    def _is_dry(self) -> bool:
        """Whether nothing is left to fetch for now. Another project's spider must say so too."""
        if self._frontier.fetching or any(map(_has_work, self._sites)):
            return False
        return self._plan is not None or self._events.spider_is_idle

    def _is_done(self) -> bool:
        if not all(site.settled or site.pace.given_up for site in self._sites):
            return False
        return self._plan is None or not self._leases.others_have_work()

    def _wake_in(self, now: float, is_dry: bool) -> float:
        if self._frontier.aliases.tutor.is_busy or self._frontier.intake.changed:
            return _SOON
        pauses = [s.pace.ready_at - now for s in self._sites if s.pending and s.pace.ready_at > now]
        return min([POLL / 4 if is_dry else POLL, *pauses])


def _has_work(site: Site) -> bool:
    return bool(site.pending) and not site.pace.given_up
