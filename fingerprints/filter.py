"""The duplicate filter for use without a crawl: an index with a database of its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from more_itertools import chunked

from fingerprints.document import Document
from fingerprints.methods.base import Method
from fingerprints.verdict import Decision, Verdict

_BATCH = 64


class Filter:
    """Tells duplicates from the rest. `database` is an SQLAlchemy URL; the default is in memory.

    >>> texts = {"a": "Boil the water.", "b": "Warm the pot.", "c": "Boil  the water."}
    >>> documents = (Document.from_text(text, url=name) for name, text in texts.items())
    >>> [(verdict.url, verdict.original_url) for verdict in Filter().judge(documents)]
    [('a', None), ('b', None), ('c', 'a')]
    """

    def __init__(
        self,
        method: str | Method = "default",
        threshold: float | None = None,
        database: str = "sqlite://",
    ) -> None:
        # Imported here, so that a process which only reads documents does not load SQLAlchemy.
        from sqlalchemy import create_engine

        from fingerprints.storing.index import Index
        from fingerprints.storing.schema import metadata
        from fingerprints.storing.sites import Unrelated
        from fingerprints.storing.sqlite import sqlite_fault
        from fingerprints.storing.upgrade import add_bases, add_simhashes

        if threshold is not None and not 0 < threshold <= 1:
            raise ValueError(f"a threshold is above 0 and at most 1, not {threshold}")
        self._engine = create_engine(database)
        if self._engine.name == "sqlite" and (fault := sqlite_fault()):
            raise ValueError(fault)
        self._connection = connection = self._engine.connect()
        self._index = Index(connection, method=method, relations=Unrelated(threshold))
        with connection.begin():
            metadata.create_all(connection)
            add_bases(connection)
            add_simhashes(connection)

    def judge(self, documents: Iterable[Document]) -> Iterator[Verdict]:
        """Yield one verdict a document, kept or dropped. Those that depend on the rest come last.

        Of copies that come close together, the one with the shortest URL is kept.
        """
        postponed: dict[int, Verdict] = {}
        for batch in chunked(documents, _BATCH):
            order = sorted(range(len(batch)), key=lambda n: len(batch[n].url))
            with self._connection.begin():
                verdicts = self._index.add([batch[n] for n in order])
            self._index.sites.forget_blank(document.site for document in batch)
            for _, verdict in sorted(zip(order, verdicts, strict=True)):
                if verdict.is_provisional:
                    postponed[verdict.id] = verdict
                elif verdict.decision is not Decision.HELD:
                    yield verdict
        with self._connection.begin():
            postponed |= {verdict.id: verdict for verdict in self._index.rejudge(final=True)}
        yield from (one for one in postponed.values() if one.decision is not Decision.HELD)

    def close(self) -> None:
        self._connection.close()
        self._engine.dispose()
