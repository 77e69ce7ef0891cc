"""Fetched pages go through the duplicate filter, and their verdicts to the engine."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable, Sequence

from cachetools import LRUCache
from sqlalchemy import Connection

from crawler.engine.engine import Engine
from crawler.engine.entry import DOUBTFUL, OUTPUT, UNCHANGED, WITHHELD, Entry, Links, State
from crawler.engine.events import UNJUDGED, Answer, Fate, Outcome, Page, Release, Retry
from crawler.engine.job import Focus, Rating
from crawler.engine.likeness import MISSING, SHORT, has_notice, is_one_page
from crawler.engine.site import Site
from crawler.engine.ties import Ties
from crawler.engine.watch import MAX_WITHHELD
from crawler.fields import aliases_of
from crawler.options import Options
from crawler.store import crawls, marks, responses
from crawler.store.comparisons import Comparisons
from crawler.store.crawls import Crawl
from crawler.store.ratings import ON_TOPIC, Ratings
from crawler.store.responses import Stored
from crawler.store.versions import Version, Versions
from fingerprints import Document, Verdict
from fingerprints.judging.versions import changes
from fingerprints.storing.index import Index
from fingerprints.storing.store import (
    load_document,
    load_verdict,
    restore_document,
    withdraw_documents,
)

logger = logging.getLogger(__name__)

CACHED_LINKS = 64
"""Pages whose links stay in memory, for the aliases that they represent."""


class Verdicts:
    def __init__(
        self,
        connection: Connection,
        crawl: Crawl,
        engine: Engine,
        options: Options,
        versions: Versions,
        focus: Focus | None,
    ) -> None:
        self._connection, self._crawl, self._engine = connection, crawl, engine
        self._options, self._versions = options, versions
        self._ratings = focus and Ratings(connection, crawl, engine.frontier, focus)
        self._links: LRUCache[int | None, Links] = LRUCache(CACHED_LINKS)
        self._written = engine.book.rules.written
        self._ties = ties = Ties(engine.frontier, versions.of_site)
        self.index = Index(
            crawl.id,
            options.method,
            self._threshold,
            self._probe,
            engine.book.rules.normal_form,
            ties.referrers,
            ties.awaits,
        )
        self._compared: list[Entry] = []
        """Pages of which a probe has shown whether they have changed."""
        self._wanted: list[tuple[int, Entry]] = []
        self._comparisons = Comparisons(connection, versions, self._probe_now, options.incremental)

    def judge(self, pages: Sequence[tuple[Entry, Page]], outcome: Outcome) -> None:
        """Of copies that arrive together, the one that ranks first is kept."""
        outcome.replies |= {e: self._repeated(e, page) for e, page in pages if e.is_repeat}
        if not (pages := [pair for pair in pages if not pair[0].is_repeat]):
            return
        if self._ratings:
            self._ratings.remind()
        protected = {entry.url for entry, _ in pages if self._is_protected(entry)}
        pages.sort(key=lambda p: (p[0].url not in protected, self._ties.rank(p[0], p[1].document)))
        verdicts = self.index.add(self._connection, [p.document for _, p in pages], protected)
        ratings = [
            self._ratings.rate(entry, page, bool(verdict.original_id)) if self._ratings else None
            for verdict, (entry, page) in zip(verdicts, pages, strict=True)
        ]
        stored = [
            self._stored(entry, page, verdict.id, rating)
            for verdict, (entry, page), rating in zip(verdicts, pages, ratings, strict=True)
        ]
        responses.save(self._connection, self._crawl.id, stored)
        for verdict, (entry, page), rating, row in zip(
            verdicts, pages, ratings, stored, strict=True
        ):
            entry.document = verdict.id
            fate = self._apply(entry, verdict, Version(page.document, row))
            self._engine.follow(entry, page, rating)
            outcome.replies[entry] = fate
            self._release_oldest(outcome, self._engine.sites[entry.site])
            if page.is_stored and fate.is_output:
                items = row.items_of(page.document, self._options.fields)
                outcome.released.append(Release(entry.url, fate, items))

    def probed(self, probe: Entry, answer: Answer) -> None:
        if isinstance(answer, Retry):
            return
        crawls.count_probe(self._connection, self._crawl.id)
        site = self._engine.sites[probe.site]
        if probe in site.watch.asked or probe.document is None:
            return
        fresh = answer.document if isinstance(answer, Page) else None
        is_new = fresh is not None and self._differs(probe.site, probe.document, fresh)
        stored = load_document(self._connection, probe.document or 0)
        if fresh and not is_one_page(stored, fresh) and has_notice(fresh, stored):
            fresh = None  # One of the two is a wall's notice, which tells nothing about noise.
        self.index.probed(self._connection, probe.document or 0, fresh)
        self._engine.evidence.probed(probe, is_new or answer.status in MISSING)
        if (page := site.entries.get(probe.url)) and self._comparisons.probed(page, fresh):
            self._compared.append(page)

    def forget(self, site: str) -> None:
        self.index.sites.forget(site)
        self._comparisons.forget(site)

    def add_aliases(self, outcome: Outcome) -> None:
        """Name them in the items that are about to be written."""
        if (known := self._engine.frontier.aliases) is None:
            return

        def named(url: str, fate: Fate) -> Fate:
            return fate._replace(fields={**fate.fields, "aliases": aliases_of(url, known)})

        for entry, fate in outcome.replies.items():
            if isinstance(fate, Fate) and fate.is_output:
                outcome.replies[entry] = named(entry.url, fate)
        outcome.released = [r._replace(fate=named(r.url, r.fate)) for r in outcome.released]

    def links_of(self, entry: Entry) -> Links:
        if entry.document not in self._links:
            stored = responses.load(self._connection, entry.document or 0)
            self._links[entry.document] = stored.links
        return self._links[entry.document]

    def rejudge(self, outcome: Outcome, sites: Collection[str], final: bool = False) -> None:
        """Judge held pages again."""
        self.withdraw(outcome)
        for verdict in self.index.rejudge(self._connection, sites, final):
            self._revise(outcome, verdict)
        self.rerate(outcome)
        compared, self._compared = self._compared + self._comparisons.ask(), []
        self._review(outcome, [page for page in compared if page.is_withheld])
        wanted, self._wanted = self._wanted, []
        for id_, entry in wanted:
            if entry.document == id_:
                self._engine.frontier.probe(entry)
            else:
                self.index.probed(self._connection, id_, None)

    def rerate(self, outcome: Outcome, is_last: bool = False) -> None:
        """Act on the revised relevance of the pages that are not output."""
        self._review(
            outcome, list(self._ratings.revised(is_last)) if self._ratings else (), is_last
        )

    def withdraw(self, outcome: Outcome) -> None:
        """Put the pages that came from a wall out of the way."""
        pages, self._engine.walls.taken_back = self._engine.walls.taken_back, []
        withdraw_documents(self._connection, [id_ for _, id_ in pages], "a wall's notice")
        if self._options.incremental:  # What was output has replaced the last crawl's version.
            entries = filter(None, (self._engine.frontier.find(url) for url, _ in pages))
            self._versions.unconfirmed.update(e.url for e in entries if e.output is not None)
        outcome.released += [Release(url, Fate(State.WALLED, False), ()) for url, _ in pages]

    def release(self, outcome: Outcome, site: Site) -> None:
        """Output the withheld pages, which have not turned out to be notices."""
        site.watch.withheld.clear()
        self._review(outcome, [page for page in site.pages if page.is_withheld], is_last=True)

    def obey_marks(self, outcome: Outcome) -> None:
        """Act on what the user has marked while the crawl runs."""
        for name, marked in marks.of_sites(self._connection, self._engine.sites).items():
            site = self._engine.sites[name]
            fresh, site.marks = marked.items() - site.marks.items(), marked
            for entry in (site.entries.get(url) for url, same_as in fresh if same_as is None):
                if entry and entry.document is not None and entry.cluster != entry.document:
                    self._revise(outcome, restore_document(self._connection, entry.document))
        self._review(outcome, self._ratings.heed() if self._ratings else ())

    def _release_oldest(self, outcome: Outcome, site: Site) -> None:
        """Output the pages beyond MAX_WITHHELD, except those that a probe may yet speak against."""
        watch = site.watch
        while len(watch.withheld) > MAX_WITHHELD:
            del watch.withheld[page := next(iter(watch.withheld))]
            is_repeated = page.cluster in watch.copied and (page.length or 0) < SHORT
            if page.is_withheld and not (is_repeated or self._comparisons.is_in_doubt(page)):
                self._review(outcome, [page], is_last=True)

    def _review(self, outcome: Outcome, pages: Iterable[Entry], is_last: bool = False) -> None:
        """Apply their stored verdicts anew."""
        for page in pages:
            self._revise(outcome, load_verdict(self._connection, page.document or 0), is_last)

    def _probe(self, id: int, url: str) -> bool:
        """The probe is queued after the batch, when its page has its entry's verdict."""
        entry = self._engine.frontier.find(url)
        if entry is None or not self._engine.sites[entry.site].is_served:
            return False
        self._wanted.append((id, entry))
        return True

    def _probe_now(self, page: Entry) -> bool:
        if is_served := self._engine.sites[page.site].is_served and page.document is not None:
            self._engine.frontier.probe(page)
        return is_served

    def _repeated(self, entry: Entry, page: Page) -> Fate:
        first = self._engine.frontier.find(entry.original)
        if first is None or first.document is None or self._is_protected(first):
            return UNJUDGED
        if self._differs(first.site, first.document, page.document, in_items=True):
            return UNJUDGED
        return Fate(State.DROPPED, False, "its URL has given these items before")

    def _differs(self, site: str, id: int, document: Document, in_items: bool = False) -> bool:
        """Whether a page has changed since it was stored under that id."""
        stored = load_document(self._connection, id)
        has_other_items = in_items and document.fields != stored.fields
        noise = self.index.sites.probing(site).volatility.on(stored)
        return has_other_items or bool(changes(document, stored, noise, beside_text=True))

    def _stored(self, entry: Entry, page: Page, id: int, rating: Rating | None) -> Stored:
        fields = rating.fields if rating else None
        row = Stored(
            id, page.links, page.etag, page.modified, fields, page.items, page.details, page.fetched
        )
        return self._comparisons.compared(entry, Version(page.document, row))

    def _revise(self, outcome: Outcome, verdict: Verdict, is_last: bool = False) -> None:
        entry = self._engine.frontier.find(verdict.url)
        if entry is None or entry.document != verdict.id:
            return
        was_output = entry.state in OUTPUT
        document, stored = version = Version.load(self._connection, verdict.id)
        fate = self._apply(entry, verdict, version, is_last)
        if fate.state is not State.HELD and not was_output:
            outcome.released.append(
                Release(entry.url, fate, stored.items_of(document, self._options.fields))
            )

    def _apply(
        self, entry: Entry, verdict: Verdict, version: Version, is_last: bool = False
    ) -> Fate:
        state, reason = State(verdict.decision), verdict.reason
        flags_only = (self._written(entry.site).duplicates or self._options.duplicates) == "flag"
        standing = self._ratings.standing(entry) if self._ratings else ON_TOPIC
        if state is State.DROPPED:
            state = State.FLAGGED if flags_only and standing.state is State.KEPT else state
        elif standing.state is State.OFF_TOPIC or state is State.KEPT:
            state, reason = standing.state, standing.reason or reason
            reason += f"; {DOUBTFUL}" if state is State.HELD else ""
        watch = self._engine.sites[entry.site].watch
        is_new = entry.state in (State.FETCHING, State.HELD) and not is_last
        is_doubted = self._options.incremental and self._comparisons.is_in_doubt(entry)
        if state in OUTPUT and is_new and (watch.may_be_notice(entry) or is_doubted):
            state, reason, watch.withheld[entry] = State.HELD, f"{reason}; {WITHHELD}", None
        if verdict.original_id:
            watch.copied.add(verdict.original_id)
        is_output = state in OUTPUT
        is_optional = self._options.incremental and not self._versions.is_owed(entry)
        if is_output and is_optional and self._comparisons.is_no_news(entry, version):
            is_output, reason = False, f"{reason}; {UNCHANGED}"
        if is_output:
            is_output = not self._has_been_output(entry, version.document)
            entry.output = verdict.id
        entry.similarity = verdict.similarity
        cluster = verdict.original_id or verdict.id
        self._engine.judged(entry, state, cluster, reason, verdict.original_url)
        if state is State.DROPPED:
            reason = f"a duplicate of {entry.original}: {reason}"
            logger.info("Dropped %s, %s (similarity %.2f)", entry.url, reason, verdict.similarity)
        flag = {"duplicate_of": entry.original} if self._crawl.flagging else {}
        notice = {"soft_404": True} if entry.is_notice else {}
        rated = {"relevance": entry.relevance} if self._ratings else {}
        return Fate(
            state, is_output, reason, {**(version.stored.fields or {}), **rated, **flag, **notice}
        )

    def _has_been_output(self, entry: Entry, document: Document) -> bool:
        """Whether this crawl has output that page for a URL. A notice in its place is another."""
        if entry.output is None:
            return False
        is_same = entry.output == entry.document
        return is_same or not self._differs(entry.site, entry.output, document, in_items=True)

    def _is_protected(self, entry: Entry) -> bool:
        is_restored = self._engine.sites[entry.site].is_restored(entry.url)
        return is_restored or self._written(entry.site).protects(entry.url)

    def _threshold(self, site: str) -> float | None:
        return self._written(site).threshold or self._options.threshold
