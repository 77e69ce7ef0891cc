"""The filter: find a document's candidates in SQL, judge it against them, store the verdict."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from cachetools import LRUCache
from more_itertools import chunked
from sqlalchemy import Connection

from fingerprints.document import Document
from fingerprints.judging.judge import exemption
from fingerprints.judging.template import Template
from fingerprints.methods import METHODS
from fingerprints.methods.base import Candidate, Method
from fingerprints.storing import store
from fingerprints.storing.store import Record
from fingerprints.storing.waiting import HELD_PAGES, Wait
from fingerprints.verdict import Decision, Verdict

BUCKET_SIZE = 8
"""Documents stored under one key. It bounds the work for a page among many look-alikes."""

OTHER_ITEMS = "the same page, but its items differ in"

_CHUNK = 256  # documents whose keys fit into one statement
_TEMPLATES = 16  # sites whose template stays in memory; others are learned again from the store
_CACHED_CHARACTERS = 4_000_000

Buckets = defaultdict[int, list[Record]]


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

        Of copies, the first is kept. Documents whose URL is in `protected` are always kept.
        """
        records = [self._record(document) for document in documents]
        store.lock(connection, self._corpus, (key for record in records for key in record.keys))
        for chunk in chunked(records, _CHUNK):
            buckets = self._buckets(connection, chunk)
            for record in chunk:
                if record.url in protected:
                    record.decision, record.reason = Decision.KEPT, "protected"
                else:
                    self._judge(connection, record, buckets, may_hold=True)
                _file(record, buckets)
            store.insert_records(connection, self._corpus, self._method.identity, chunk)
        for record in records:
            self._count(record)
        return [record.verdict() for record in records]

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

    def _record(self, document: Document, id: int = 0) -> Record:
        record = Record(document.url, document.site, b"", id, Decision.HELD, document=document)
        if not exemption(document) and self._method.accepts(document):
            keys, record.sketch, exact, record.headline_key, reserve = self._method.fingerprint(
                document
            )
            record.keys, record.exact_keys, record.reserve = keys, keys[:exact], reserve
        return record

    def _buckets(self, connection: Connection, records: Iterable[Record]) -> Buckets:
        keys = {key for record in records for key in (*record.keys, *record.reserve)}
        return store.buckets(connection, self._corpus, self._method.identity, keys)

    def _held(
        self, connection: Connection, sites: Collection[str] | None, claim: bool
    ) -> dict[str, dict[int, int | None]]:
        return store.held(connection, self._corpus, self._method.identity, sites, claim)

    def _count(self, record: Record) -> None:
        if record.decision is Decision.HELD:
            self._waits.setdefault(record.site, Wait()).hold(record.id)
        if wait := self._waits.get(record.site):
            wait.pages += 1
            if wait.is_due:
                self._due.add(record.site)

    def _rejudge_site(
        self, connection: Connection, site: str, guesses: dict[int, int | None], final: bool
    ) -> Iterator[Verdict]:
        """`guesses` has the id of each held document, with that of its likely original."""
        wait, still_held = self._waits.setdefault(site, Wait()), []
        if guesses:
            self._learn(connection, site)
        for ids in chunked(guesses, _CHUNK):
            documents = store.load_documents(connection, ids)
            records = {id_: self._record(documents[id_], id_) for id_ in ids}
            buckets = self._buckets(connection, records.values())
            for bucket in buckets.values():  # so that each verdict counts for the next
                bucket[:] = [records.get(record.id, record) for record in bucket]
            changed = []
            for id_, record in records.items():
                self._judge(connection, record, buckets, may_hold=not final and wait.may_go_on(id_))
                if is_held := record.decision is Decision.HELD:
                    still_held.append(id_)
                if not is_held or record.verdict().original_id != guesses[id_]:
                    changed.append(record)
            store.update_records(connection, changed)
            yield from (record.verdict() for record in changed)
        wait.rejudged(still_held)

    def _learn(self, connection: Connection, site: str) -> None:
        template, last = self._templates.get(site) or (Template(), 0)
        latest = store.load_latest(connection, self._corpus, site, last, HELD_PAGES)
        for id_ in sorted(latest):
            template.learn(latest[id_])
        self._templates[site] = template, max(latest, default=last)

    def _judge(
        self, connection: Connection, record: Record, buckets: Buckets, may_hold: bool
    ) -> None:
        """Set the record's verdict. Only a kept document can make it a duplicate."""
        assert record.document
        template, _ = self._templates.get(record.site) or (None, 0)
        threshold, results = self._threshold(record.site), []
        for other, similarity in self._candidates(record, buckets, with_held=may_hold):
            original = other.document or self._load(connection, other)
            found = self._method.compare(record.document, original, similarity, threshold, template)
            if found.duplicate and (unlike := set(record.document.fields) ^ set(original.fields)):
                reason = f"{OTHER_ITEMS} {', '.join(sorted({name for name, _ in unlike}))}"
                found = replace(found, duplicate=False, doubtful=False, reason=reason)
            if found.duplicate and not found.doubtful and other.decision is Decision.KEPT:
                record.decision, record.original = Decision.DROPPED, other
                record.reason, record.comparison = found.reason, found
                return
            results.append((found, other))
        record.decision, record.reason = (
            Decision.KEPT,
            exemption(record.document) or "like no other",
        )
        if results:
            found, other = max(results, key=lambda pair: (pair[0].duplicate, pair[0].doubtful))
            record.reason, record.comparison = found.reason, found
            # Once the template is well known, what looks like content need not wait.
            is_early = template is None or template.pages < HELD_PAGES
            if may_hold and (found.duplicate or (found.doubtful and is_early)):
                record.decision = Decision.HELD
                record.original = (other.original or other) if found.duplicate else None

    def _candidates(
        self, record: Record, buckets: Buckets, with_held: bool
    ) -> list[tuple[Record, float]]:
        """Kept documents that share a key, and held ones that came earlier; the likeliest first."""
        exact = Counter(other for key in record.exact_keys for other in buckets.get(key, ()))
        exact.update([other for other in exact if other.site == record.site])
        with_headline = buckets.get(record.headline_key or 0, ())
        found, threshold = [], self._threshold(record.site)
        keys = (*record.keys, *record.reserve)
        for other in dict.fromkeys(other for key in keys for other in buckets.get(key, ())):
            is_earlier = not record.id or other.id < record.id
            is_waiting = with_held and is_earlier and other.decision is Decision.HELD
            if other.decision is Decision.KEPT or is_waiting:
                similarity = self._method.similarity(record.sketch, other.sketch)
                candidate = Candidate(similarity, other.site == record.site, other in with_headline)
                if exact[other] or self._method.is_promising(candidate, threshold):
                    found.append((other, similarity))
        near = partial(self._method.nearness, record.sketch)
        found.sort(key=lambda p: (-exact[p[0]], -near(p[0].sketch), p[0].id or math.inf))
        return found[: self._method.candidates]

    def _load(self, connection: Connection, record: Record) -> Document:
        key = record.id, record.url  # an id alone may be given out again after a rollback
        if (document := self._originals.get(key)) is None:
            document = store.load_document(connection, record.id)
            if _size(document) <= _CACHED_CHARACTERS:
                self._originals[key] = document
        return document


def _size(document: Document) -> int:
    return sum(len(block.text) + 50 for block in document.blocks)


def _file(record: Record, buckets: Buckets) -> None:
    """Leave a record the keys that it is stored under, and put it there."""
    if any(len(buckets[key]) >= BUCKET_SIZE for key in record.keys):
        record.keys += record.reserve
    is_dropped = record.decision is Decision.DROPPED
    record.keys = [key for key in record.keys if not is_dropped and len(buckets[key]) < BUCKET_SIZE]
    for key in record.keys:
        buckets[key].append(record)
