"""The frontier: it hands out URLs, and hears what became of them."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from itertools import count

from crawler.frontier.aliases.checks import Checks
from crawler.frontier.aliases.record import RuleRecord, Source
from crawler.frontier.aliases.rulebook import Rulebook
from crawler.frontier.aliases.skipping import Aliases
from crawler.frontier.entry import PENDING, Entry, Kind, Links, State
from crawler.frontier.intake import Intake
from crawler.frontier.media import Media
from crawler.frontier.pace import Pace
from crawler.frontier.redirects import Redirects
from crawler.frontier.scope import Scope
from crawler.frontier.site import Site
from dust.audit import DEFAULT_RISK
from dust.rules.hints import TRACKERS
from dust.rules.patterns import url_matches
from dust.rules.ruleset import RuleSet

logger = logging.getLogger(__name__)

PRIORITY_SLACK = 0.5
"""While a site with better URLs is busy, others go ahead only with this share of its priority."""
PLAIN_AFTER, RUN_AHEAD = 40, 4
"""After so many pages without a duplicate, this many times a site's concurrency is handed out.
The downloader still keeps the limit. Batches get larger, but a new rule would act later."""


@dataclass(frozen=True)
class Policy:
    concurrency: int = 2
    """Requests to one site at a time."""
    total_concurrency: int = 16
    least_delay: float = 0
    """Seconds between two requests to a site, which the downloader keeps."""
    may_run_ahead: bool = False
    risk: float = DEFAULT_RISK
    seed: int = 0
    learns: bool = True
    traps: bool = True
    follows_links: bool = True
    """False in another project's spider, which chooses its links itself."""
    depth_priority: float = 0


class Frontier:
    def __init__(
        self,
        scope: Scope,
        rules: RuleSet,
        policy: Policy,
        links_of: Callable[[Entry], Links],
        crawl: int = 0,
    ) -> None:
        checks = Checks(policy.risk, policy.seed)
        self.book = Rulebook(rules, crawl)
        self.intake = Intake(scope, links_of, checks.lot, policy.depth_priority)
        self.aliases = Aliases(self.intake, self.book, checks, policy.learns, policy.follows_links)
        self.sites = self.intake.sites
        self.fetching: set[Entry] = set()
        self.refusal: Callable[[Entry, int], str | None] = lambda entry, taken: None
        """A focused crawl's say on each link."""
        self.policy = policy
        self._turns = count()
        self._redirects = Redirects(self.intake)

    def take_up(
        self,
        name: str,
        pace: Pace,
        entries: Iterable[Entry] = (),
        stored: Iterable[RuleRecord] = (),
        marks: dict[str, str | None] | None = None,
        was_settled: bool = False,
    ) -> Site:
        """Take up a site as the store has it."""
        site = self.sites[name] = Site(name, pace, Media(self.intake.scope.media))
        site.marks, site.was_settled = marks or {}, was_settled
        self.book.take_up(name, stored if self.policy.learns else ())
        if self.policy.learns:
            self.book.hint(name, TRACKERS, Source.BUILT_IN)
        for entry in sorted(entries, key=lambda entry: (entry.document or 0, len(entry.url))):
            if entry.state in PENDING:
                self.intake.admit(site, entry)
            else:
                site.entries[entry.url] = entry
                self.intake.tally[entry.state] += 1
        pages = (entry for entry in site.entries.values() if entry.cluster is not None)
        site.pages = sorted(pages, key=lambda entry: entry.document != entry.cluster)
        self.aliases.recount([name])
        return site

    def let_go(self, site: Site) -> None:
        self.intake.free_followers_of(site)
        self.aliases.tutor.let_go(site)
        self.book.let_go(site.name)
        self._redirects.forget(site.entries.values())
        del self.sites[site.name]

    def take(self, now: float) -> list[Entry]:
        """URLs to fetch now: by priority across sites, and in turn among equals."""
        taken: list[Entry] = []
        active = [s for s in self.sites.values() if s.pending and s.is_served]
        heap = [(-p, s.turn, s) for s in active if (p := s.queue.priority()) is not None]
        heapify(heap)
        floor = None
        while heap and len(self.fetching) < self.policy.total_concurrency:
            priority, _, site = heappop(heap)
            if floor is not None and -priority < floor:
                break
            if not site.pace.has_room(now, self._window(site)):
                if floor is None and priority < 0 and now >= site.pace.ready_at:
                    floor = -priority * PRIORITY_SLACK
                continue
            if (entry := site.queue.pop()) and self.start(entry):
                taken.append(entry)
                site.turn = next(self._turns)
            if (top := site.queue.priority()) is not None:
                heappush(heap, (-top, site.turn, site))
        return taken

    def start(self, entry: Entry) -> bool:
        """Begin to fetch a waiting URL, unless there is a reason not to."""
        site = self.sites[entry.site]
        if entry.kind is Kind.PROBE:
            entry.state = State.FETCHING
        elif self._must_fetch(site, entry):
            site.forced.discard(entry)
            self.intake.set_state(entry, State.FETCHING)
        else:
            for source in self._redirects.sources(entry):
                if (cluster := self._cluster_behind(source)) is not None:
                    self._set_cluster(source, cluster)
            return False
        site.pace.fetching += 1
        self.fetching.add(entry)
        return True

    def _must_fetch(self, site: Site, entry: Entry) -> bool:
        if entry.kind is not Kind.SEED:
            if entry not in site.forced and (reason := self._refusal(site, entry)):
                self.intake.set_state(entry, State.REFUSED, reason)
                return False
            if reason := self._trap(site, entry):
                self.intake.set_state(entry, State.TRAPPED, reason)
                logger.info("Trapped %s: %s", entry.url, reason)
                return False
        return entry.kind is Kind.SITEMAP or self.aliases.must_fetch(site, entry)

    def answered(self, entry: Entry, now: float) -> None:
        """A request has come back. One of the methods below then says with what."""
        self.fetching.remove(entry)
        self.sites[entry.site].pace.finish(now)

    def judged(
        self, entry: Entry, state: State, cluster: int, reason: str, original: str | None
    ) -> None:
        """A page has its verdict, or a new one."""
        site, before = self.sites[entry.site], entry.cluster
        was_held = entry.state is State.HELD
        self.intake.set_state(entry, state, reason, original)
        if was_held and cluster == before:
            self.aliases.reweigh(entry)
        self._set_cluster(entry, cluster)
        if before is None:
            site.novel = site.novel + 1 if cluster == entry.document else 0
            site.media.note(entry.url, is_page=True)
            for freed in site.traps.note(entry, is_duplicate=cluster != entry.document):
                if freed.state is State.TRAPPED:
                    self.intake.queue(freed)

    def ended(self, entry: Entry, state: State, reason: str | None) -> None:
        """A URL gave no page."""
        self.intake.set_state(entry, state, reason)
        if state is State.REFUSED or entry.status == 404:
            self.sites[entry.site].media.note(entry.url, is_page=False)
        self.aliases.weigh(entry)

    def probed(self, probe: Entry, has_changed: bool) -> None:
        site = self.sites[probe.site]
        site.pending -= 1
        for alias in site.disputes.close(probe, has_changed):
            if alias.site in self.sites:
                self.aliases.weigh(alias)

    def retry(self, entry: Entry) -> None:
        entry.tries += 1
        self.intake.queue(entry, late=True)
        self.sites[entry.site].forced.add(entry)
        self.intake.free_followers(entry)

    def redirected(self, entry: Entry, url: str, sets_cookie: bool = False) -> None:
        self._redirects.note(entry, url)
        if self.policy.follows_links:
            self._redirects.follow(entry, url)
            if sets_cookie:
                self._redirects.pass_gate(entry, self.fetching)
        if entry.state is State.REDIRECTED and (cluster := self._cluster_behind(entry)) is not None:
            self._set_cluster(entry, cluster)
        elif entry.state not in PENDING:
            self.aliases.weigh(entry)

    def _cluster_behind(self, source: Entry) -> int | None:
        """That of a redirect's target. A skipped target is taken to have its original's."""
        target = self.intake.original_of(source)
        if target and target.state is State.SKIPPED:
            target = self.intake.original_of(target)
        return target.cluster if target else None

    def _set_cluster(self, entry: Entry, cluster: int) -> None:
        """Also for the URLs that redirect to the entry."""
        if entry.cluster == cluster or entry.site not in self.sites:
            return
        is_new, entry.cluster = entry.cluster is None, cluster
        self.intake.changed.add(entry)
        if is_new:
            self.sites[entry.site].pages.append(entry)
            self.aliases.weigh(entry)
        else:
            self.aliases.reweigh(entry)
        for source in self._redirects.sources(entry):
            self._set_cluster(source, cluster)

    def _window(self, site: Site) -> int:
        is_plain = self.policy.may_run_ahead and site.novel >= PLAIN_AFTER
        return self.policy.concurrency * (RUN_AHEAD if is_plain else 1)

    def _refusal(self, site: Site, entry: Entry) -> str | None:
        taken = len(site.pages) + site.pace.fetching
        return site.media.refusal(entry.url) or self.refusal(entry, taken)

    def _trap(self, site: Site, entry: Entry) -> str | None:
        if not (self.policy.traps and self.policy.follows_links):
            return None
        exempt = self.book.rules.written(site.name).never_trap
        if exempt and any(url_matches(pattern, entry.url) for pattern in exempt):
            return None
        return site.traps.catch(entry) if entry.url not in site.marks else None
