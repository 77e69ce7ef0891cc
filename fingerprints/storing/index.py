"""The filter: find a document's candidates in SQL, judge it against them, store the verdict."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress, islice

from cachetools import LRUCache
from more_itertools import chunked, constrained_batches
from sqlalchemy import Connection

from fingerprints.blocks import Block
from fingerprints.document import Document
from fingerprints.judging.addresses import address_of
from fingerprints.judging.judge import NOISE, Finding, exemption
from fingerprints.judging.spots import masked
from fingerprints.judging.versions import changes
from fingerprints.methods import METHODS
from fingerprints.methods.base import Method
from fingerprints.storing import store
from fingerprints.storing.sites import Relations, Sites, Unrelated
from fingerprints.storing.store import Record
from fingerprints.verdict import Basis, Decision, Verdict

BUCKET_SIZE = 8
"""Documents stored under one key. It bounds the work for a page among many look-alikes."""
REKEYED = 1000
"""A site's latest pages whose keys are made anew when more of it has proven noise."""

SLOW_CLOCK = "the original, fetched again, now has the same text"

_CHUNK = 256  # documents that are looked up with one statement
_LOADED = 2_000_000  # stored bytes of the documents that are in memory together
_CACHED_CHARACTERS = 4_000_000

Buckets = defaultdict[int, list[Record]]


class Index:
    """The documents of one `corpus`, such as a crawl, in the tables of `schema`.

    If it `may_probe`, its user fetches the pages of `take_probes` again, and calls `probed`. An
    index is for one thread and never commits. Any number of them may share a corpus.
    """

    def __init__(
        self,
        connection: Connection,
        corpus: int = 0,
        method: str | Method = "default",
        relations: Relations | None = None,
        may_probe: bool = False,
    ) -> None:
        if isinstance(method, str) and method not in METHODS:
            raise ValueError(f"no method is named {method!r}; choose from {', '.join(METHODS)}")
        self._connection, self._corpus, self._may_probe = connection, corpus, may_probe
        self._relations = relations = relations or Unrelated()
        self._method = METHODS[method] if isinstance(method, str) else method
        self.sites = Sites(connection, corpus, relations)
        self._awaiting: set[str] = set()
        """The URLs that are held because a copy that is to be preferred may yet come."""
        self._due: dict[int, str] = {}
        """The id and the URL of each page whose probe has yet to be taken."""
        self._resumed = False
        self._originals: LRUCache[tuple[int, str], Document] = LRUCache(_CACHED_CHARACTERS, _size)

    def add(
        self,
        documents: Sequence[Document],
        protected: Container[str] = (),
        unique: Container[str] = (),
    ) -> list[Verdict]:
        """Judge and store documents; the verdicts come in the same order.

        Of copies, the first is kept. Documents whose URL is in `protected` are always kept.
        Those in `unique` become the original of no other.
        """
        records = [self._record(document) for document in documents]
        store.lock(self._connection, self._corpus, records)
        for chunk in chunked(records, _CHUNK):
            buckets = self._buckets(chunk)
            for record in chunk:
                if record.url in protected:
                    record.decision, record.reason = Decision.KEPT, "kept at your request"
                    record.basis = Basis.PROTECTED
                else:
                    self._judge(record, buckets, may_hold=True)
                if record.url not in unique:
                    _put_in_buckets(record, buckets)
            store.insert_records(self._connection, self._corpus, self._method.identity, chunk)
            self._follow_up(chunk)
            for record in chunk:
                self.sites.count(record)
        return [record.verdict() for record in records]

    def probed(self, id: int, fresh: Document | None) -> None:
        """Record the second version of a stored page, or None if its URL gave no page."""
        stored = store.load_document(self._connection, id)
        usable = fresh if fresh and not exemption(fresh) else None
        was_sent = id == next(iter(self.sites.probing(stored.site).awaited), None)
        if self.sites.observe(id, stored, usable):
            sizes = store.latest(self._connection, self._corpus, stored.site, REKEYED)
            oldest_first = sorted(sizes)
            for ids in constrained_batches(oldest_first, _LOADED, _CHUNK, sizes.__getitem__, False):
                self._rekey(ids)
        if was_sent:
            self._probe_next(stored.site)

    def rejudge(self, sites: Collection[str] | None = None, final: bool = False) -> list[Verdict]:
        """Judge held documents again if that is due, and return the verdicts that changed.

        `sites` defaults to all. After a `final` call, they hold only what waits for a probe.
        """
        if not self._resumed:
            self._resumed = True
            for id_, (site, _) in self._held(None, claim=False).items():
                self.sites.waits[site].hold(id_)
        due = self.sites.due(sites)
        if final:
            due |= {site for site, _ in self._held(sites, claim=False).values()}
        changed: dict[int, Verdict] = {}
        while due:
            changed |= self._judge_held(due, final=False)
            if final:  # The first round has recorded the evidence of every pair.
                changed |= self._judge_held(due, final=True)
            due = self.sites.due(sites)  # Taking back a drop makes its site due again.
        return list(changed.values())

    def take_probes(self) -> Iterator[tuple[int, str]]:
        """Yield the id and the URL of each page that is to be fetched again now."""
        while self._due:
            yield self._due.popitem()

    def stop_probing(self) -> None:
        self._may_probe = False

    def differs(self, id: int, document: Document, in_items: bool = False) -> bool:
        """Whether a page has changed since it was stored, in more than its site's noise."""
        stored = store.load_document(self._connection, id)
        has_other_items = in_items and document.fields != stored.fields
        noise = self.sites.probing(stored.site).volatility.on(stored)
        return has_other_items or bool(changes(document, stored, noise, beside_text=True))

    def without_noise(self, document: Document) -> Sequence[Block]:
        """Return a document's lines, less what probes have shown to change on pages like it."""
        noise = self.sites.probing(document.site).volatility.on(document)
        return masked(document.lines, noise) if noise else document.lines

    def verdict(self, id: int) -> Verdict:
        return store.load_verdict(self._connection, id)

    def restore(self, id: int) -> Verdict:
        return store.restore_document(self._connection, id)

    def withdraw(self, ids: Iterable[int], reason: str) -> None:
        """Drop documents that were not their URLs' real pages, so that none is an original."""
        gone = [Record("", "", b"", id_, Decision.DROPPED, reason=reason) for id_ in ids]
        store.update_records(self._connection, gone)

    def _record(self, document: Document, id: int = 0) -> Record:
        record = Record(document.url, document.site, b"", id, Decision.HELD, document=document)
        if not exemption(document) and self._method.accepts(document):
            noise = self.sites.probing(document.site).volatility.on(document)
            record.fingerprint = self._method.fingerprint_with(document, noise)
            record.sketch = record.fingerprint.sketch
        return record

    def _buckets(self, records: Iterable[Record]) -> Buckets:
        keys = {key for record in records for key in record.fingerprint.all_keys}
        return store.buckets(self._connection, self._corpus, self._method.identity, keys)

    def _held(self, sites: Collection[str] | None, claim: bool) -> dict[int, store.Held]:
        return store.held(self._connection, self._corpus, self._method.identity, sites, claim)

    def _rekey(self, ids: Sequence[int]) -> tuple[list[Record], Buckets]:
        """Fingerprint stored documents again, without the noise now known, and add the new keys."""
        documents = store.load_documents(self._connection, ids)
        records = {id_: self._record(documents[id_], id_) for id_ in ids}
        buckets = self._buckets(records.values())
        for bucket in buckets.values():  # so that each verdict counts for the next
            bucket[:] = [records.get(record.id, record) for record in bucket]
        for record in records.values():
            _put_in_buckets(record, buckets)
        store.insert_keys(self._connection, self._corpus, records.values())
        return list(records.values()), buckets

    def _judge_held(self, sites: Collection[str], final: bool) -> dict[int, Verdict]:
        """Judge the held documents of some sites again, and return the changed verdicts by id.

        The oldest goes first, whatever its site, since its copies wait for its verdict.
        """
        held, waits = self._held(sites, claim=True), self.sites.waits
        verdicts: dict[int, Verdict] = {}
        for site in sites:
            waits[site].start_round(held)
        for ids in chunked(held, _CHUNK):
            records, buckets = self._rekey(ids)
            for record in records:
                self._judge(record, buckets, not final and waits[record.site].may_go_on(record.id))
            changed = []
            for record in records:
                if record.decision is not Decision.HELD:
                    waits[record.site].release(record.id)
                elif record.original_id == held[record.id].original_id:
                    continue
                changed.append(record)
            store.update_records(self._connection, changed)
            self._follow_up(records)
            verdicts |= {record.id: record.verdict() for record in changed}
        return verdicts

    def _judge(self, record: Record, buckets: Buckets, may_hold: bool) -> None:
        """Set the record's verdict. Only a kept document can make it a duplicate."""
        document = record.document
        assert document
        is_awaiting, results = may_hold and self._relations.awaits(document), []
        (self._awaiting.add if is_awaiting else self._awaiting.discard)(record.url)
        for other, similarity in self._candidates(record, buckets):
            original = self._load(other)
            found = self._compare(document, original, similarity, other.id)
            if found.duplicate and other.decision is Decision.KEPT:
                record.conclude(Decision.DROPPED, found, other)
                return
            if is_awaiting or other.url not in self._awaiting:  # Both must not wait.
                results.append((found, other, self._is_worth_probing(found, document, original)))
        record.decision, record.original, record.probe_with = Decision.KEPT, None, None
        record.reason, record.basis = exemption(document) or "no other page has its content", None
        if results:
            found, other, may_ask = max(
                results, key=lambda r: (r[0].duplicate, r[2], r[0].doubtful)
            )
            record.conclude(Decision.KEPT, found, None)
            record.probe_with = other if may_ask else None
            probing = self.sites.probing(record.site)
            is_doubtful = may_hold and (found.doubtful or probing.has_doubts_on(document))
            if found.duplicate or may_ask or is_doubtful:
                guess = (other.original or other) if found.duplicate else None
                record.conclude(Decision.HELD, found, guess)
        if is_awaiting:
            record.decision = Decision.HELD

    def _compare(
        self, document: Document, original: Document, similarity: float, original_id: int
    ) -> Finding:
        """Compare a document with a stored one and its second fetch. Unlike items keep both."""
        compare = partial(
            self._method.compare,
            document,
            similarity=similarity,
            threshold=self._relations.threshold(document.site),
            evidence=self.sites.evidence(document.site),
        )
        found, fresh = compare(original), self.sites.probing(document.site).latest.get(original_id)
        if not found.duplicate and fresh and compare(fresh).duplicate:
            found = replace(found, duplicate=True, doubtful=False, reason=SLOW_CLOCK, questions=())
        if unlike := set(document.fields) ^ set(original.fields):
            names = ", ".join(sorted({name for name, _ in unlike}))
            if found.duplicate:
                reason = f"the same page, but its items differ in {names}"
                found = replace(found, reason=reason, basis=Basis.OTHER_ITEMS)
            return replace(found, duplicate=False, doubtful=False, questions=())
        return found

    def _is_worth_probing(self, found: Finding, document: Document, original: Document) -> bool:
        if not (self._may_probe and found.questions and document.site == original.site):
            return False
        return self.sites.probing(document.site).is_open(found.questions, document, original)

    def _follow_up(self, records: list[Record]) -> None:
        """Note the grounds of drops and ask for probes, once the records have their ids."""
        for record in records:
            probing, found = self.sites.probing(record.site), record.comparison
            chosen: list[Record] = []
            if record.decision is Decision.DROPPED and record.original and found:
                self.sites.note_drop(record)
                if NOISE in found.grounds and probing.count_drop(record.original.id):
                    chosen = [record.original, record]
            elif record.probe_with and found and not probing.awaited:
                pair = [record.probe_with, record]
                documents = [self._load(one) for one in pair]
                chosen = list(compress(pair, probing.choose(found.questions, documents)))
            is_busy = bool(probing.awaited)
            for one in chosen if self._may_probe else ():
                probing.ask(one.id, one.url)
            if not is_busy:
                self._probe_next(record.site)
        for site in {record.site for record in records}:
            self.sites.take_back(site)

    def _probe_next(self, site: str) -> None:
        """Release a site's next probe. One at a time keeps a clock's values in order."""
        self._due.update(islice(self.sites.probing(site).awaited.items(), 1))

    def _candidates(self, record: Record, buckets: Buckets) -> list[tuple[Record, float]]:
        """Return the kept and the earlier held documents that share a key, likeliest first."""
        ours, address = record.fingerprint, address_of(record.url)
        threshold = self._relations.threshold(record.site)
        exact = [buckets.get(key, ()) for key in ours.keys[: ours.exact]]
        rank = Counter(chain(*exact))
        # The page's own site goes first, and there an equal page before an equal main text.
        rank.update([one for one in chain(rank, *exact[:1], *exact[:1]) if one.site == record.site])
        with_headline, found = buckets.get(ours.headline or 0, ()), []
        for other in dict.fromkeys(one for key in ours.all_keys for one in buckets.get(key, ())):
            is_earlier = not record.id or other.id < record.id
            if other.decision is Decision.KEPT or (is_earlier and other.decision is Decision.HELD):
                similarity = self._method.similarity(record.sketch, other.sketch)
                has_headline, is_one_site = other in with_headline, other.site == record.site
                rank[other] += has_headline and address.adds_to(address_of(other.url))  # a view
                is_promising = self._method.is_promising(similarity, is_one_site, threshold)
                if rank[other] or is_promising or (has_headline and not is_one_site):
                    found.append((other, similarity))
        near = partial(self._method.nearness, record.sketch)
        found.sort(key=lambda p: (-rank[p[0]], -near(p[0].sketch), p[0].id or math.inf))
        return found[: self._method.candidates]

    def _load(self, record: Record) -> Document:
        key = record.id, record.url  # an id alone may be given out again after a rollback
        if (document := record.document or self._originals.get(key)) is None:
            document = store.load_document(self._connection, record.id)
            if _size(document) <= _CACHED_CHARACTERS:
                self._originals[key] = document
        return document


def _size(document: Document) -> int:
    return sum(len(block.text) + 50 for block in document.blocks)


def _put_in_buckets(record: Record, buckets: Buckets) -> None:
    """Put a record under those of its keys that have room, unless it is dropped."""
    if record.decision is Decision.DROPPED:
        return
    keys = [key for key in record.fingerprint.keys if record not in buckets[key]]
    if any(len(buckets[key]) >= BUCKET_SIZE for key in keys):
        keys += [key for key in record.fingerprint.reserve if record not in buckets[key]]
    record.new_keys = [key for key in keys if len(buckets[key]) < BUCKET_SIZE]
    for key in record.new_keys:
        buckets[key].append(record)
