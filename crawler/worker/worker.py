"""One process's part of a crawl: events in, requests and fates out, a transaction at a time."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache

from crawler.frontier.entry import Entry, Kind, Links, State
from crawler.frontier.frontier import Frontier, Policy
from crawler.frontier.links import target
from crawler.frontier.pace import MAX_PAUSE
from crawler.frontier.record import Source
from crawler.frontier.scope import Scope
from crawler.frontier.site import Site
from crawler.messages import (
    Answer,
    Busy,
    Event,
    Fate,
    Fetch,
    Idle,
    NoPage,
    Offer,
    Plan,
    Redirect,
    Retry,
    Robots,
    Step,
    Unchanged,
    Visit,
)
from crawler.options import Options
from crawler.sitemaps import sitemaps_in_robots
from crawler.store import crawls, responses, sites
from crawler.store.database import connect, explained
from crawler.summary import Summary, summarize
from crawler.worker.holdings import MAX_FOCUSED_SITES, MAX_SITES, POLL, Holdings
from crawler.worker.opening import open_crawl, retry_failures
from crawler.worker.pages import Pages
from crawler.worker.versions import Versions
from dust.hints import clean_param_rules
from dust.ruleset import RuleSet
from dust.url import site_of

_SOON = 0.02
"""Seconds until the next look at a study that is under way."""
_UNJUDGED = Fate(State.KEPT, True)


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
        marking = "mark" in (options.duplicates, *(file.duplicates for file in rules.files))
        self.crawl = crawl = open_crawl(connection, spider, plan, options, marking)
        self._resources.enter_context(sites.joined(connection, crawl.id))
        earlier = crawls.earlier(connection, crawl) if options.incremental else []
        self._versions = Versions(connection, earlier) if earlier else None
        scope, focus = (plan.scope, plan.focus) if plan else (Scope(hosts=("*",)), None)
        policy = replace(self._policy, seed=int(crawl.started * 1000), follows_links=bool(plan))
        self._stored_links = lru_cache(64)(lambda id: responses.load(connection, id).links)
        self._frontier = frontier = Frontier(scope, rules, policy, self._links_of, crawl.id)
        self._resources.callback(frontier.aliases.tutor.close)
        self._pages = Pages(connection, crawl, frontier, options, self._versions, focus, bool(plan))
        most = MAX_FOCUSED_SITES if focus else MAX_SITES
        forget = self._pages.index.forget
        self._holdings = Holdings(connection, crawl.id, frontier, forget, most, policy.least_delay)
        self._fresh_links: dict[str, Links] = {}
        if crawl.outcome != crawls.FINISHED:
            if options.resume:
                retry_failures(connection, crawl)
            crawls.set_outcome(connection, crawl.id, None)
        if self._versions:
            self._holdings.sow(self._versions.kept_before())
        self._holdings.sow(
            Entry(url, site_of(url), Kind.SEED) for url in (plan.seeds if plan else ())
        )
        connection.commit()

    def step(self, events: Sequence[Event]) -> Step:
        step, now = Step(), time.time()
        with explained(self._connection.engine.url):
            self._take_in(events, step, now)
            self._pages.review(step, self._frontier.sites)
            self._save(now)
            polled = self._holdings.poll(now)
            if polled:
                self._pages.obey_marks(step)
            self._hand_out(step, now)
            is_dry = not self._frontier.fetching and not any(map(_has_work, self._sites))
            if self._plan is None:
                is_dry = is_dry and any(isinstance(event, Idle) for event in events)
            if is_dry or (self._plan and (polled or self._holdings.is_crowded)):
                self._settle(step, now, is_dry)
            if polled or is_dry or step.released:
                self._save(now, everything=True)
            step.done = is_dry and self._is_done()
            self._connection.commit()
        step.tally = self._frontier.intake.tally.copy()
        step.rules = sum(1 for _ in self._frontier.book.in_use()) if polled or is_dry else -1
        step.wake_in = self._wake_in(now, is_dry)
        if self._plan and len(self._frontier.fetching) >= 2 * self._policy.concurrency:
            step.batch = len(self._frontier.fetching) // 2
        return step

    def release_held(self) -> Step:
        """Decide on the pages that are still held, since the crawl is closing."""
        step = Step()
        with explained(self._connection.engine.url):
            self._pages.review(step, self._frontier.sites, final=True)
            self._save(time.time(), everything=True)
        return step

    def close(self, reason: str) -> Summary:
        connection, crawl = self._connection, self.crawl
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
        self._holdings.save(now, everything)
        self._connection.commit()

    def _take_in(self, events: Sequence[Event], step: Step, now: float) -> None:
        visits: list[tuple[Entry, Visit]] = []
        places: list[int | None] = []
        for event in events:
            match event:
                case Answer():
                    entry = self._answered(event, now)
                    if isinstance(event, Visit):
                        places.append(len(visits) if entry else None)
                    if entry and (visit := self._conclude(entry, event)):
                        visits.append((entry, visit))
                case Robots():
                    self._obey(event)
                case Busy(url, retry_after) if site := self._frontier.sites.get(site_of(url)):
                    site.pace.back_off(now, retry_after)
                    if site.pace.given_up:
                        self._frontier.intake.free_followers_of(site)
                case Offer():
                    step.admitted.append(self._admit(event))
                case Idle():
                    for entry in list(self._frontier.fetching):
                        self._frontier.answered(entry, now)
                        self._frontier.ended(entry, State.FAILED, "its answer never came")
        self._fresh_links = {visit.url: visit.links for _, visit in visits}
        fates = self._pages.judge(visits) if visits else []
        step.fates = [_UNJUDGED if place is None else fates[place] for place in places]
        for (entry, visit), fate in zip(visits, fates, strict=True):
            if visit.status == 304 and fate.is_output:
                step.released.append((entry.url, fate, visit.document))

    def _answered(self, answer: Answer, now: float) -> Entry | None:
        """The entry that was waiting for this answer, if any was."""
        if self._plan is None and isinstance(answer, Visit):
            self._admit(Offer(answer.url, None, insists=True))
        entry = self._frontier.intake.find(answer.url, site_of(answer.url))
        if entry is None or entry not in self._frontier.fetching:
            return None
        self._frontier.answered(entry, now)
        entry.status = answer.status
        if answer.status not in (None, 429, 503):
            self._frontier.sites[entry.site].pace.recover(now)
        return entry

    def _conclude(self, entry: Entry, answer: Answer) -> Visit | None:
        """Record an answer that is no page, or return the page."""
        match answer:
            case Visit():
                return answer
            case Unchanged():
                if visit := self._versions and self._versions.revisit(answer):
                    return visit
                self._frontier.ended(entry, State.FAILED, "HTTP 304 without cause")
            case Redirect():
                self._frontier.redirected(entry, answer.target)
            case Retry():
                self._frontier.retry(entry)
            case NoPage():
                self._frontier.ended(entry, answer.state, answer.reason)
                self._add_listed(answer.pages, Kind.LINK, entry)
                self._add_listed(answer.sitemaps, Kind.SITEMAP, entry)
        return None

    def _obey(self, robots: Robots) -> None:
        if not (site := self._frontier.sites.get(site_of(robots.url))):
            return
        site.pace.delay = max(site.pace.delay, min(robots.delay, MAX_PAUSE))
        self._frontier.aliases.hint(site, clean_param_rules(robots.text), Source.CLEAN_PARAM)
        if self._options.sitemaps and self._plan and not self._plan.focus:
            source = Entry(robots.url, site.name)
            self._add_listed(sitemaps_in_robots(robots.text), Kind.SITEMAP, source)

    def _add_listed(self, hrefs: Sequence[str], kind: Kind, source: Entry) -> None:
        for link in filter(None, (target(href, source.url) for href in hrefs)):
            self._frontier.intake.add(*link, source, 1 if kind is Kind.LINK else 0, kind)

    def _admit(self, offer: Offer) -> bool:
        intake, site = self._frontier.intake, self._holdings.site(site_of(offer.url))
        parent = Entry(offer.parent, site.name) if offer.parent else None
        entry = intake.add(offer.url, site.name, parent)
        assert entry is not None, "this crawl has no limits"
        if entry.state is State.FETCHING or entry.document is not None:
            return offer.insists or entry.kind is not Kind.FORM
        if entry.state is State.SKIPPED and offer.insists:
            self._frontier.aliases.unskip(entry)
        elif entry.state is not State.SKIPPED and (
            offer.insists or entry.state is not State.WAITING
        ):
            intake.hurry(entry, force=True)
        return entry.state is State.WAITING and self._frontier.start(entry)

    def _hand_out(self, step: Step, now: float) -> None:
        if self._plan:
            self._holdings.balance(now)
        self._frontier.aliases.learn()
        for entry in self._frontier.take(time.time()):
            fetch = Fetch(entry.url, entry.kind, entry.parent, entry.depth, entry.tries)
            step.fetches.append(self._versions.conditional(fetch) if self._versions else fetch)

    def _settle(self, step: Step, now: float, is_dry: bool) -> None:
        """Finish the sites that have run dry: last verdicts, last lessons, and the audit."""
        aliases = self._frontier.aliases
        dry = [site for site in self._sites if not (site.pending or site.settled)]
        if dry:
            self._save(now)
            self._pages.review(step, [site.name for site in dry], final=True)
            self._save(now)
            aliases.learn(rested=is_dry)
        for site in dry:
            if not (site.pending or aliases.tutor.is_studying(site.name)):
                aliases.audit(site)
                site.settled = not site.pending
        if is_dry:
            self._save(now, everything=True)
            self._holdings.poll(now, at_once=True)
        self._hand_out(step, now)

    def _is_done(self) -> bool:
        if not all(site.settled or site.pace.given_up for site in self._sites):
            return False
        return self._plan is None or not self._holdings.others_have_work()

    def _wake_in(self, now: float, is_dry: bool) -> float:
        if self._frontier.aliases.tutor.is_busy or self._frontier.intake.changed:
            return _SOON
        pauses = [s.pace.ready_at - now for s in self._sites if s.pending and s.pace.ready_at > now]
        return min(POLL / 4 if is_dry else POLL, *pauses, POLL)

    def _links_of(self, entry: Entry) -> Links:
        return self._fresh_links.get(entry.url) or self._stored_links(entry.document)


def _has_work(site: Site) -> bool:
    return bool(site.pending) and not site.pace.given_up
