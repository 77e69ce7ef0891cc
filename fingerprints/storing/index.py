"""The filter: find a document's candidates in SQL, judge it against them, store the verdict."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from typing import TypeVar

from cachetools import LRUCache
from sqlalchemy import Connection

from fingerprints.document import Document
from fingerprints.judging.judge import exemption
from fingerprints.judging.template import Template
from fingerprints.methods import METHODS, Method
from fingerprints.storing import rows as store
from fingerprints.storing.rows import Entry
from fingerprints.storing.waiting import PATIENCE, Wait
from fingerprints.verdict import Decision, Verdict

BUCKET_SIZE = 8
"""Documents stored under one key. It bounds the work for a page among many look-alikes."""

_CHUNK = 256  # documents whose keys fit into one statement
_TEMPLATES = 16  # sites whose template stays in memory; others are learned again from the store
_CACHED_CHARACTERS = 4_000_000

_T = TypeVar("_T")
Buckets = defaultdict[int, list[Entry]]


class Index:
    """The documents of one `scope`, such as a crawl, in the tables of `fingerprints.storing.schema`.

    `threshold` gives a site's plain threshold, or None for the method's own judgement. An index is
    for one thread and never commits. Any number of them may share a scope.
    """

    def __init__(
        self,
        scope: int = 0,
        method: str | Method = "default",
        threshold: Callable[[str], float | None] = lambda site: None,
    ) -> None:
        if isinstance(method, str) and method not in METHODS:
            raise ValueError(f"no method is named {method!r}; choose from {', '.join(METHODS)}")
        self._scope = scope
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
        entries = [self._entry(document) for document in documents]
        ordered = sorted(entries, key=lambda e: (e.url not in protected, _untidiness(e.url)))
        store.lock(connection, self._scope, (key for entry in entries for key in entry.keys))
        for chunk in _chunks(ordered):
            buckets = self._buckets(connection, chunk)
            for entry in chunk:
                if entry.url in protected:
                    entry.decision, entry.reason = Decision.KEPT, "protected"
                else:
                    self._judge(connection, entry, buckets, may_hold=True)
                is_dropped = entry.decision is Decision.DROPPED
                entry.keys = [
                    key for key in entry.keys if not is_dropped and len(buckets[key]) < BUCKET_SIZE
                ]
                for key in entry.keys:
                    buckets[key].append(entry)
            store.insert_entries(connection, self._scope, self._method.identity, chunk)
        for entry in ordered:
            self._count(entry)
        return [entry.verdict() for entry in entries]

    def review(
        self, connection: Connection, sites: Collection[str] | None = None, final: bool = False
    ) -> list[Verdict]:
        """Judge held documents again if that is due, and return the verdicts that changed.

        After a `final` review, nothing of these sites (by default, of any site) is held.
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
            changed += self._review_site(connection, site, held.get(site, {}), final)
            self._due.discard(site)
            if final:
                del self._waits[site]
        return changed

    def forget(self, site: str) -> None:
        """Free the memory of a site's template. It is learned again when it is needed."""
        self._templates.pop(site, None)

    def _entry(self, document: Document, id: int = 0) -> Entry:
        entry = Entry(document.url, document.site, b"", id, Decision.HELD, document=document)
        if not exemption(document) and self._method.accepts(document):
            entry.keys, entry.sketch, exact = self._method.fingerprint(document)
            entry.exact_keys = entry.keys[:exact]
        return entry

    def _buckets(self, connection: Connection, entries: Iterable[Entry]) -> Buckets:
        keys = {key for entry in entries for key in entry.keys}
        return store.buckets(connection, self._scope, self._method.identity, keys)

    def _held(
        self, connection: Connection, sites: Collection[str] | None, claim: bool
    ) -> dict[str, dict[int, int | None]]:
        return store.held(connection, self._scope, self._method.identity, sites, claim)

    def _count(self, entry: Entry) -> None:
        if entry.decision is Decision.HELD:
            self._waits.setdefault(entry.site, Wait()).hold(entry.id)
        if wait := self._waits.get(entry.site):
            wait.pages += 1
            if wait.is_due:
                self._due.add(entry.site)

    def _review_site(
        self, connection: Connection, site: str, guesses: dict[int, int | None], final: bool
    ) -> Iterator[Verdict]:
        """`guesses` has the id of each held document, with that of its likely original."""
        wait, still_held = self._waits.setdefault(site, Wait()), []
        if guesses:
            self._learn(connection, site)
        for ids in _chunks(list(guesses)):
            documents = store.load_many(connection, ids)
            entries = {id_: self._entry(documents[id_], id_) for id_ in ids}
            buckets = self._buckets(connection, entries.values())
            for bucket in buckets.values():  # so that each verdict counts for the next
                bucket[:] = [entries.get(entry.id, entry) for entry in bucket]
            changed = []
            for id_, entry in entries.items():
                self._judge(connection, entry, buckets, may_hold=not final and wait.may_go_on(id_))
                if is_held := entry.decision is Decision.HELD:
                    still_held.append(id_)
                if not is_held or entry.verdict().original_id != guesses[id_]:
                    changed.append(entry)
            store.update_entries(connection, changed)
            yield from (entry.verdict() for entry in changed)
        wait.reviewed(still_held)

    def _learn(self, connection: Connection, site: str) -> None:
        template, last = self._templates.get(site) or (Template(), 0)
        latest = store.load_latest(connection, self._scope, site, last, PATIENCE)
        for id_ in sorted(latest):
            template.learn(latest[id_])
        self._templates[site] = template, max(latest, default=last)

    def _judge(
        self, connection: Connection, entry: Entry, buckets: Buckets, may_hold: bool
    ) -> None:
        """Set the entry's verdict. Only a kept document can make it a duplicate."""
        assert entry.document
        template, _ = self._templates.get(entry.site) or (None, 0)
        threshold, results = self._threshold(entry.site), []
        for other, similarity in self._candidates(entry, buckets, with_held=may_hold):
            original = other.document or self._load(connection, other)
            found = self._method.compare(entry.document, original, similarity, threshold, template)
            if found.duplicate and not found.doubtful and other.decision is Decision.KEPT:
                entry.decision, entry.original = Decision.DROPPED, other
                entry.reason, entry.comparison = found.reason, found
                return
            results.append((found, other))
        entry.decision, entry.reason = Decision.KEPT, exemption(entry.document) or "like no other"
        if results:
            found, other = max(results, key=lambda pair: (pair[0].duplicate, pair[0].doubtful))
            entry.reason, entry.comparison = found.reason, found
            # Once the template is well known, what looks like content need not wait.
            is_early = template is None or template.pages < PATIENCE
            if may_hold and (found.duplicate or (found.doubtful and is_early)):
                entry.decision = Decision.HELD
                entry.original = (other.original or other) if found.duplicate else None

    def _candidates(
        self, entry: Entry, buckets: Buckets, with_held: bool
    ) -> list[tuple[Entry, float]]:
        """Kept documents that share a key, and held ones that came earlier; the likeliest first."""
        exact = Counter(other for key in entry.exact_keys for other in buckets.get(key, ()))
        exact.update([other for other in exact if other.site == entry.site])
        found = []
        for other in dict.fromkeys(other for key in entry.keys for other in buckets.get(key, ())):
            is_earlier = not entry.id or other.id < entry.id
            is_waiting = with_held and is_earlier and other.decision is Decision.HELD
            if other.decision is Decision.KEPT or is_waiting:
                similarity = self._method.similarity(entry.sketch, other.sketch)
                if exact[other] or self._method.is_promising(
                    similarity, other.site == entry.site, self._threshold(entry.site)
                ):
                    found.append((other, similarity))
        found.sort(key=lambda pair: (-exact[pair[0]], -pair[1], pair[0].id or math.inf))
        return found[: self._method.candidates]

    def _load(self, connection: Connection, entry: Entry) -> Document:
        key = entry.id, entry.url  # an id alone may be given out again after a rollback
        if (document := self._originals.get(key)) is None:
            document = store.load(connection, entry.id)
            if _size(document) <= _CACHED_CHARACTERS:
                self._originals[key] = document
        return document


def _size(document: Document) -> int:
    return sum(len(block.text) + 50 for block in document.blocks)


def _untidiness(url: str) -> tuple[int, int]:
    return url.count("?") + url.count("&") + url.count(";"), len(url)


def _chunks(items: Sequence[_T]) -> Iterator[Sequence[_T]]:
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))
