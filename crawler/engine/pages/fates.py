"""From a page's verdict and relevance to its state, and to whether its items are output."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from crawler.engine.causes import Cause
from crawler.engine.events import Fate
from crawler.engine.frontier.site import Site
from crawler.engine.pages.comparisons import Comparisons
from crawler.engine.pages.ratings import Ratings
from crawler.engine.pages.versions import Version, Versions
from crawler.engine.url import OUTPUT, Decision, Entry, State
from crawler.engine.walls.likeness import SHORT
from crawler.engine.worker import Worker
from fingerprints import Document, Verdict

if TYPE_CHECKING:
    from fingerprints.storing.index import Index

logger = logging.getLogger(__name__)

MAX_WITHHELD = 50
"""Pages whose output waits. More keep a longer wall out of the feed, and delay real ones."""


class Fates:
    def __init__(
        self,
        worker: Worker,
        index: Index,
        versions: Versions,
        comparisons: Comparisons,
        ratings: Ratings | None,
    ) -> None:
        self._worker, self._policy, self._index = worker, worker.frontier.policy, index
        self._versions, self._comparisons, self._ratings = versions, comparisons, ratings
        self._withheld: dict[str, dict[Entry, None]] = defaultdict(dict)
        """By site, the latest pages whose output waits, oldest first."""
        self._copied: dict[str, set[int]] = defaultdict(set)
        """By site, the clusters that have more than one page."""

    def take_up(self, site: Site) -> None:
        withheld = (entry for entry in site.entries.values() if entry.is_withheld)
        self._withheld[site.name] = dict.fromkeys(withheld)

    def let_go(self, site: Site) -> None:
        self._withheld.pop(site.name, None)
        self._copied.pop(site.name, None)

    def forget(self, page: Entry) -> None:
        self._withheld[page.site].pop(page, None)

    def apply(
        self, entry: Entry, verdict: Verdict, version: Version, is_last: bool = False
    ) -> Fate:
        """Decide on a page, and return its fate. With `is_last` it is withheld no longer."""
        decision = self._by_verdict(entry, verdict)
        state, is_output = decision.state, decision.state in OUTPUT
        if is_output and not is_last and self._must_wait(entry):
            decision = State.HELD.because(
                Cause.WITHHELD, decision.original, verdict=decision.reason
            )
            self._withheld[entry.site][entry], is_output = None, False
        elif is_output and version.stored.omission is None and not entry.was_released:
            decision = state.because(
                Cause.AWAITS_SAMPLE, decision.original, verdict=decision.reason
            )
            is_output = False
        elif is_output and self._is_no_news(entry, version):
            decision = state.because(Cause.UNCHANGED, decision.original, verdict=decision.reason)
            is_output = False
        elif is_output:
            is_output = not self._has_been_output(entry, version.document)
            entry.output = verdict.id
        if is_last:
            self.forget(entry)
        if verdict.original_id:
            self._copied[entry.site].add(verdict.original_id)
        entry.similarity = verdict.similarity
        self._worker.judged(entry, decision, verdict.original_id or verdict.id)
        reason = entry.reason or ""
        if state is State.DROPPED:
            reason = f"a duplicate of {entry.original}: {reason}"
            logger.info("Dropped %s, %s (similarity %.2f)", entry.url, reason, verdict.similarity)
        fields = dict(version.stored.fields or {})
        fields |= {"relevance": entry.relevance} if self._ratings else {}
        fields |= {"duplicate_of": entry.original} if self._policy.flagging else {}
        fields |= {"soft_404": True} if entry.is_notice else {}
        revisions = version.stored.revisions(version.document, self._policy.fields)
        is_pending = entry.state is State.HELD or entry.awaits_sample
        return Fate(entry.state, is_output, reason, fields, revisions, is_pending)

    def overdue(self, site: str) -> Iterator[Entry]:
        """Yield the pages beyond MAX_WITHHELD, unless a probe may yet speak against them."""
        withheld = self._withheld[site]
        while len(withheld) > MAX_WITHHELD:
            del withheld[page := next(iter(withheld))]
            is_repeated = page.cluster in self._copied[site] and (page.length or 0) < SHORT
            may_wait = is_repeated or self._comparisons.may_be_noise(page)
            if page.is_withheld and not may_wait:
                yield page

    def _by_verdict(self, entry: Entry, verdict: Verdict) -> Decision:
        state, original = State(verdict.decision), verdict.original_url
        rated = self._ratings.decide(entry) if self._ratings else None
        if state is State.DROPPED:
            written = self._worker.book.rules.written(entry.site)
            flags = (written.duplicates or self._policy.duplicates) == "flag"
            state = State.FLAGGED if flags and (not rated or rated.state is State.KEPT) else state
        elif rated and (rated.state is State.OFF_TOPIC or state is State.KEPT):
            details = {**rated.details, "verdict": verdict.reason}
            return rated._replace(original=original, details=details)
        return state.because(Cause.VERDICT, original, verdict=verdict.reason)

    def _must_wait(self, entry: Entry) -> bool:
        """Whether a new page may be a wall's notice, or have changed only by noise."""
        if entry.state not in (State.FETCHING, State.HELD):
            return False
        watch = self._worker.walls.watch(self._worker.sites[entry.site])
        may_be_noise = self._policy.incremental and self._comparisons.may_be_noise(entry)
        return may_be_noise or watch.may_be_notice(entry)

    def _is_no_news(self, entry: Entry, version: Version) -> bool:
        """Whether the user has had this very page, or a good one where there is now a notice."""
        if not self._policy.incremental or self._versions.is_owed(entry):
            return False
        return bool(version.stored.version or (entry.is_notice and self._versions.last(entry)))

    def _has_been_output(self, entry: Entry, document: Document) -> bool:
        """Whether this crawl has output that page for a URL. A notice in its place is another."""
        if entry.output is None:
            return False
        is_same = entry.output == entry.document
        return is_same or not self._index.differs(entry.output, document, in_items=True)
