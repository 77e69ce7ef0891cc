"""The filter: find a document's candidates in SQL, judge it against them, store the verdict."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from cachetools import LRUCache
from more_itertools import chunked, constrained_batches
from sqlalchemy import Connection

from fingerprints.document import Document
from fingerprints.judging.evidence import Evidence
from fingerprints.judging.judge import Finding, exemption
from fingerprints.methods import METHODS
from fingerprints.methods.base import Candidate, Method
from fingerprints.storing import proofs, store
from fingerprints.storing.sites import Sites
from fingerprints.storing.store import Record
from fingerprints.verdict import Decision, Verdict

BUCKET_SIZE = 8
"""Documents stored under one key. It bounds the work for a page among many look-alikes."""
REKEYED = 1000
"""A site's latest pages whose keys are made anew when more of it has proven volatile."""

OTHER_ITEMS = "the same page, but its items differ in"
VETOED = "a detail in which several such pages differ"
SLOW_CLOCK = "the original, fetched again, now has the same text"

_CHUNK = 256  # documents that are looked up with one statement
_LOADED = 2_000_000  # stored bytes of the documents that are in memory together
_CACHED_CHARACTERS = 4_000_000

Buckets = defaultdict[int, list[Record]]


class Index:
    """The documents of one `corpus`, such as a crawl, in the tables of `schema`.

    `threshold` gives a site's plain threshold, or None for the method's own judgement. Whoever
    gives `probe` fetches the page with that id and URL again, and then calls `probed`. An index is
    for one thread and never commits. Any number of them may share a corpus.
    """

    def __init__(
        self,
        corpus: int = 0,
        method: str | Method = "default",
        threshold: Callable[[str], float | None] = lambda site: None,
        probe: Callable[[int, str], bool] | None = None,
        normal_form: Callable[[str], str] = str,
    ) -> None:
        if isinstance(method, str) and method not in METHODS:
            raise ValueError(f"no method is named {method!r}; choose from {', '.join(METHODS)}")
        self._corpus, self._threshold, self._probe = corpus, threshold, probe
        self._method = METHODS[method] if isinstance(method, str) else method
        self.sites = Sites(corpus, probe is not None, normal_form)
        self._resumed = False
        self._originals: LRUCache[tuple[int, str], Document] = LRUCache(_CACHED_CHARACTERS, _size)

    def add(
        self, connection: Connection, documents: Sequence[Document], protected: Container[str] = ()
    ) -> list[Verdict]:
        """Judge and store documents; the verdicts come in the same order.

        Of copies, the first is kept. Documents whose URL is in `protected` are always kept.
        """
        records = [self._record(connection, document) for document in documents]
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
            self._follow_up(connection, chunk)
            for record in chunk:
                self.sites.count(record)
        return [record.verdict() for record in records]

    def probed(self, connection: Connection, id: int, fresh: Document | None) -> None:
        """Take in the second version of a stored page, or None if its URL gave no page."""
        stored = store.load_document(connection, id)
        usable = fresh if fresh and not exemption(fresh) else None
        if self.sites.observe(connection, id, stored, usable):
            sizes = store.latest(connection, self._corpus, stored.site, REKEYED)
            for ids in constrained_batches(
                sorted(sizes), _LOADED, _CHUNK, sizes.__getitem__, False
            ):
                documents = store.load_documents(connection, ids)
                self._refile(connection, {id_: documents[id_] for id_ in ids})

    def rejudge(
        self, connection: Connection, sites: Collection[str] | None = None, final: bool = False
    ) -> list[Verdict]:
        """Judge held documents again if that is due, and return the verdicts that changed.

        After a `final` call, only what waits for a probe is held of these sites, by default of any.
        """
        waits = self.sites.waits
        if not self._resumed:
            self._resumed = True
            for site, ids in self._held(connection, None, claim=False).items():
                for id_ in ids:
                    waits[site].hold(id_)
        changed: dict[int, Verdict] = {}
        due = None if final else self.sites.due(sites)
        while due is None or due:  # A verdict may take back a drop, which makes its site due again.
            held = self._held(connection, due or sites, claim=True)
            for site in dict.fromkeys([*held, *(due or ())]):
                if final and not self.sites.has_template(site):  # Let each make its claims first.
                    verdicts = self._rejudge_site(connection, site, held.get(site, {}), False)
                    changed |= {verdict.id: verdict for verdict in verdicts}
                    held |= {site: {}} | self._held(connection, [site], claim=True)
                verdicts = self._rejudge_site(connection, site, held.get(site, {}), final)
                changed |= {verdict.id: verdict for verdict in verdicts}
            due = self.sites.due(sites)
        return list(changed.values())

    def stop_probing(self) -> None:
        self._probe, self.sites.can_probe = None, False

    def _record(self, connection: Connection, document: Document, id: int = 0) -> Record:
        record = Record(document.url, document.site, b"", id, Decision.HELD, document=document)
        if not exemption(document) and self._method.accepts(document):
            volatility = self.sites.probing(connection, document.site).volatility
            found = self._method.fingerprint_with(document, volatility)
            record.keys, record.sketch, exact, record.headline_key, record.reserve = found
            record.exact_keys = record.keys[:exact]
        return record

    def _buckets(self, connection: Connection, records: Iterable[Record]) -> Buckets:
        keys = {key for record in records for key in (*record.keys, *record.reserve)}
        return store.buckets(connection, self._corpus, self._method.identity, keys)

    def _held(
        self, connection: Connection, sites: Collection[str] | None, claim: bool
    ) -> dict[str, dict[int, int | None]]:
        return store.held(connection, self._corpus, self._method.identity, sites, claim)

    def _refile(
        self, connection: Connection, documents: dict[int, Document]
    ) -> tuple[list[Record], Buckets]:
        """Store documents under the keys that they have by now, in addition to the old ones."""
        records = {id_: self._record(connection, one, id_) for id_, one in documents.items()}
        buckets, added = self._buckets(connection, records.values()), []
        for bucket in buckets.values():  # so that each verdict counts for the next
            bucket[:] = [records.get(record.id, record) for record in bucket]
        for record in records.values():
            _file(record, buckets)
            added += [(key, record.id) for key in record.filed]
        store.insert_keys(connection, self._corpus, added)
        return list(records.values()), buckets

    def _rejudge_site(
        self, connection: Connection, site: str, guesses: dict[int, int | None], final: bool
    ) -> Iterator[Verdict]:
        """`guesses` has the id of each held document, with that of its likely original."""
        wait = self.sites.waits[site]
        wait.is_urgent, concluded = False, wait.held_since.keys() - guesses.keys()
        for ids in chunked(guesses, _CHUNK):
            documents, changed = store.load_documents(connection, ids), []
            records, buckets = self._refile(connection, {id_: documents[id_] for id_ in ids})
            for record in records:
                self._judge(connection, record, buckets, not final and wait.may_go_on(record.id))
                if not (is_held := record.decision is Decision.HELD):
                    concluded.add(record.id)
                if not is_held or record.verdict().original_id != guesses[record.id]:
                    changed.append(record)
            store.update_records(connection, changed)
            self._follow_up(connection, records)
            yield from (record.verdict() for record in changed)
        wait.rejudged(concluded)

    def _judge(
        self, connection: Connection, record: Record, buckets: Buckets, may_hold: bool
    ) -> None:
        """Set the record's verdict. Only a kept document can make it a duplicate."""
        assert record.document
        evidence, results = self.sites.evidence(connection, record.site), []
        for other, similarity in self._candidates(record, buckets):
            found = self._compare(connection, record, other, similarity, evidence)
            is_ripe = not (found.questions or (found.is_provisional and may_hold))
            if found.duplicate and is_ripe and other.decision is Decision.KEPT:
                record.conclude(Decision.DROPPED, found, other)
                return
            if not (found.is_plainer and other.decision is Decision.HELD):
                results.append((found, other))
        record.decision, record.original = Decision.KEPT, None
        record.reason = exemption(record.document) or "like no other"
        if results:
            found, other = max(
                results, key=lambda r: (r[0].duplicate, bool(r[0].questions), r[0].doubtful)
            )
            record.conclude(Decision.KEPT, found, None)
            record.asks = other if found.questions else None
            if found.duplicate or found.questions or (found.doubtful and may_hold):
                guess = (other.original or other) if found.duplicate else None
                record.conclude(Decision.HELD, found, guess)
        if may_hold and self.sites.has_banner(record.document):
            record.decision = Decision.HELD  # Its plain version may yet come.

    def _compare(
        self,
        connection: Connection,
        record: Record,
        other: Record,
        similarity: float,
        evidence: Evidence,
    ) -> Finding:
        document = record.document
        assert document
        original, probing = (
            other.document or self._load(connection, other),
            self.sites.probing(connection, record.site),
        )
        is_spent = not probing.has_probes(
            other.id if other.site == record.site else None, record.id
        )
        if (unlike := set(document.fields) ^ set(original.fields)) or is_spent:
            evidence = replace(evidence, may_probe=Evidence.may_probe)
        compare = partial(
            self._method.compare,
            document,
            similarity=similarity,
            threshold=self._threshold(record.site),
        )
        found = compare(original, evidence=evidence)
        if not found.duplicate and (fresh := probing.latest.get(other.id)):
            again = compare(fresh, evidence=replace(evidence, may_probe=Evidence.may_probe))
            if again.duplicate and not again.variants:
                found = replace(
                    found, duplicate=True, doubtful=False, reason=SLOW_CLOCK, questions=()
                )
        if found.duplicate and unlike:
            reason = f"{OTHER_ITEMS} {', '.join(sorted({name for name, _ in unlike}))}"
            return replace(found, duplicate=False, reason=reason, variants=())
        if found.variants:
            vetoed, taken_back = proofs.veto(connection, self._corpus, found.variants)
            self.sites.take_back(record.site, taken_back)
            if vetoed and (found.duplicate or found.doubtful):
                return replace(found, duplicate=False, doubtful=False, reason=VETOED)
        if is_spent and not found.duplicate and probing.has_doubts:
            return replace(found, doubtful=True)  # The probes of other pages may yet settle it.
        return found

    def _follow_up(self, connection: Connection, records: list[Record]) -> None:
        """What needs the records' ids: the variants that a drop rests on, and the probes."""
        proofs.note_drops(
            connection, self._corpus, [r for r in records if r.decision is Decision.DROPPED]
        )
        for record in records:
            if self._probe and (other := record.asks) and record.comparison:
                probing = self.sites.probing(connection, record.site)
                original = other.id if other.site == record.site else None
                chosen = probing.choose(record.comparison.questions, original, record.id)
                if chosen and not self._probe(
                    chosen, (record if chosen == record.id else other).url
                ):
                    self.probed(connection, chosen, None)

    def _candidates(self, record: Record, buckets: Buckets) -> list[tuple[Record, float]]:
        """Kept documents that share a key, and held ones that came earlier; the likeliest first."""
        exact = Counter(other for key in record.exact_keys for other in buckets.get(key, ()))
        whole = buckets.get(record.exact_keys[0], ()) if record.exact_keys else ()
        exact.update([o for o in (*exact, *whole, *whole) if o.site == record.site])
        with_headline = buckets.get(record.headline_key or 0, ())
        found, threshold = [], self._threshold(record.site)
        keys = (*record.keys, *record.reserve)
        for other in dict.fromkeys(other for key in keys for other in buckets.get(key, ())):
            is_earlier = not record.id or other.id < record.id
            if other.decision is Decision.KEPT or (is_earlier and other.decision is Decision.HELD):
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
    """Put a record under those of its keys that have room, unless it is dropped."""
    is_crowded = any(
        len(buckets[key]) >= BUCKET_SIZE and record not in buckets[key] for key in record.keys
    )
    keys = (
        ()
        if record.decision is Decision.DROPPED
        else (*record.keys, *(record.reserve if is_crowded else ()))
    )
    record.filed = [k for k in keys if len(buckets[k]) < BUCKET_SIZE and record not in buckets[k]]
    for key in record.filed:
        buckets[key].append(record)
