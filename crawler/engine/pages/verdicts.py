"""Pages go to the judge, and its verdicts become their fates."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from crawler.engine.events import UNJUDGED, Answer, Fate, Outcome, Page, Release
from crawler.engine.fields import aliases_of
from crawler.engine.focus import Focus, Rating
from crawler.engine.frontier.site import Site
from crawler.engine.pages.comparisons import Comparisons
from crawler.engine.pages.fates import Fates
from crawler.engine.pages.omissions import Omissions
from crawler.engine.pages.ratings import Ratings
from crawler.engine.pages.ties import Ties
from crawler.engine.pages.versions import Version, Versions
from crawler.engine.probes import Probe, Purpose
from crawler.engine.statuses import MISSING
from crawler.engine.storage import Store, Stored
from crawler.engine.url import Entry, State
from crawler.engine.walls.likeness import has_notice, is_one_page
from crawler.engine.worker import Worker
from fingerprints import Decision, Verdict


class Verdicts:
    def __init__(
        self, store: Store, worker: Worker, versions: Versions, focus: Focus | None
    ) -> None:
        self._store, self._worker, self._versions = store, worker, versions
        self._frontier, self._policy = worker.frontier, worker.frontier.policy
        self._written = worker.book.rules.written
        self._ties = Ties(worker.frontier, worker.revisits, worker.book.rules)
        self._index = store.index(self._ties)
        self._ratings = Ratings(store, worker.frontier, focus) if focus else None
        self._comparisons = Comparisons(store, versions, worker.frontier, worker.probes)
        self._fates = Fates(worker, self._index, versions, self._comparisons, self._ratings)
        self._omissions = Omissions(store, versions, worker.book.rules)
        self._compared: list[Entry] = []
        """Pages of which a probe has shown whether they have changed."""

    def take_up(self, site: Site) -> None:
        self._fates.take_up(site)
        self._omissions.take_up(site)

    def let_go(self, site: Site) -> None:
        self._index.sites.forget(site.name)
        self._comparisons.let_go(site)
        self._fates.let_go(site)
        self._omissions.let_go(site)

    def judge(
        self, pages: Sequence[tuple[Entry, Page]], outcome: Outcome
    ) -> Iterator[tuple[Entry, Page, Rating | None]]:
        """Judge and store pages, and yield each once it has its fate.

        Of copies that arrive together, the one that ranks first is kept.
        """
        outcome.replies |= {e: self._repeated(e, page) for e, page in pages if e.is_repeat}
        if not (pages := [pair for pair in pages if not pair[0].is_repeat]):
            return
        if self._ratings:
            self._ratings.remind()
        protected = {entry.url for entry, _ in pages if self._is_protected(entry)}
        pages.sort(key=lambda p: (p[0].url not in protected, self._ties.rank(p[0], p[1].document)))
        restored = {e.url for e, _ in pages if self._frontier.sites[e.site].is_restored(e.url)}
        documents = [page.document for _, page in pages]
        verdicts, judged = self._index.add(documents, protected, restored), []
        for verdict, (entry, page) in zip(verdicts, pages, strict=True):
            is_copy = bool(verdict.original_id)
            rating = self._ratings.rate(entry, page, is_copy) if self._ratings else None
            judged.append(
                (verdict, entry, page, rating, self._stored(entry, page, verdict, rating))
            )
        self._store.save_responses(stored for *_, stored in judged)
        for verdict, entry, page, rating, stored in judged:
            entry.document = verdict.id
            lines = self._index.without_noise(page.document)
            self._worker.aside.groups[entry.site].read(entry, page.document, lines)
            fate = self._fates.apply(entry, verdict, Version(page.document, stored))
            outcome.replies[entry] = fate
            yield entry, page, rating
            self._review(outcome, self._fates.overdue(entry.site), is_last=True)
            if page.is_stored and fate.is_output:
                items = stored.items_of(page.document, self._policy.fields)
                outcome.released.append(Release(entry.url, fate, items))

    def probed(self, probe: Probe, answer: Answer) -> None:
        """Tell the judge, the rules and the comparisons what a page's second fetch has given."""
        id_, fresh = probe.document or 0, answer.document if isinstance(answer, Page) else None
        stored = Version.load(self._store, id_)
        is_new = fresh is not None and self._index.differs(id_, fresh)
        if fresh and fresh.lines != stored.document.lines:
            self._worker.probes.refund(probe)
        is_notice = fresh and not is_one_page(stored.document, fresh)
        if fresh and is_notice and has_notice(fresh, stored.document):
            fresh = None  # One of the two is a wall's notice, which tells nothing about noise.
        is_read_alike = self._versions.is_read_alike(probe, stored.stored)
        self._index.probed(id_, fresh if is_read_alike else None)
        self._worker.evidence.probed(probe, is_new or answer.status in MISSING)
        if self._comparisons.probed(probe.page, fresh):
            self._compared.append(probe.page)

    def rejudge(self, outcome: Outcome, sites: Collection[str], final: bool = False) -> None:
        """Judge held pages again, and queue the probes that the judge asks for."""
        self.withdraw(outcome)
        for verdict in self._index.rejudge(sites, final):
            self._revise(outcome, verdict)
        self.rerate(outcome)
        compared, self._compared = self._compared + self._comparisons.ask(), []
        self._review(outcome, [page for page in compared if page.is_withheld])
        for name in self._frontier.sites:
            self._review(outcome, self._omissions.due(name))
        for id_, url in self._index.take_probes():
            page = self._frontier.find(url)
            if page and page.document == id_ and self._frontier.sites[page.site].is_served:
                self._worker.probes.refetch(page, Purpose.COMPARISON)
            else:
                self._index.probed(id_, None)

    def rerate(self, outcome: Outcome, is_last: bool = False) -> None:
        """Act on the revised relevance of the pages that are not output."""
        if self._ratings:
            self._review(outcome, list(self._ratings.revised(is_last)), is_last)

    def withdraw(self, outcome: Outcome) -> None:
        """Put the pages that came from a wall out of the way."""
        pages, self._worker.walls.taken_back = self._worker.walls.taken_back, []
        self._index.withdraw([id_ for _, id_ in pages], "an error or block page")
        for entry, _ in pages:
            self._fates.forget(entry)
            if self._policy.incremental and entry.output is not None:
                self._versions.unconfirmed.add(entry.url)  # It has replaced the last version.
            outcome.released.append(Release(entry.url, Fate(State.WALLED, False), ()))

    def release(self, outcome: Outcome, site: Site) -> None:
        """Output a site's pages that wait. Those withheld have not turned out to be notices."""
        self._omissions.samples[site.name].rest()
        self._review(outcome, self._omissions.due(site.name))
        self._review(outcome, [p for p in site.pages if p.is_withheld], is_last=True)

    def conclude(self, outcome: Outcome) -> None:
        """Give each held page its last fate, without a further probe."""
        self._index.stop_probing()
        self.rejudge(outcome, self._frontier.sites, final=True)
        self.rerate(outcome, is_last=True)
        for site in self._frontier.sites.values():
            self.release(outcome, site)

    def obey_marks(self, outcome: Outcome) -> None:
        """Act on what the user has marked while the crawl runs."""
        for name, marked in self._store.marks(self._frontier.sites).items():
            site = self._frontier.sites[name]
            gone = [site.entries.get(url) for url, _ in site.marks.items() - marked.items()]
            fresh, site.marks = marked.items() - site.marks.items(), marked
            self._review(outcome, [page for page in gone if page and page.document])
            for entry in (site.entries.get(url) for url, same_as in fresh if same_as is None):
                if entry and entry.is_copy:
                    self._revise(outcome, self._index.restore(entry.document or 0))
        self._review(outcome, self._ratings.heed() if self._ratings else ())

    def add_aliases(self, outcome: Outcome) -> None:
        """Name a page's aliases in the items that are about to be written."""
        if (known := self._frontier.aliases) is None:
            return

        def named(url: str, fate: Fate) -> Fate:
            return fate._replace(fields={**fate.fields, "aliases": aliases_of(url, known)})

        for entry, fate in outcome.replies.items():
            if isinstance(fate, Fate) and fate.is_output:
                outcome.replies[entry] = named(entry.url, fate)
        outcome.released = [r._replace(fate=named(r.url, r.fate)) for r in outcome.released]

    def _review(self, outcome: Outcome, pages: Iterable[Entry], is_last: bool = False) -> None:
        """Apply the stored verdicts of pages anew."""
        for page in pages:
            self._revise(outcome, self._index.verdict(page.document or 0), is_last)

    def _revise(self, outcome: Outcome, verdict: Verdict, is_last: bool = False) -> None:
        entry = self._frontier.find(verdict.url)
        if entry is None or entry.document != verdict.id:
            return
        was_released = entry.was_released
        document, stored = version = self._omissions.load(entry, verdict.decision is Decision.KEPT)
        fate = self._fates.apply(entry, verdict, version, is_last)
        if not (fate.is_pending or was_released):
            items = stored.items_of(document, self._policy.fields)
            outcome.released.append(Release(entry.url, fate, items))

    def _repeated(self, entry: Entry, page: Page) -> Fate:
        """Return the fate of a page that a spider has asked for once more."""
        first = self._frontier.find(entry.original)
        if first is None or first.document is None or self._is_protected(first):
            return UNJUDGED
        if self._index.differs(first.document, page.document, in_items=True):
            return UNJUDGED
        return Fate(State.DROPPED, False, "its URL has given these items before")

    def _stored(self, entry: Entry, page: Page, verdict: Verdict, rating: Rating | None) -> Stored:
        head = verdict.id, page.links, page.etag, page.modified, rating.fields if rating else None
        stored = Stored(*head, page.items, page.details, page.fetched)
        stored = self._comparisons.compared(entry, Version(page.document, stored))
        self._omissions.samples[entry.site].count()
        is_original = verdict.decision is Decision.KEPT
        return self._omissions.decided(entry, Version(page.document, stored), is_original)

    def _is_protected(self, entry: Entry) -> bool:
        is_restored = self._frontier.sites[entry.site].is_restored(entry.url)
        return is_restored or self._written(entry.site).protects(entry.url)
