"""An inverted index of one crawl's kept pages, in its store.

Pages are indexed in segments. A segment's phrases are spread over buckets by their hashes, and each
bucket is one row that holds an array. A query therefore reads a few rows, however common its words.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, func, select, update

from crawler.engine.url import State
from crawler.output.terminal import with_progress
from crawler.store import responses
from crawler.store.crawls import Crawl
from crawler.store.database import key_of
from crawler.store.schema import marks, postings, segments, topic_marks, urls
from crawler.tools.search.grains import grains_of
from fingerprints import Document
from fingerprints.phrases import Vector
from fingerprints.storing.statements import insert

SEARCHED = (State.KEPT, State.HELD)
"""The states of the pages that are indexed. Held pages count as kept, as they do in an export."""
SEGMENT_PAGES = 2500
"""Larger segments make queries faster, and hold up a running crawl for longer as they are saved."""

PAGE = np.dtype([("document", "<i8"), ("grains", "<u8")])
_ENTRY = np.dtype([("phrase", "<u4"), ("page", "<u2"), ("weight", "<f2")])
_BUCKET_SHIFT = 54
"""Leaves ten bits of a hash for its bucket. More buckets make rows smaller, and saving slower."""
_BATCH = 200
"""Pages that are loaded at a time."""


class Postings(NamedTuple):
    """The pages that have a phrase, and its weight in their vectors of length one."""

    pages: NDArray[np.intp]
    weights: NDArray[np.float64]


class SearchIndex:
    def __init__(self, connection: Connection, crawl: Crawl) -> None:
        self.connection, self.crawl = connection, crawl
        self._ours = segments.c.crawl == crawl.id
        counts = [self._count(state) for state in (*SEARCHED, State.DROPPED)]
        # The remainder keeps the sum of 64-bit keys from overflowing.
        said = [
            connection.scalar(select(func.sum(t.c.key % 1_000_003))) for t in (marks, topic_marks)
        ]
        self.stamp = key_of(repr([crawl.id, crawl.started, crawl.relevance, counts, said]))
        """Changes whenever a page is added, dropped or overruled."""

    def update(self) -> None:
        """Index what is new. Each segment is committed, so an interruption loses little."""
        stamps = set(self.connection.scalars(select(segments.c.stamp).where(self._ours)))
        if stamps == {self.stamp}:
            return
        if pending := self._pending():
            pages = iter(with_progress(self._load(pending), "Indexing", len(pending)))
            while self._save(islice(pages, SEGMENT_PAGES)):
                self.connection.commit()
        self.connection.execute(update(segments).where(self._ours).values(stamp=self.stamp))
        self.connection.commit()

    def look_up(self, phrases: Sequence[int]) -> tuple[NDArray[Any], list[Postings]]:
        """Return all the indexed pages, and each phrase's postings among them."""
        stored = self._segments()
        starts = dict(zip(stored, np.cumsum([0, *map(len, stored.values())]), strict=False))
        row = postings.c
        query = select(row.segment, row.bucket, row.entries).where(
            row.crawl == self.crawl.id,
            row.segment.in_(list(stored)),
            row.bucket.in_({phrase >> _BUCKET_SHIFT for phrase in phrases}),
        )
        found = [[Postings(np.zeros(0, np.intp), np.zeros(0))] for _ in phrases]
        for segment, bucket, packed in self.connection.execute(query):
            entries = np.frombuffer(packed, _ENTRY)
            for phrase, parts in zip(phrases, found, strict=True):
                if phrase >> _BUCKET_SHIFT == bucket:
                    own = entries[entries["phrase"] == phrase % 2**32]
                    parts.append(Postings(starts[segment] + own["page"], own["weight"]))
        joined = [Postings(*map(np.concatenate, zip(*parts, strict=True))) for parts in found]
        return np.concatenate([np.zeros(0, PAGE), *stored.values()]), joined

    def _count(self, state: State) -> int | None:
        query = select(func.count()).where(urls.c.crawl == self.crawl.id, urls.c.state == state)
        return self.connection.scalar(query)

    def _segments(self) -> dict[int, NDArray[Any]]:
        rows = self.connection.execute(
            select(segments.c.segment, segments.c.pages).where(self._ours)
        )
        return {segment: np.frombuffer(pages, PAGE) for segment, pages in rows}

    def _pending(self) -> list[int]:
        """Delete the small segments, and return the pages to index: theirs and the new ones."""
        query = select(urls.c.document).where(urls.c.crawl == self.crawl.id)
        wanted = set(self.connection.scalars(query.where(urls.c.state.in_(SEARCHED))))
        stored = {name: set(pages["document"].tolist()) for name, pages in self._segments().items()}
        pending = wanted.difference(*stored.values())
        for name in sorted(stored, key=lambda name: len(stored[name])):
            if len(stored[name]) <= min(len(pending), SEGMENT_PAGES // 2):
                pending |= stored[name] & wanted
                for table in (segments, postings):
                    named = (table.c.crawl == self.crawl.id, table.c.segment == name)
                    self.connection.execute(delete(table).where(*named))
        self.connection.commit()
        return sorted(pending)

    def _load(self, ids: Sequence[int]) -> Iterator[tuple[int, Document]]:
        for batch in chunked(ids, _BATCH):
            yield from sorted(responses.shown(self.connection, batch).items())

    def _save(self, documents: Iterable[tuple[int, Document]]) -> bool:
        """Write one segment, and return whether there were any documents for it."""
        pages, vectors = [], []
        for id, document in documents:
            pages.append((id, grains_of(document)))
            vectors.append(Vector.of(document))
        if not pages:
            return False
        name = {"crawl": self.crawl.id, "segment": pages[0][0]}
        rows = [name | {"bucket": bucket, "entries": data} for bucket, data in _buckets(vectors)]
        claim = insert(self.connection.dialect.name, segments).on_conflict_do_nothing()
        packed = {"pages": np.array(pages, PAGE).tobytes()}
        # Another search may just have written this segment.
        if self.connection.scalar(claim.returning(segments.c.crawl), name | packed) and rows:
            self.connection.execute(postings.insert(), rows)
        return True


def _buckets(vectors: Sequence[Vector]) -> Iterator[tuple[int, bytes]]:
    hashes = np.concatenate([vector.hashes for vector in vectors])
    entries = np.zeros(len(hashes), _ENTRY)
    entries["phrase"] = hashes.astype(np.uint32)
    entries["page"] = np.repeat(np.arange(len(vectors)), [len(v.hashes) for v in vectors])
    weights = [vector.weights for vector in vectors]
    entries["weight"] = np.concatenate([one / np.linalg.norm(one) for one in weights])
    buckets = (hashes >> np.uint64(_BUCKET_SHIFT)).astype(np.uint16)
    parts = np.split(entries[buckets.argsort(kind="stable")], np.bincount(buckets).cumsum())
    return ((bucket, part.tobytes()) for bucket, part in enumerate(parts) if len(part))
