"""Fetched pages go through the duplicate filter, and their verdicts to the frontier."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from cachetools import LRUCache
from sqlalchemy import Connection

from crawler.frontier.aliases.record import Source
from crawler.frontier.entry import OUTPUT, UNCHANGED, Entry, Links, State
from crawler.frontier.frontier import Frontier
from crawler.messages import Fate, Focus, Rating, Reaction, Release, Visit
from crawler.options import Options
from crawler.store import marks, responses
from crawler.store.crawls import Crawl
from crawler.worker.versions import Versions
from dust.url import site_of
from fingerprints import Decision, Document, Verdict, compare
from fingerprints.storing.index import Index
from fingerprints.storing.store import load_document, restore_document

logger = logging.getLogger(__name__)

CACHED_LINKS = 64
"""Pages whose links stay in memory, for the aliases that they represent."""
RECALLED = 1000
"""Stored pages that a resumed focus learns from. More make it wiser, and slower to start."""

_STATES = {Decision.KEPT: State.KEPT, Decision.DROPPED: State.DROPPED, Decision.HELD: State.HELD}


class Pages:
    def __init__(
        self,
        connection: Connection,
        crawl: Crawl,
        frontier: Frontier,
        options: Options,
        versions: Versions | None,
        focus: Focus | None,
    ) -> None:
        self._connection, self._crawl, self._frontier = connection, crawl, frontier
        self._options, self._versions, self._focus = options, versions, focus
        self._links: LRUCache[int | None, Links] = LRUCache(CACHED_LINKS)
        self._written = frontier.book.rules.written
        self.index = Index(crawl.id, options.method, self._threshold)
        self._is_reminded = False
        if focus:
            frontier.refusal = focus.refusal

    def judge(self, visits: Sequence[tuple[Entry, Visit]]) -> list[Fate]:
        if self._focus and not self._is_reminded:
            self._remind(self._focus)
        protected = {entry.url for entry, _ in visits if self._is_protected(entry)}
        verdicts = self.index.add(self._connection, [v.document for _, v in visits], protected)
        # In the order of judging, so that originals come first and represent their classes.
        judged = sorted(zip(verdicts, visits, strict=True), key=lambda pair: pair[0].id)
        ratings, stored = [], []
        for verdict, (entry, visit) in judged:
            is_duplicate = verdict.original_id is not None
            rating = self._focus.rate(entry, visit, is_duplicate) if self._focus else None
            kept = (visit.links, visit.etag, visit.modified, rating.fields if rating else None)
            stored.append(responses.Stored(verdict.id, *kept))
            ratings.append(rating)
        responses.save(self._connection, self._crawl.id, stored)
        fates = {}
        for (verdict, (entry, visit)), rating in zip(judged, ratings, strict=True):
            entry.document, entry.gist, entry.size = verdict.id, visit.document.gist, visit.size
            self._take_hints(entry, visit)
            fields = rating.fields if rating else None
            off_topic = rating.reason if rating and not rating.on_topic else None
            fates[entry] = self._apply(entry, verdict, visit.document, fields, off_topic)
            self._follow(entry, visit, verdict.original_id is not None, rating)
        return [fates[entry] for entry, _ in visits]

    def differs(self, probe: Entry, visit: Visit) -> bool:
        """Whether a page has certainly changed since it was stored."""
        stored = load_document(self._connection, probe.document or 0)
        found = compare(visit.document, stored, threshold=self._threshold(probe.site))
        return not (found.duplicate or found.doubtful) and visit.document.digest != stored.digest

    def links_of(self, entry: Entry) -> Links:
        if entry.document not in self._links:
            self._links[entry.document] = responses.load(
                self._connection, entry.document or 0
            ).links
        return self._links[entry.document]

    def rejudge(self, reaction: Reaction, sites: Collection[str], final: bool = False) -> None:
        """Judge held pages again."""
        for verdict in self.index.rejudge(self._connection, sites, final):
            self._revise(reaction, verdict)

    def obey_marks(self, reaction: Reaction) -> None:
        """Act on what the user has marked while the crawl runs."""
        for name, marked in marks.of_sites(self._connection, self._frontier.sites).items():
            site = self._frontier.sites[name]
            fresh, site.marks = marked.items() - site.marks.items(), marked
            for entry in (site.entries.get(url) for url, same_as in fresh if same_as is None):
                if entry and entry.document is not None and entry.cluster != entry.document:
                    self._revise(reaction, restore_document(self._connection, entry.document))

    def _revise(self, reaction: Reaction, verdict: Verdict) -> None:
        entry = self._frontier.intake.find(verdict.url, site_of(verdict.url))
        if entry is None:
            return
        was_output = entry.state is State.FLAGGED
        document = load_document(self._connection, verdict.id)
        fields = responses.load(self._connection, verdict.id).fields
        off_topic = entry.reason if entry.state is State.OFF_TOPIC else None
        fate = self._apply(entry, verdict, document, fields, off_topic)
        if fate.state is not State.HELD and not was_output:
            reaction.released.append(Release(entry.url, fate, document if fate.is_output else None))

    def _apply(
        self,
        entry: Entry,
        verdict: Verdict,
        document: Document,
        fields: Mapping[str, Any] | None,
        off_topic: str | None,
    ) -> Fate:
        state, reason = _STATES[verdict.decision], verdict.reason
        flags_only = (self._written(entry.site).duplicates or self._options.duplicates) == "flag"
        if off_topic and state is not State.DROPPED:
            state, reason = State.OFF_TOPIC, off_topic
        elif state is State.DROPPED and flags_only and not off_topic:
            state = State.FLAGGED
        is_output = state in OUTPUT
        if is_output and self._versions and self._versions.was_output(document):
            is_output, reason = False, f"{reason}; {UNCHANGED}"
        entry.similarity = verdict.similarity
        cluster = verdict.original_id or verdict.id
        self._frontier.judged(entry, state, cluster, reason, verdict.original_url)
        if state is State.DROPPED:
            reason = (
                f"a duplicate of {entry.original}: {reason} (similarity {verdict.similarity:.2f})"
            )
            logger.info("Dropped %s, %s", entry.url, reason)
        flag = {"duplicate_of": entry.original} if self._crawl.flagging else {}
        return Fate(state, is_output, reason, {**(fields or {}), **flag})

    def _follow(self, entry: Entry, visit: Visit, late: bool, rating: Rating | None) -> None:
        intake = self._frontier.intake
        if self._frontier.policy.follows_links:
            intake.add_links(entry, visit.links, late, rating.priorities if rating else None)
        for url, priority in rating.priorities.items() if rating else ():
            if other := intake.find(url, site_of(url)):
                intake.set_priority(other, priority)
        for url in rating.reopened if rating else ():
            if (other := intake.find(url, site_of(url))) and other.state is State.REFUSED:
                intake.queue(other)

    def _remind(self, focus: Focus) -> None:
        """Show a resumed crawl's focus the latest pages again."""
        self._is_reminded = True
        for stored in responses.latest(self._connection, self._crawl.id, RECALLED):
            document = load_document(self._connection, stored.document)
            visit = Visit(document.url, document=document, links=stored.links)
            focus.rate(Entry(document.url, document.site), visit, False)

    def _take_hints(self, entry: Entry, visit: Visit) -> None:
        site = self._frontier.sites[entry.site]
        if visit.hints:
            self._frontier.aliases.hint(site, visit.hints, Source.NO_VARY_SEARCH)
        if visit.canonical and visit.canonical != entry.url:
            site.declared[entry.url] = visit.canonical

    def _is_protected(self, entry: Entry) -> bool:
        is_restored = self._frontier.sites[entry.site].is_restored(entry.url)
        return is_restored or self._written(entry.site).protects(entry.url)

    def _threshold(self, site: str) -> float | None:
        return self._written(site).threshold or self._options.threshold
