"""Learning rules during a crawl, on a thread of its own."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from time import thread_time

from crawler.engine.events import Clock
from crawler.engine.frontier.site import Site
from crawler.engine.leaving.rules.classes import Classes, Form
from crawler.engine.leaving.rules.record import RuleState
from crawler.engine.url import Entry, State
from dust.learning.learner import Evidence, Study
from dust.learning.proposals import SAMPLE, Proposals
from dust.learning.validation import content_under
from dust.rules.actions import Action
from dust.rules.rule import Rule
from dust.rules.ruleset import RuleSet
from dust.url import Url, split

MIN_SUPPORT = 3
"""Pairs of pages that a rule needs. Few do, since no skip is final before the audit."""
MAX_PAGES = 20_000
"""The latest pages of a site that the learner sees, which bounds the time of a study."""
MIRRORS = 3
"""Other sites whose pages the learner sees too: those that share the most with the site."""
REST = 3
"""After a study that found nothing, the learner rests this many times as long as it took."""
STUDY_WAIT = 0.2
"""Seconds that the crawl waits for a study before it goes on meanwhile."""


class Learner:
    def __init__(
        self, sites: Mapping[str, Site], classes: Classes, is_on: bool, clock: Clock
    ) -> None:
        self._clock = clock
        self._sites, self._book, self._classes, self._is_on = sites, classes.book, classes, is_on
        self._declared: dict[str, dict[str, str]] = defaultdict(dict)
        self._clusters: dict[int, list[Entry]] = {}
        self._proposals: dict[str, Proposals] = defaultdict(Proposals)
        self._shared: dict[str, Counter[str]] = defaultdict(Counter)
        self._due: dict[str, None] = {}
        self._thread = ThreadPoolExecutor(1, "dustcrawl-learner")
        self._study: tuple[str, Future[tuple[Study, float]]] | None = None
        self._rest_until = 0.0

    @property
    def is_busy(self) -> bool:
        return bool(self._study or self._due)

    def is_studying(self, site: str) -> bool:
        return site in self._due or (self._study is not None and self._study[0] == site)

    def note(self, entry: Entry, form: Form, propose: bool) -> None:
        """Add a page that no rule has predicted to its cluster, and perhaps propose rules."""
        if entry.cluster is None or not self._is_on:
            return
        members = self._clusters.setdefault(entry.cluster, [])
        if entry in members:
            return
        others = [other for other in members if other.cluster == entry.cluster]
        for site in {other.site for other in others} - {entry.site}:
            self._shared[site][entry.site] += 1
            self._shared[entry.site][site] += 1
        if others and propose:
            self._propose(entry, form.url, others)
        if len(members) == SAMPLE:
            del members[SAMPLE // 2]
        members.append(entry)

    def _propose(self, entry: Entry, url: Url, others: list[Entry]) -> None:
        forms = [u for u in dict.fromkeys(self._classes.form(e).url for e in others) if u != url]
        if not forms:
            return
        target = split(entry.original or "") if entry.state is State.REDIRECTED else None
        # A rule belongs to the site whose URLs it changes, which may be either.
        for site in {entry.site, forms[0].site}:
            if site in self._sites and self._book.rules.written(site).learn is not False:
                self._proposals[site].note(url, forms, target if target in forms else None)
                if self._proposals[site]:
                    self._due[site] = None

    def declare(self, entry: Entry, canonical: str | None) -> None:
        """Take in what a page names as its canonical URL."""
        if canonical and canonical != entry.url:
            self._declared[entry.site][entry.url] = canonical

    def insist(self, site: str, action: Action) -> None:
        self._proposals[site].insist(action)
        self._due[site] = None

    def studies(self, rested: bool) -> Iterator[tuple[str, Study]]:
        """Start the studies that are due, and yield those that have ended."""
        to_wait = 0.0
        while self.is_busy:
            if self._study is None:
                if not rested and self._clock() < self._rest_until:
                    return
                site, to_wait = next(iter(self._due)), STUDY_WAIT
                del self._due[site]
                gather, actions = self.evidence(site), self._proposals[site].take_due()
                self._study = site, self._thread.submit(_study, gather, actions)
            site, future = self._study
            if not wait([future], to_wait).done:
                return
            self._study, (study, seconds) = None, future.result()
            self._rest_until = 0 if study.found else self._clock() + REST * seconds
            if site in self._sites:
                yield site, study

    def evidence(self, site: str) -> Callable[[], Evidence]:
        """Take a snapshot of a site. Return a function that makes it evidence, on any thread."""
        mirrors = [name for name, n in self._shared[site].most_common(MIRRORS) if n >= MIN_SUPPORT]
        seen = [self._sites[name] for name in (site, *mirrors) if name in self._sites]
        excused = self._classes.excused
        pages = {
            e.url: e.cluster
            for one in seen
            for e in one.pages[-MAX_PAGES:]
            if not (_is_unknown(e) or e in excused or (one.marks and self._classes.is_restored(e)))
        }
        vetoes = [one.record.rule for one in self._book.of_site(site, RuleState.DISABLED)]
        declared = dict(self._declared[site])
        return partial(_evidence, site, pages, self._book.rules.copy(), vetoes, declared)

    def let_go(self, site: Site) -> None:
        for entry in site.pages:
            self._clusters.pop(entry.cluster or 0, None)
        for table in (self._proposals, self._shared, self._due, self._declared):
            table.pop(site.name, None)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


def _is_unknown(entry: Entry) -> bool:
    """Whether a page is held, and resembles no original in particular."""
    return entry.may_be_duplicate and entry.is_original


def _evidence(
    site: str,
    clusters: Mapping[str, Hashable],
    rules: RuleSet,
    vetoes: list[Rule],
    declared: Mapping[str, str],
) -> Evidence:
    pages = {}
    for text, cluster in clusters.items():
        url = split(text)
        if not rules.written(url.site).protects(text):
            pages[url] = content_under(vetoes, url, cluster)
    return Evidence(site, pages, rules, {split(a): split(b) for a, b in declared.items()})


def _study(gather: Callable[[], Evidence], actions: list[Action]) -> tuple[Study, float]:
    started = thread_time()
    return gather().study(actions, MIN_SUPPORT), thread_time() - started
