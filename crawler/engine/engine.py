"""The engine: it decides on each request, and learns from each answer."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping

from crawler.engine.aliases.checks import Checks
from crawler.engine.aliases.classes import Classes
from crawler.engine.aliases.evidence import RuleEvidence
from crawler.engine.aliases.inheritance import Inheritance
from crawler.engine.aliases.record import RuleRecord, Source
from crawler.engine.aliases.rulebook import Rulebook
from crawler.engine.aliases.skipping import Skipping
from crawler.engine.entry import PENDING, Entry, Kind, Links, State
from crawler.engine.events import (
    Action,
    Answer,
    Busy,
    NoPage,
    Page,
    Redirect,
    Requested,
    Retry,
    Robots,
    Stopped,
    Unsent,
)
from crawler.engine.frontier import Frontier
from crawler.engine.job import Job, Policy, Rating
from crawler.engine.likeness import DOWN, SHORT, likeness_of
from crawler.engine.links import target
from crawler.engine.pace import MAX_PAUSE, Pace
from crawler.engine.redirects import Redirects
from crawler.engine.revisits import LastCrawl, Revisits
from crawler.engine.sampling import Sampler
from crawler.engine.site import Site
from crawler.engine.sitemaps import Sitemaps
from crawler.engine.turns import Turns
from crawler.engine.walls import Walls
from crawler.engine.yields.family import FamilyRecord
from crawler.engine.yields.leaving import Leaving
from dust.rules.hints import TRACKERS, clean_param_rules
from dust.rules.patterns import url_matches
from dust.rules.ruleset import RuleSet
from dust.url import site_of, split
from fingerprints import Document

logger = logging.getLogger(__name__)


class Engine:
    def __init__(
        self,
        job: Job,
        rules: RuleSet,
        policy: Policy,
        links_of: Callable[[Entry], Links],
        document_of: Callable[[Entry], Document],
        crawl: int = 0,
        fetched_before: Callable[[str], Mapping[str, bool]] = lambda site: {},
        last: LastCrawl | None = None,
    ) -> None:
        self._focus, self._policy = job.focus, policy
        sampler = Sampler(policy.risk, policy.seed, fetched_before)
        checks, self.book = Checks(sampler), Rulebook(rules, crawl)
        self.frontier = frontier = Frontier(job.scope, policy, links_of, sampler.lot)
        self.sites, self.turns = frontier.sites, Turns(frontier)
        classes = Classes(frontier, self.book)
        self.skipping = Skipping(frontier, classes, checks, Inheritance(classes, links_of))
        self.evidence = RuleEvidence(frontier, classes, checks, self.skipping, policy.learns)
        self.leaving = Leaving(frontier, classes, sampler)
        self.walls = Walls(frontier, self.evidence, document_of)
        self._redirects, self._revisits = Redirects(frontier), Revisits(frontier, last)
        self._sitemaps = Sitemaps(frontier, self._revisits, job.focus)
        self._sent: set[Entry] = set()

    def take_up(
        self,
        name: str,
        pace: Pace,
        entries: Iterable[Entry] = (),
        stored: Iterable[RuleRecord] = (),
        marks: dict[str, str | None] | None = None,
        was_settled: bool = False,
        barren: Iterable[FamilyRecord] = (),
    ) -> Site:
        """Take up a site as the store has it."""
        site = self.frontier.take_up(name, pace, entries, marks or {})
        site.was_settled = was_settled
        self.book.take_up(name, stored if self._policy.learns else ())
        if self._policy.learns:
            self.book.hint(name, TRACKERS, Source.BUILT_IN)
        self.evidence.recount([name])
        site.families.recall(barren)
        self.leaving.take_up(site)
        return site

    def let_go(self, site: Site) -> None:
        self.frontier.free_followers_of(site)
        self.evidence.let_go(site)
        self._redirects.forget(site.entries.values())
        self._revisits.forget(site.entries.values())
        del self.sites[site.name]

    def decide(self, entry: Entry) -> Action:
        """Whether the request for a URL that has had its turn is sent."""
        site = self.sites[entry.site]
        if entry.is_repeat or entry.kind is Kind.ASSET:
            action = Action.SEND
        elif entry.kind is not Kind.SEED and not entry.is_accessory and self._refuses(site, entry):
            action = Action.REFUSE
        elif self.leaving.is_endless(site, entry) and self.leaving.leaves(site, entry):
            action = Action.REFUSE  # A rule's checks among them would offer ever more to check.
        elif self._revisits.waits(entry):
            action = Action.POSTPONE
        else:
            if self._revisits.was_output(entry) and not self._is_merged_by_user(site, entry):
                site.forced.add(entry)  # A learned rule would move it to another of its URLs.
            action = self.skipping.decide(site, entry)
            if action is Action.SEND and self.leaving.leaves(site, entry):
                action = Action.REFUSE
            self._revisits.decided(entry, action)
        if action.sends:
            site.forced.discard(entry)
            self._sent.add(entry)
            return action
        self.frontier.end_turn(entry)
        if action is Action.SKIP and site.marks.get(entry.url):
            self.evidence.note_mark(entry)
        for source in self._redirects.sources(entry):
            if (cluster := self._redirects.cluster_behind(source)) is not None:
                self._set_cluster(source, cluster)
        return action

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

    def heed(self, event: Robots | Busy | Stopped, now: float) -> None:
        """Do as a site asks."""
        if (site := self.sites.get(site_of(event.url))) is None:
            return
        if isinstance(event, Robots):
            site.pace.delay = max(site.pace.delay, min(event.delay, MAX_PAUSE))
            self.evidence.hint(site, clean_param_rules(event.text), Source.CLEAN_PARAM)
            self._sitemaps.named(site, event)
            site.watch.robots = event.likeness
        elif isinstance(event, Stopped):
            site.pace.given_up = True
            self.frontier.free_followers_of(site)
        elif event.status == 429 or event.retry_after or not site.watch.cleared.get(DOWN):
            self.frontier.back_off(site, now, event.retry_after, event.tries)

    def answered(self, entry: Entry, answer: Answer, now: float) -> None:
        """A request has come back. If with a page, `judged` and `follow` come next."""
        site, request = self.sites[entry.site], entry.request
        self._sent.discard(entry)
        self.frontier.end_turn(entry)
        if isinstance(answer, Unsent):
            self._send_later(site, entry)
            return
        is_down = (
            not isinstance(answer, Page)
            and entry.kind is not Kind.GUESS
            and likeness_of(answer) == DOWN
        )
        site.pace.finish(now, is_well=not is_down and site.watch.wall is None)
        if is_down and answer.status is None and not site.watch.cleared.get(DOWN):
            self.frontier.back_off(site, now, tries=entry.tries)
        entry.status = answer.status
        self.walls.note(site, entry, answer, request, now)
        if isinstance(answer, Retry):
            entry.tries += 1
            self._send_later(site, entry)
            return
        entry.request = None
        if entry.is_repeat:
            self.frontier.set_state(entry, State.READ, original=entry.original)
            if entry.kind is Kind.PROBE:
                site.probed.pop(entry.url, None)
        elif isinstance(answer, Page):
            site.model_request = request or site.model_request
            entry.size, entry.gist = answer.size, answer.document.gist
            site.families.read(entry, answer.document)
            self.evidence.hint(site, answer.hints, Source.NO_VARY_SEARCH)
            self.evidence.learner.declare(entry, answer.canonical)
        elif isinstance(answer, Redirect):
            self._redirected(entry, answer, follow=request is None)
        elif isinstance(answer, NoPage):
            self._ended(site, entry, answer)
        for link in filter(None, map(target, () if entry.is_repeat else answer.assets)):
            self.frontier.add(*link, entry, entry.depth, Kind.ASSET, entry.priority)
        if not (entry.is_repeat or isinstance(answer, Page)):
            self.leaving.note(entry)
        if answer.lets_in:
            self._redirects.pass_gate(entry, self._sent)

    def judged(
        self, entry: Entry, state: State, cluster: int, reason: str, original: str | None
    ) -> None:
        """A page has its verdict, or a new one."""
        site, before = self.sites[entry.site], entry.cluster
        was_held = entry.is_in_doubt
        if (entry.length or 0) >= SHORT and (first := self.frontier.find(original)):
            entry.likeness = first.likeness
        self.frontier.set_state(entry, state, reason, original)
        if was_held and cluster == before:
            self.evidence.reweigh(entry)
        self._set_cluster(entry, cluster)
        if before is not None:
            self.leaving.note(entry)
        else:
            site.novel = site.novel + 1 if cluster == entry.document else 0
            site.media.note(entry.url, is_page=True)
            for freed in site.traps.note(entry, is_duplicate=cluster != entry.document):
                if freed.state is State.TRAPPED:
                    self.frontier.queue(freed)

    def follow(self, entry: Entry, page: Page, rating: Rating | None = None) -> None:
        """Take in a page's links, and what the focus now thinks of the URLs that wait."""
        frontier, priorities = self.frontier, rating.priorities if rating else {}
        found = frontier.add_links(entry, page.links, entry.cluster != entry.document, priorities)
        self._sitemaps.guess(self.sites[entry.site], entry)
        self.leaving.followed(entry, page.links, page.document, found)
        for url, priority in priorities.items():
            if other := frontier.find(url):
                frontier.set_priority(other, priority)
        for url in rating.reopened if rating else ():
            if (other := frontier.find(url)) and other.state is State.REFUSED:
                frontier.queue(other)

    def _is_merged_by_user(self, site: Site, entry: Entry) -> bool:
        steps = self.book.rules.trace(split(entry.url))[1]
        return entry.url in site.marks or any(self.book.audit(step).is_written for step in steps)

    def _send_later(self, site: Site, entry: Entry) -> None:
        self.frontier.queue(entry, late=True)
        site.forced.add(entry)
        self.frontier.free_followers(entry)

    def _refuses(self, site: Site, entry: Entry) -> bool:
        reason = None
        if entry not in site.forced and entry.request is None:
            reason = None if self._policy.archives else site.media.refusal(entry.url)
            if self._focus and not reason:
                taken = len(site.pages) + sum(other.site == site.name for other in self._sent)
                reason = self._focus.refusal(entry, taken)
        if reason:
            self.frontier.set_state(entry, State.REFUSED, reason)
        elif reason := self.leaving.named(entry):
            self.frontier.set_state(entry, State.BARREN, reason)
        elif reason := self._trap(site, entry):
            self.frontier.set_state(entry, State.TRAPPED, reason)
            logger.info("Trapped %s: %s", entry.url, reason)
        return bool(reason)

    def _trap(self, site: Site, entry: Entry) -> str | None:
        exempt = self.book.rules.written(site.name).never_trap
        if not self._policy.traps or any(url_matches(pattern, entry.url) for pattern in exempt):
            return None
        is_wanted = entry.url in site.marks or (entry.request and entry in site.forced)
        return None if is_wanted else site.traps.catch(entry)

    def _ended(self, site: Site, entry: Entry, answer: NoPage) -> None:
        entry.gist = answer.digest
        self.frontier.set_state(entry, answer.state, answer.reason)
        if answer.state is State.REFUSED or entry.status == 404:
            site.media.note(entry.url, is_page=False)
        self.evidence.weigh(entry)
        if entry.kind is not Kind.ASSET:
            self._sitemaps.read(site, entry, answer)

    def _redirected(self, entry: Entry, answer: Redirect, follow: bool) -> None:
        """Scrapy follows the redirects of a spider's own requests, and the frontier the others."""
        self._redirects.note(entry, answer.target, follow)
        if follow:
            self._redirects.follow(entry, answer.target)
        cluster = self._redirects.cluster_behind(entry)
        if entry.state is State.REDIRECTED and cluster is not None:
            self._set_cluster(entry, cluster)
        elif entry.state not in PENDING:
            self.evidence.weigh(entry)

    def _set_cluster(self, entry: Entry, cluster: int) -> None:
        """Also for the URLs that redirect to the entry."""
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
