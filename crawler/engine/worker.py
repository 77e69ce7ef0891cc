"""A worker's sites in memory, and what each answer teaches about them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from crawler.engine.causes import Cause
from crawler.engine.events import (
    Answer,
    Busy,
    Clock,
    NoPage,
    Page,
    Redirect,
    Requested,
    Retry,
    Robots,
    Stopped,
    Unsent,
)
from crawler.engine.focus import Rating
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.links import target, targets
from crawler.engine.frontier.pace import MAX_PAUSE, Pace
from crawler.engine.frontier.queue import Queue, lot
from crawler.engine.frontier.redirects import Redirects
from crawler.engine.frontier.revisits import Revisits
from crawler.engine.frontier.site import Site
from crawler.engine.frontier.sitemaps import Sitemaps
from crawler.engine.job import Job
from crawler.engine.leaving.aside import Aside
from crawler.engine.leaving.audit import Audit
from crawler.engine.leaving.kin import Kin
from crawler.engine.leaving.rules.classes import Classes
from crawler.engine.leaving.rules.evidence import RuleEvidence
from crawler.engine.leaving.rules.inheritance import Inheritance
from crawler.engine.leaving.rules.learning import Learner
from crawler.engine.leaving.rules.record import Source
from crawler.engine.leaving.rules.rulebook import Rulebook
from crawler.engine.leaving.rules.skipping import Skipping
from crawler.engine.policy import Policy
from crawler.engine.probes import Probe, Probes
from crawler.engine.statuses import MISSING
from crawler.engine.storage import Lease, Store
from crawler.engine.url import PENDING, Decision, Entry, Kind, Links, State
from crawler.engine.walls.likeness import DOWN, SHORT, likeness_of
from crawler.engine.walls.walls import Walls
from dust.rules.hints import ORDER, TRACKERS, clean_param_rules
from dust.rules.ruleset import RuleSet
from dust.url import site_of
from fingerprints import Document

_WRONG_GUESS = State.REFUSED.because(Cause.WRONG_GUESS)


class Worker:
    def __init__(
        self, store: Store, job: Job, rules: RuleSet, policy: Policy, clock: Clock
    ) -> None:
        self._store, self._policy, self._clock = store, policy, clock
        self.frontier = frontier = Frontier(job.scope, policy, store.links)
        self.sites, self.probes = frontier.sites, Probes(frontier)
        self._redirects, self.revisits = Redirects(frontier), Revisits(frontier, store.last_crawl)
        self._sitemaps = Sitemaps(frontier, self.revisits, job.focus)
        self.book = Rulebook(rules, clock)
        classes = Classes(frontier, self.book, self.probes)
        self.learner = Learner(frontier.sites, classes, policy.learns, clock)
        self.sent: set[Entry] = set()
        """The URLs whose request is under way."""
        self.aside = aside = Aside(frontier, self.book, store.links, self.sent)
        self.skipping = Skipping(frontier, classes, Inheritance(classes, store.links), aside.groups)
        self.evidence = RuleEvidence(frontier, classes, self.skipping, self.learner)
        self._kin = kin = Kin(store)
        self.audit = Audit(frontier, aside, self.evidence, self.skipping, kin, store.fetched_before)
        self.walls = Walls(frontier, self.probes, self.evidence, aside.groups, store.document)

    def take_up(self, lease: Lease, pace: Pace, entries: Iterable[Entry]) -> None:
        """Load a site into memory, with its stored URLs, rules and marks."""
        store, name, known = self._store, lease.site, dict[str, Entry]()
        groups, marks = self.aside.open(name, known), store.marks([name])[name]
        queue = Queue(groups.rank, partial(lot, seed=self._policy.seed))
        is_suspect, leading_away = groups.trails.is_suspect, groups.leading_away
        site = Site(name, pace, queue, known, is_suspect, leading_away, marks, lease.settled)
        self.frontier.take_up(site, entries)
        self.book.take_up(name, store.rules(name) if self._policy.learns else ())
        for rule in (TRACKERS, *ORDER) if self._policy.learns else ():
            self.book.hint(name, rule, Source.BUILT_IN)
        if first := min((page.document for page in site.pages if page.document), default=None):
            self._meet_kin(site, store.document(first))
        self.evidence.recount([name])
        self.aside.take_up(site, store.barren(name))
        self.walls.take_up(site)

    def let_go(self, site: Site) -> None:
        self.frontier.free_followers_of(site)
        for part in (self.evidence, self.aside, self.audit, self.walls, self.probes):
            part.let_go(site)
        for other in (self._redirects, self.revisits, self._kin):
            other.let_go(site)
        del self.sites[site.name]

    def decided(self, entry: Entry, decision: Decision) -> None:
        """Take in what the gates have decided on a URL."""
        site = self.sites[entry.site]
        if decision.state is State.FETCHING:
            site.forced.discard(entry)
            self.sent.add(entry)
            return
        self.frontier.end_turn(entry)
        if decision.state is State.WAITING:
            self.revisits.put_off(entry)
        elif decision.state is State.SKIPPED and site.marks.get(entry.url):
            self.evidence.note_mark(entry)
        for source in self._redirects.sources(entry):
            if (cluster := self._redirects.cluster_behind(source)) is not None:
                self._set_cluster(source, cluster)

    def requested(self, site: Site, event: Requested) -> None:
        """Queue a spider's own request. Its URL may be known already."""
        frontier, entry = self.frontier, site.entries.get(event.url)
        fresh = Entry(event.url, site.name, Kind.REQUEST, event.parent, event.depth, event.priority)
        fresh.request = event.request
        if entry is None:
            frontier.admit(site, entry := fresh)
        elif entry.document is None and entry.request is None and entry.state is not State.FETCHING:
            entry.request = event.request
            frontier.queue(entry)
        elif event.dont_filter or entry.kind is not Kind.FORM:  # Its callback has had that one.
            fresh.kind, fresh.state = Kind.REPEAT, State.READ
            fresh.original = None if event.dont_filter else entry.url
            frontier.wait_for(fresh, entry)
            return
        if event.dont_filter:
            site.forced.add(entry)

    def heed(self, event: Robots | Busy | Stopped) -> None:
        """Apply a site's robots.txt, pause it while it is busy, or give it up."""
        if (site := self.sites.get(site_of(event.url))) is None:
            return
        watch = self.walls.watch(site)
        if isinstance(event, Robots):
            site.pace.delay = max(site.pace.delay, min(event.delay, MAX_PAUSE))
            self.evidence.hint(site, clean_param_rules(event.text), Source.CLEAN_PARAM)
            self._sitemaps.named(site, event)
            watch.robots = event.likeness
        elif isinstance(event, Stopped):
            self.frontier.give_up(site, event.reason)
        elif event.status == 429 or event.retry_after or watch.may_be_down:
            trouble = f"HTTP {event.status}"
            self.frontier.back_off(site, self._clock(), trouble, event.retry_after, event.tries)

    def answered(self, entry: Entry, answer: Answer) -> None:
        """Take in an answer. If it is a page, `judged` and `follow` come next."""
        site, request = self.sites[entry.site], entry.request
        self.sent.discard(entry)
        self.frontier.end_turn(entry)
        if not isinstance(answer, Unsent):
            self._keep_pace(site, entry, answer)
            entry.status, entry.tries = answer.status, entry.tries + isinstance(answer, Retry)
            self.walls.note(site, entry, answer, self._clock())
        if isinstance(answer, Retry):
            self.frontier.queue(entry, late=True)
            site.forced.add(entry)
            self.frontier.free_followers(entry)
            return
        entry.request = None
        if entry.is_repeat:
            self.frontier.apply(entry, Decision(State.READ, original=entry.original))
            if isinstance(entry, Probe):
                self.probes.end(entry)
        elif isinstance(answer, Page):
            site.model_request = request or site.model_request
            entry.size, entry.gist = answer.size, answer.document.gist
            entry.may_grow = (answer.may_grow and not answer.is_rendered) or None
            self._meet_kin(site, answer.document)
            self.evidence.hint(site, answer.hints, Source.NO_VARY_SEARCH)
            self.learner.declare(entry, answer.canonical)
        elif isinstance(answer, Redirect):
            self._redirected(entry, answer, follow=request is None)
        elif isinstance(answer, NoPage):
            self._ended(site, entry, answer)
        for link in filter(None, map(target, () if entry.is_repeat else answer.assets)):
            self.frontier.add(*link, entry, entry.depth, Kind.ASSET, entry.priority)
        if not (entry.is_repeat or isinstance(answer, Page)):
            self.aside.note(entry)
        if answer.lets_in:
            self._redirects.cookie_set(entry, self.sent)

    def judged(self, entry: Entry, decision: Decision, cluster: int) -> None:
        """Apply a page's verdict, or a new one."""
        site, before, was_held = self.sites[entry.site], entry.cluster, entry.may_be_duplicate
        if (entry.length or 0) >= SHORT and (first := self.frontier.find(decision.original)):
            entry.likeness = first.likeness
        self.frontier.apply(entry, decision)
        if was_held and cluster == before:
            self.evidence.reweigh(entry)
        self._set_cluster(entry, cluster)
        if before is not None:
            self.aside.note(entry)
        else:
            site.novel = site.novel + 1 if entry.is_original else 0
            self.aside.groups[site.name].trails.note(entry)

    def follow(self, entry: Entry, page: Page, rating: Rating | None = None) -> None:
        """Queue a page's links, and apply the priorities of a topic crawl."""
        frontier, priorities = self.frontier, rating.priorities if rating else {}
        found = frontier.add_links(entry, page.links, entry.is_copy, priorities)
        self._sitemaps.guess(self.sites[entry.site], entry)
        translations = Links(page.links.base, tuple(page.translations))
        for url in targets(translations, entry.url) if page.translations else ():
            if (other := frontier.find(url)) and not other.is_translation:
                other.is_translation = True
                frontier.changed.add(other)
        self.aside.followed(entry, page, found)
        for url, priority in priorities.items():
            if other := frontier.find(url):
                frontier.set_priority(other, priority)
        for url in rating.reopened if rating else ():
            if (other := frontier.find(url)) and other.state is State.REFUSED:
                frontier.queue(other)

    def _meet_kin(self, site: Site, page: Document) -> None:
        """If this is a site's first page, take the rules of sites like it as hints."""
        if self._policy.learns and not self._kin.has_met(site):
            self.evidence.hint(site, self._kin.meet(site, page), Source.KIN)

    def _keep_pace(self, site: Site, entry: Entry, answer: Answer) -> None:
        """Slow down for a site that seems to be down, and speed up for one that is well."""
        watch, now = self.walls.watch(site), self._clock()
        may_fail = not isinstance(answer, Page) and entry.kind is not Kind.GUESS
        is_down = may_fail and likeness_of(answer) == DOWN
        site.pace.finish(now, is_well=not is_down and watch.wall is None)
        if is_down and answer.status is None and watch.may_be_down:
            error = answer.decision.reason if isinstance(answer, NoPage) else None
            error = answer.error if isinstance(answer, Retry) else error
            self.frontier.back_off(site, now, error or "no answer", tries=entry.tries)

    def _ended(self, site: Site, entry: Entry, answer: NoPage) -> None:
        entry.gist = answer.digest
        is_wrong = entry.is_guess and answer.status in (400, *MISSING)
        self.frontier.apply(entry, _WRONG_GUESS if is_wrong else answer.decision)
        self.evidence.weigh(entry)
        if entry.kind is not Kind.ASSET:
            self._sitemaps.read(site, entry, answer)

    def _redirected(self, entry: Entry, answer: Redirect, follow: bool) -> None:
        """Take in a redirect. Scrapy follows those of a spider's requests, the frontier others."""
        url = self.frontier.scope.reachable(answer.target)
        self._redirects.note(entry, url, follow)
        if follow:
            self._redirects.follow(entry, url)
        cluster = self._redirects.cluster_behind(entry)
        if entry.state is State.REDIRECTED and cluster is not None:
            self._set_cluster(entry, cluster)
        elif entry.state not in PENDING:
            self.evidence.weigh(entry)

    def _set_cluster(self, entry: Entry, cluster: int) -> None:
        """Give an entry its cluster, and the URLs that redirect to it too."""
        if entry.cluster == cluster or entry.site not in self.sites or entry.is_accessory:
            return
        is_new, entry.cluster = entry.cluster is None, cluster
        self.frontier.changed.add(entry)
        if is_new:
            self.sites[entry.site].pages.append(entry)
            self.evidence.weigh(entry)
        else:
            self.evidence.reweigh(entry)
        for source in self._redirects.sources(entry):
            self._set_cluster(source, cluster)
