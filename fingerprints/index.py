"""The filter: find a document's candidates in SQL, judge it against them, store the verdict."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from cachetools import LRUCache
from sqlalchemy import Connection

from fingerprints import store
from fingerprints.document import Document
from fingerprints.judge import compare, exemption, passages
from fingerprints.methods import METHODS, Default, Method
from fingerprints.store import Entry
from fingerprints.template import Template
from fingerprints.verdict import Comparison, Decision, Verdict

BUCKET_SIZE = 8
"""Documents stored under one key. It bounds the work for a page among many look-alikes."""

CANDIDATES = 4
"""Candidates that a document is judged against, the likeliest first."""

PATIENCE = 200
"""Pages of its site that a held document waits for, and that a template is learned from at once.
More recognize rarer advertisements, and delay more pages."""

FIRST_REVIEW = 8
"""Pages of its site after which a held document is first judged again. The wait then doubles."""

_CHUNK = 256  # documents whose keys fit into one statement
_TEMPLATES = 16  # sites whose template stays in memory; others are learned again from the store
_CACHED_CHARACTERS = 4_000_000

_T = TypeVar("_T")
Buckets = defaultdict[int, list[Entry]]


@dataclass
class _Wait:
    """Counts a site's pages while some of them are held."""

    pages: int = 0
    due: int = FIRST_REVIEW
    held_at: dict[int, int] = field(default_factory=dict)


class Index:
    """The documents of one `scope`, such as a crawl, in the tables of `fingerprints.schema`.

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
        self._waits: dict[str, _Wait] = {}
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
                    entry.reason = "protected"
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
        identity = self._method.identity
        if not self._resumed:
            self._resumed = True
            for site, ids in store.held(
                connection, self._scope, identity, None, claim=False
            ).items():
                wait = self._waits.setdefault(site, _Wait())
                wait.held_at = dict.fromkeys(ids, 0) | wait.held_at
        if not final:
            sites = [site for site in self._due if sites is None or site in sites]
            if not sites:
                return []
        sites = None if sites is None else set(sites)
        by_site = store.held(connection, self._scope, identity, sites, claim=True)
        changed = [
            verdict
            for site, guesses in by_site.items()
            for verdict in self._review_site(connection, site, guesses, final)
        ]
        for site in list(self._waits) if sites is None else sites:
            self._due.discard(site)
            if site in self._waits and not (site in by_site and self._waits[site].held_at):
                del self._waits[site]
        return changed

    def forget(self, site: str) -> None:
        """Free the memory of a site's template. It is learned again when it is needed."""
        self._templates.pop(site, None)

    def _entry(self, document: Document) -> Entry:
        # Only the default judge can tell pages apart by their pictures.
        is_mute = not isinstance(self._method, Default) and not len(document.terms)
        is_exempt = is_mute or exemption(document)
        keys, sketch = ([], b"") if is_exempt else self._method.fingerprint(document)
        return Entry(document.url, document.site, sketch, document=document, keys=keys)

    def _buckets(self, connection: Connection, entries: Sequence[Entry]) -> Buckets:
        keys = {key for entry in entries for key in entry.keys}
        return store.buckets(connection, self._scope, self._method.identity, keys)

    def _count(self, entry: Entry) -> None:
        if entry.decision is Decision.HELD:
            wait = self._waits.setdefault(entry.site, _Wait())
            wait.held_at[entry.id] = wait.pages
        if entry.site in self._waits:
            wait = self._waits[entry.site]
            wait.pages += 1
            if wait.pages >= wait.due:
                self._due.add(entry.site)

    def _review_site(
        self, connection: Connection, site: str, guesses: dict[int, int | None], final: bool
    ) -> Iterator[Verdict]:
        self._learn(connection, site)
        wait = self._waits.setdefault(site, _Wait())
        wait.due = wait.pages + max(FIRST_REVIEW, min(wait.pages, PATIENCE))
        held_at, wait.held_at = wait.held_at, {}
        for ids in _chunks(list(guesses)):
            documents = store.load_many(connection, ids)
            entries = {id_: replace(self._entry(documents[id_]), id=id_) for id_ in ids}
            buckets = self._buckets(connection, list(entries.values()))
            for bucket in buckets.values():
                bucket[:] = [entries.get(entry.id, entry) for entry in bucket]
            for entry in entries.values():
                entry.decision = Decision.HELD
            for id_, entry in entries.items():
                since = held_at.get(id_, wait.pages)
                may_hold = not final and wait.pages - since < PATIENCE
                self._judge(connection, entry, buckets, may_hold)
                if entry.decision is Decision.HELD:
                    wait.held_at[id_] = since
            changed = [
                entry
                for id_, entry in entries.items()
                if id_ not in wait.held_at or entry.outcome()["original_id"] != guesses[id_]
            ]
            store.update_entries(connection, changed)
            yield from (entry.verdict() for entry in changed)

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
        results = []
        for other in self._candidates(entry, buckets, may_hold):
            found = self._compare(connection, entry, other)
            if found.duplicate and not found.doubtful and other.decision is Decision.KEPT:
                entry.decision, entry.original = Decision.DROPPED, other
                entry.reason, entry.comparison = found.reason, found
                return
            results.append((found, other))
        entry.decision, entry.original, entry.comparison = Decision.KEPT, None, None
        entry.reason = exemption(entry.document) or "like no other"
        if not results:
            return
        found, other = max(results, key=lambda pair: (pair[0].duplicate, pair[0].doubtful))
        entry.reason, entry.comparison = found.reason, found
        if may_hold and (found.duplicate or (found.doubtful and not self._knows(entry.site))):
            entry.decision = Decision.HELD
            entry.original = (other.original or other) if found.duplicate else None

    def _knows(self, site: str) -> bool:
        """Whether so much of a site was learned that what looks like content need not wait."""
        return site in self._templates and self._templates[site][0].pages >= PATIENCE

    def _candidates(self, entry: Entry, buckets: Buckets, with_held: bool) -> list[Entry]:
        """Kept documents that share a key, and held ones that came earlier."""
        votes: Counter[Entry] = Counter()
        for key in entry.keys:
            for other in buckets.get(key, ()):
                is_earlier = not entry.id or other.id < entry.id
                if other.decision is Decision.KEPT or (
                    other.decision is Decision.HELD and with_held and is_earlier
                ):
                    votes[other] += 1
        if not votes:
            return []
        is_default = isinstance(self._method, Default)
        exact = {o for key in entry.keys[:2] for o in buckets.get(key, ())} if is_default else ()
        scores = {o: self._method.similarity(entry.sketch, o.sketch) + (o in exact) for o in votes}
        floor = min(self._method.threshold, self._threshold(entry.site) or 1) if is_default else 0
        likely = [
            other for other, score in scores.items() if score >= floor or other.site != entry.site
        ]
        likely.sort(key=lambda other: (-scores[other], other.id or float("inf")))
        return likely[: CANDIDATES if is_default else 1]

    def _compare(self, connection: Connection, entry: Entry, other: Entry) -> Comparison:
        assert entry.document
        threshold = self._threshold(entry.site)
        original = other.document or self._load(connection, other)
        if isinstance(self._method, Default):
            template, _ = self._templates.get(entry.site) or (None, 0)
            return compare(entry.document, original, template=template, threshold=threshold)
        similarity = self._method.similarity(entry.sketch, other.sketch)
        duplicate = similarity >= (self._method.threshold if threshold is None else threshold)
        reason = f"similarity {'reaches' if duplicate else 'is below'} the threshold"
        here, there = passages(entry.document, original), passages(original, entry.document)
        return Comparison(duplicate, reason, similarity, here, there)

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
