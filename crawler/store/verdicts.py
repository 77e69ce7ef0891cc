"""Fetched pages go through the duplicate filter, and their verdicts to the engine."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cachetools import LRUCache
from sqlalchemy import Connection

from crawler.engine.engine import Engine
from crawler.engine.entry import OUTPUT, UNCHANGED, WITHHELD, Entry, Links, State
from crawler.engine.events import UNJUDGED, Answer, Fate, Outcome, Page, Release, Retry
from crawler.engine.job import Focus
from crawler.engine.likeness import has_notice, is_one_page
from crawler.engine.site import Site
from crawler.engine.watch import MAX_WITHHELD
from crawler.options import Options
from crawler.store import crawls, marks, responses
from crawler.store.crawls import Crawl
from crawler.store.versions import Versions
from dust.url import cleanliness, split
from fingerprints import Decision, Document, Verdict
from fingerprints.judging.judge import has_changed
from fingerprints.storing.index import Index
from fingerprints.storing.store import load_document, restore_document, withdraw_documents

logger = logging.getLogger(__name__)

CACHED_LINKS = 64
"""Pages whose links stay in memory, for the aliases that they represent."""
RECALLED = 1000
"""Stored pages that a resumed focus learns from. More make it wiser, and slower to start."""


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
        self._options, self._versions, self._focus = options, versions, focus
        self._links: LRUCache[int | None, Links] = LRUCache(CACHED_LINKS)
        self._written = engine.book.rules.written
        self.index = Index(
            crawl.id, options.method, self._threshold, self._probe, engine.book.rules.normal_form
        )
        self._wanted: list[tuple[int, Entry]] = []
        self._is_reminded = False

    def judge(self, pages: Sequence[tuple[Entry, Page]], outcome: Outcome) -> None:
        """Of copies that arrive together, the one with the cleanest URL is kept."""
        outcome.replies |= {e: self._repeated(e, page) for e, page in pages if e.is_repeat}
        if not (pages := [pair for pair in pages if not pair[0].is_repeat]):
            return
        if self._focus and not self._is_reminded:
            self._remind(self._focus)
        protected = {entry.url for entry, _ in pages if self._is_protected(entry)}
        pages.sort(key=lambda p: (p[0].url not in protected, cleanliness(split(p[0].url))))
        verdicts = self.index.add(self._connection, [p.document for _, p in pages], protected)
        ratings = [
            self._focus.rate(entry, page, bool(verdict.original_id)) if self._focus else None
            for verdict, (entry, page) in zip(verdicts, pages, strict=True)
        ]
        stored = [
            responses.Stored(v.id, p.links, p.etag, p.modified, r.fields if r else None, p.items)
            for v, (_, p), r in zip(verdicts, pages, ratings, strict=True)
        ]
        responses.save(self._connection, self._crawl.id, stored)
        for verdict, (entry, page), rating, row in zip(
            verdicts, pages, ratings, stored, strict=True
        ):
            entry.document = verdict.id
            off_topic = rating.reason if rating and not rating.on_topic else None
            fate = self._apply(entry, verdict, page.document, row.fields, off_topic)
            self._engine.follow(entry, page, rating)
            outcome.replies[entry] = fate
            self.release(outcome, self._engine.sites[entry.site], but_last=MAX_WITHHELD)
            if page.status == 304 and fate.is_output:  # No callback has made its items.
                outcome.released.append(Release(entry.url, fate, row.items_of(page.document)))

    def probed(self, probe: Entry, answer: Answer) -> None:
        if isinstance(answer, Retry):
            return
        crawls.count_probe(self._connection, self._crawl.id)
        site = self._engine.sites[probe.site]
        if probe in site.watch.asked:
            return
        fresh = answer.document if isinstance(answer, Page) else None
        is_new = fresh is not None and self._differs(probe, fresh)
        stored = load_document(self._connection, probe.document or 0)
        if fresh and not is_one_page(stored, fresh) and has_notice(fresh, stored):
            fresh = None  # One of the two is a wall's notice, which tells nothing about noise.
        self.index.probed(self._connection, probe.document or 0, fresh)
        self._engine.evidence.probed(probe, is_new or answer.status in (404, 410))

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
        wanted, self._wanted = self._wanted, []
        for id_, entry in wanted:
            if entry.document == id_:
                self._engine.frontier.probe(entry)
            else:
                self.index.probed(self._connection, id_, None)

    def withdraw(self, outcome: Outcome) -> None:
        """Put the pages that came from a wall out of the way."""
        pages, self._engine.walls.taken_back = self._engine.walls.taken_back, []
        withdraw_documents(self._connection, [id_ for _, id_ in pages], "a wall's notice")
        outcome.released += [Release(url, Fate(State.WALLED, False), ()) for url, _ in pages]

    def release(self, outcome: Outcome, site: Site, but_last: int = 0) -> None:
        """Output the slight pages that have not turned out to be notices."""
        watch = site.watch
        for entry in list(watch.withheld)[: -but_last or None]:
            del watch.withheld[entry]
            if entry.is_withheld and entry.document is not None:
                reason = (entry.reason or "").removesuffix(f"; {WITHHELD}")
                verdict = Verdict(entry.document, entry.url, Decision.KEPT, reason)
                self._revise(outcome, replace(verdict, similarity=entry.similarity), is_last=True)

    def obey_marks(self, outcome: Outcome) -> None:
        """Act on what the user has marked while the crawl runs."""
        for name, marked in marks.of_sites(self._connection, self._engine.sites).items():
            site = self._engine.sites[name]
            fresh, site.marks = marked.items() - site.marks.items(), marked
            for entry in (site.entries.get(url) for url, same_as in fresh if same_as is None):
                if entry and entry.document is not None and entry.cluster != entry.document:
                    self._revise(outcome, restore_document(self._connection, entry.document))

    def _probe(self, id: int, url: str) -> bool:
        """The probe is queued after the batch, when its page has its entry's verdict."""
        entry = self._engine.frontier.find(url)
        if entry is None or not self._engine.sites[entry.site].is_served:
            return False
        self._wanted.append((id, entry))
        return True

    def _repeated(self, entry: Entry, page: Page) -> Fate:
        first = self._engine.frontier.find(entry.original)
        if first is None or first.document is None or self._is_protected(first):
            return UNJUDGED
        if self._differs(first, page.document, in_items=True):
            return UNJUDGED
        return Fate(State.DROPPED, False, "its URL has given these items before")

    def _differs(self, entry: Entry, document: Document, in_items: bool = False) -> bool:
        """Whether a page has changed since it was stored."""
        return self._has_changed(
            document, load_document(self._connection, entry.document or 0), in_items
        )

    def _was_output(self, document: Document) -> bool:
        """Whether the user has had this very page from the last crawl that fetched its URL."""
        last = self._versions.last_output(document.url)
        return last is not None and not self._has_changed(document, last, in_items=True)

    def _has_changed(self, document: Document, stored: Document, in_items: bool) -> bool:
        evidence = self.index.sites.evidence(self._connection, document.site)
        return (in_items and document.fields != stored.fields) or has_changed(
            document, stored, evidence
        )

    def _revise(self, outcome: Outcome, verdict: Verdict, is_last: bool = False) -> None:
        entry = self._engine.frontier.find(verdict.url)
        if entry is None or entry.document != verdict.id:
            return
        was_output = entry.state is State.FLAGGED
        document = load_document(self._connection, verdict.id)
        stored = responses.load(self._connection, verdict.id)
        off_topic = entry.reason if entry.state is State.OFF_TOPIC else None
        fate = self._apply(entry, verdict, document, stored.fields, off_topic, is_last)
        if fate.state is not State.HELD and not was_output:
            outcome.released.append(Release(entry.url, fate, stored.items_of(document)))

    def _apply(
        self,
        entry: Entry,
        verdict: Verdict,
        document: Document,
        fields: Mapping[str, Any] | None,
        off_topic: str | None,
        is_last: bool = False,
    ) -> Fate:
        state, reason = State(verdict.decision), verdict.reason
        flags_only = (self._written(entry.site).duplicates or self._options.duplicates) == "flag"
        if off_topic and verdict.decision is not Decision.DROPPED:
            state, reason = State.OFF_TOPIC, off_topic
        elif state is State.DROPPED and flags_only and not off_topic:
            state = State.FLAGGED
        watch = self._engine.sites[entry.site].watch
        is_new = entry.state in (State.FETCHING, State.HELD) and not is_last
        if state is State.KEPT and is_new and entry in watch.slight and entry.likeness is not None:
            state, reason, watch.withheld[entry] = State.HELD, f"{reason}; {WITHHELD}", None
        is_output = state in OUTPUT
        if is_output and self._was_output(document):
            is_output, reason = False, f"{reason}; {UNCHANGED}"
        entry.similarity = verdict.similarity
        cluster = verdict.original_id or verdict.id
        self._engine.judged(entry, state, cluster, reason, verdict.original_url)
        if state is State.DROPPED:
            reason = f"a duplicate of {entry.original}: {reason}"
            logger.info("Dropped %s, %s (similarity %.2f)", entry.url, reason, verdict.similarity)
        flag = {"duplicate_of": entry.original} if self._crawl.flagging else {}
        return Fate(state, is_output, reason, {**(fields or {}), **flag})

    def _remind(self, focus: Focus) -> None:
        """Show a resumed crawl's focus the latest pages again."""
        self._is_reminded = True
        for stored in responses.latest(self._connection, self._crawl.id, RECALLED):
            document = load_document(self._connection, stored.document)
            page = Page(document.url, document=document, links=stored.links)
            focus.rate(Entry(document.url, document.site), page, False)

    def _is_protected(self, entry: Entry) -> bool:
        is_restored = self._engine.sites[entry.site].is_restored(entry.url)
        return is_restored or self._written(entry.site).protects(entry.url)

    def _threshold(self, site: str) -> float | None:
        return self._written(site).threshold or self._options.threshold
