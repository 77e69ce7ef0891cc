"""The filter: find a document's candidates in SQL, judge it against them, store the verdict."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence

from cachetools import LRUCache
from more_itertools import chunked
from sqlalchemy import Connection

from fingerprints.document import Document
from fingerprints.judging.judge import exemption
from fingerprints.judging.template import Template
from fingerprints.methods import METHODS
from fingerprints.methods.base import Lead, Method
from fingerprints.storing import store
from fingerprints.storing.store import Filing
from fingerprints.storing.waiting import HELD_PAGES, Wait
from fingerprints.verdict import Decision, Verdict

BUCKET_SIZE = 8
"""Documents stored under one key. It bounds the work for a page among many look-alikes."""

_CHUNK = 256  # documents whose keys fit into one statement
_TEMPLATES = 16  # sites whose template stays in memory; others are learned again from the store
_CACHED_CHARACTERS = 4_000_000

Buckets = defaultdict[int, list[Filing]]


class Index:
    """The documents of one `corpus`, such as a crawl, in the tables of `schema`.

    `threshold` gives a site's plain threshold, or None for the method's own judgement. An index is
    for one thread and never commits. Any number of them may share a corpus.
    """

    def __init__(
        self,
        corpus: int = 0,
        method: str | Method = "default",
        threshold: Callable[[str], float | None] = lambda site: None,
    ) -> None:
        if isinstance(method, str) and method not in METHODS:
            raise ValueError(f"no method is named {method!r}; choose from {', '.join(METHODS)}")
        self._corpus = corpus
        self._method = METHODS[method] if isinstance(method, str) else method
        self._threshold = threshold
        self._waits: dict[str, Wait] = {}
        self._due: set[str] = set()
        self._resumed = False
        self._templates: LRUCache[str, tuple[Template, int]] = LRUCache(_TEMPLATES)
        self._originals: LRUCache[tuple[int, str], Document] = LRUCache(_CACHED_CHARACTERS, _size)

    def add(
        self, connection: Connection, documents: Sequence[Document], protected: Container[str] = ()
    ) -> list[Verdict]:
        """Judge and store documents; the verdicts come in the same order.

        Of copies that arrive together, the one with the cleanest URL is kept. Documents whose URL
        is in `protected` are always kept.
        """
        filings = [self._filing(document) for document in documents]
        ordered = sorted(filings, key=lambda f: (f.url not in protected, _untidiness(f.url)))
        store.lock(connection, self._corpus, (key for filing in filings for key in filing.keys))
        for chunk in chunked(ordered, _CHUNK):
            buckets = self._buckets(connection, chunk)
            for filing in chunk:
                if filing.url in protected:
                    filing.decision, filing.reason = Decision.KEPT, "protected"
                else:
                    self._judge(connection, filing, buckets, may_hold=True)
                is_dropped = filing.decision is Decision.DROPPED
                filing.keys = [
                    key for key in filing.keys if not is_dropped and len(buckets[key]) < BUCKET_SIZE
                ]
                for key in filing.keys:
                    buckets[key].append(filing)
            store.insert_filings(connection, self._corpus, self._method.identity, chunk)
        for filing in ordered:
            self._count(filing)
        return [filing.verdict() for filing in filings]

    def rejudge(
        self, connection: Connection, sites: Collection[str] | None = None, final: bool = False
    ) -> list[Verdict]:
        """Judge held documents again if that is due, and return the verdicts that changed.

        After a `final` call, nothing of these sites (by default, of any site) is held.
        """
        if not self._resumed:
            self._resumed = True
            for site, ids in self._held(connection, None, claim=False).items():
                for id_ in ids:
                    self._waits.setdefault(site, Wait()).hold(id_)
        if not final:
            sites = {site for site in self._due if sites is None or site in sites}
            if not sites:
                return []
        held = self._held(connection, sites, claim=True)
        changed: list[Verdict] = []
        waiting = self._waits if sites is None else filter(self._waits.__contains__, sites)
        for site in dict.fromkeys([*held, *waiting]):
            changed += self._rejudge_site(connection, site, held.get(site, {}), final)
            self._due.discard(site)
            if final:
                del self._waits[site]
        return changed

    def forget(self, site: str) -> None:
        """Free the memory of a site's template. It is learned again when it is needed."""
        self._templates.pop(site, None)

    def _filing(self, document: Document, id: int = 0) -> Filing:
        filing = Filing(document.url, document.site, b"", id, Decision.HELD, document=document)
        if not exemption(document) and self._method.accepts(document):
            filing.keys, filing.sketch, exact, filing.headline_key = self._method.fingerprint(
                document
            )
            filing.exact_keys = filing.keys[:exact]
        return filing

    def _buckets(self, connection: Connection, filings: Iterable[Filing]) -> Buckets:
        keys = {key for filing in filings for key in filing.keys}
        return store.buckets(connection, self._corpus, self._method.identity, keys)

    def _held(
        self, connection: Connection, sites: Collection[str] | None, claim: bool
    ) -> dict[str, dict[int, int | None]]:
        return store.held(connection, self._corpus, self._method.identity, sites, claim)

    def _count(self, filing: Filing) -> None:
        if filing.decision is Decision.HELD:
            self._waits.setdefault(filing.site, Wait()).hold(filing.id)
        if wait := self._waits.get(filing.site):
            wait.pages += 1
            if wait.is_due:
                self._due.add(filing.site)

    def _rejudge_site(
        self, connection: Connection, site: str, guesses: dict[int, int | None], final: bool
    ) -> Iterator[Verdict]:
        """`guesses` has the id of each held document, with that of its likely original."""
        wait, still_held = self._waits.setdefault(site, Wait()), []
        if guesses:
            self._learn(connection, site)
        for ids in chunked(guesses, _CHUNK):
            documents = store.load_documents(connection, ids)
            filings = {id_: self._filing(documents[id_], id_) for id_ in ids}
            buckets = self._buckets(connection, filings.values())
            for bucket in buckets.values():  # so that each verdict counts for the next
                bucket[:] = [filings.get(filing.id, filing) for filing in bucket]
            changed = []
            for id_, filing in filings.items():
                self._judge(connection, filing, buckets, may_hold=not final and wait.may_go_on(id_))
                if is_held := filing.decision is Decision.HELD:
                    still_held.append(id_)
                if not is_held or filing.verdict().original_id != guesses[id_]:
                    changed.append(filing)
            store.update_filings(connection, changed)
            yield from (filing.verdict() for filing in changed)
        wait.rejudged(still_held)

    def _learn(self, connection: Connection, site: str) -> None:
        template, last = self._templates.get(site) or (Template(), 0)
        latest = store.load_latest(connection, self._corpus, site, last, HELD_PAGES)
        for id_ in sorted(latest):
            template.learn(latest[id_])
        self._templates[site] = template, max(latest, default=last)

    def _judge(
        self, connection: Connection, filing: Filing, buckets: Buckets, may_hold: bool
    ) -> None:
        """Set the filing's verdict. Only a kept document can make it a duplicate."""
        assert filing.document
        template, _ = self._templates.get(filing.site) or (None, 0)
        threshold, results = self._threshold(filing.site), []
        for other, similarity in self._candidates(filing, buckets, with_held=may_hold):
            original = other.document or self._load(connection, other)
            found = self._method.compare(filing.document, original, similarity, threshold, template)
            if found.duplicate and not found.doubtful and other.decision is Decision.KEPT:
                filing.decision, filing.original = Decision.DROPPED, other
                filing.reason, filing.comparison = found.reason, found
                return
            results.append((found, other))
        filing.decision, filing.reason = (
            Decision.KEPT,
            exemption(filing.document) or "like no other",
        )
        if results:
            found, other = max(results, key=lambda pair: (pair[0].duplicate, pair[0].doubtful))
            filing.reason, filing.comparison = found.reason, found
            # Once the template is well known, what looks like content need not wait.
            is_early = template is None or template.pages < HELD_PAGES
            if may_hold and (found.duplicate or (found.doubtful and is_early)):
                filing.decision = Decision.HELD
                filing.original = (other.original or other) if found.duplicate else None

    def _candidates(
        self, filing: Filing, buckets: Buckets, with_held: bool
    ) -> list[tuple[Filing, float]]:
        """Kept documents that share a key, and held ones that came earlier; the likeliest first."""
        exact = Counter(other for key in filing.exact_keys for other in buckets.get(key, ()))
        exact.update([other for other in exact if other.site == filing.site])
        with_headline = buckets.get(filing.headline_key or 0, ())
        found, threshold = [], self._threshold(filing.site)
        for other in dict.fromkeys(other for key in filing.keys for other in buckets.get(key, ())):
            is_earlier = not filing.id or other.id < filing.id
            is_waiting = with_held and is_earlier and other.decision is Decision.HELD
            if other.decision is Decision.KEPT or is_waiting:
                similarity = self._method.similarity(filing.sketch, other.sketch)
                lead = Lead(similarity, other.site == filing.site, other in with_headline)
                if exact[other] or self._method.is_promising(lead, threshold):
                    found.append((other, similarity))
        found.sort(key=lambda pair: (-exact[pair[0]], -pair[1], pair[0].id or math.inf))
        return found[: self._method.candidates]

    def _load(self, connection: Connection, filing: Filing) -> Document:
        key = filing.id, filing.url  # an id alone may be given out again after a rollback
        if (document := self._originals.get(key)) is None:
            document = store.load_document(connection, filing.id)
            if _size(document) <= _CACHED_CHARACTERS:
                self._originals[key] = document
        return document


def _size(document: Document) -> int:
    return sum(len(block.text) + 50 for block in document.blocks)


def _untidiness(url: str) -> tuple[int, int]:
    return url.count("?") + url.count("&") + url.count(";"), len(url)
