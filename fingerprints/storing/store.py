"""Documents, their keys and their verdicts in SQL. Nothing here commits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from more_itertools import chunked
from sqlalchemy import Connection, Executable, Insert, bindparam, delete, func, select, text, update

from fingerprints.document import Document
from fingerprints.judging.judge import Finding
from fingerprints.methods.base import Fingerprint
from fingerprints.storing.schema import contents, document_keys, documents
from fingerprints.storing.statements import among, insert, insert_rows
from fingerprints.verdict import Basis, Decision, Verdict

_MAX_VALUES = 1000  # in one statement
_NO_FINGERPRINT = Fingerprint([], b"")
_row, _key = documents.c, document_keys.c

_DOCUMENTS = select(_row.id, _row.url, _row.site, contents.c.body).join_from(
    documents, contents, _row.content == contents.c.address
)
_BY_ID = _DOCUMENTS.where(_row.id.in_(bindparam("ids", expanding=True)))
_INSERT, _INSERT_KEYS = documents.insert().inline(), document_keys.insert()
_after_id = itemgetter(*_row.keys()[1:])
_UPDATE = update(documents).where(_row.id == bindparam("row"))
_LAST_ID = select(func.max(_row.id))
_NEXT_IDS = text(
    "SELECT nextval(pg_get_serial_sequence('documents', 'id')) FROM generate_series(1, :count)"
)
_LOCK = text("SELECT count(pg_advisory_xact_lock(key)) FROM unnest(CAST(:keys AS bigint[])) AS key")


@dataclass(eq=False)
class Record:
    """A row of `documents` while it is judged, or while others are judged against it."""

    url: str
    site: str
    sketch: bytes
    id: int = 0
    """Zero until it is stored."""
    decision: Decision = Decision.KEPT
    original: Record | None = None
    reason: str = ""
    basis: Basis | None = None
    comparison: Finding | None = None
    document: Document | None = None
    fingerprint: Fingerprint = _NO_FINGERPRINT
    """Empty unless the record is being judged."""
    new_keys: Sequence[int] = ()
    """The keys that it is yet to be stored under."""
    probe_with: Record | None = None
    """The look-alike that is to be fetched again with it, to see if they differ by noise."""

    @property
    def original_id(self) -> int | None:
        return self.original.id if self.original else None

    def conclude(self, decision: Decision, found: Finding, original: Record | None) -> None:
        self.decision, self.original = decision, original
        self.reason, self.basis, self.comparison = found.reason, found.basis, found

    def verdict(self) -> Verdict:
        original, found = self.original, self.comparison
        return Verdict(
            self.id,
            self.url,
            self.decision,
            self.reason,
            original_id=self.original_id,
            original_url=original.url if original else None,
            similarity=found.similarity if found else None,
            only_here=found.only_here if found else (),
            only_there=found.only_there if found else (),
            basis=self.basis,
            is_provisional=self.decision is Decision.DROPPED and bool(found and found.grounds),
        )

    def outcome(self) -> dict[str, Any]:
        """Return the verdict as values of the table's columns."""
        return {
            "decision": self.decision.value,
            "original_id": self.original_id,
            "reason": self.reason,
            "basis": self.basis and self.basis.value,
            "similarity": self.comparison.similarity if self.comparison else None,
        }


class Held(NamedTuple):
    site: str
    original_id: int | None


def lock(connection: Connection, corpus: int, records: Iterable[Record]) -> None:
    """Make other transactions that add one of these keys wait. SQLite has one writer anyway."""
    if connection.dialect.name == "postgresql":
        keys = {key ^ corpus for record in records for key in record.fingerprint.keys}
        connection.execute(_LOCK, {"keys": sorted(keys)})


def buckets(
    connection: Connection, corpus: int, method: int, keys: Collection[int]
) -> defaultdict[int, list[Record]]:
    """Return the stored documents under each key."""
    found: defaultdict[int, list[Record]] = defaultdict(list)
    records: dict[int, Record] = {}
    guesses: dict[int, int] = {}
    rows = connection.execute(
        _candidates(connection.dialect.name), {"corpus": corpus, "keys": list(keys)}
    )
    for key, id_, url, site, decision, sketch, original_id, its_method in rows.all():
        if its_method != method:  # As a WHERE clause, this makes PostgreSQL scan a new table.
            continue
        if id_ not in records:
            records[id_] = Record(url, site, sketch, id_, Decision(decision))
            if original_id:
                guesses[id_] = original_id
        found[key].append(records[id_])
    for id_, original_id in guesses.items():
        records[id_].original = records.get(original_id)
    return found


@cache
def _candidates(dialect: str) -> Executable:
    of_document = _row.id, _row.url, _row.site, _row.decision, _row.sketch, _row.original_id
    query = select(_key.key, *of_document, _row.method).where(_key.document_id == _row.id)
    return query.where(_key.corpus == bindparam("corpus"), among(dialect, _key.key, "keys"))


def insert_records(
    connection: Connection, corpus: int, method: int, records: Sequence[Record]
) -> None:
    """Store new records with their content and keys, and give them their ids."""
    rows, bodies = [], {}
    for record in records:
        assert record.document
        address, body = record.document.packed
        bodies[address] = body
        row = {"corpus": corpus, "url": record.url, "site": record.site, **record.outcome()}
        row |= {"title": record.document.title, "content": address}
        rows.append(_after_id(row | {"method": method, "sketch": record.sketch}))
    insert_rows(connection, _insert_contents(connection.dialect.name), sorted(bodies.items()))
    waiting = [record for record in records if record.original and not record.original.id]
    for record, id_ in zip(records, _new_ids(connection, len(rows)), strict=True):
        record.id = id_
    insert_rows(connection, _INSERT, [(r.id, *row) for r, row in zip(records, rows, strict=True)])
    update_records(connection, waiting)
    insert_keys(connection, corpus, records)


def insert_keys(connection: Connection, corpus: int, records: Iterable[Record]) -> None:
    rows = [(corpus, key, record.id) for record in records for key in record.new_keys]
    insert_rows(connection, _INSERT_KEYS, rows)


def _new_ids(connection: Connection, count: int) -> Sequence[int]:
    """Return unused ids. On SQLite, the transaction must already hold the write lock."""
    if connection.dialect.name == "postgresql":
        return sorted(connection.scalars(_NEXT_IDS, {"count": count}))
    last = connection.scalar(_LAST_ID) or 0
    return range(last + 1, last + 1 + count)


@cache
def _insert_contents(dialect: str) -> Insert:
    return insert(dialect, contents).on_conflict_do_nothing()


def update_records(connection: Connection, records: Sequence[Record]) -> None:
    if records:
        connection.execute(_UPDATE, [{"row": record.id, **record.outcome()} for record in records])


def held(
    connection: Connection, corpus: int, method: int, sites: Collection[str] | None, claim: bool
) -> dict[int, Held]:
    """Return the held documents by id, oldest first.

    With `claim`, the rows are locked, which makes other transactions wait for the verdicts.
    """
    query = select(_row.site, _row.id, _row.original_id).where(
        _row.corpus == corpus, _row.decision == Decision.HELD.value, _row.method == method
    )
    if sites is not None and len(sites) < _MAX_VALUES:
        # The expression keeps SQLite from scanning each site, of which few documents are held.
        query = query.where((_row.site + "").in_(sites))
    query = query.order_by(_row.id)
    rows = connection.execute(query.with_for_update() if claim else query)
    return {id_: Held(site, guess) for site, id_, guess in rows if sites is None or site in sites}


def load_documents(connection: Connection, ids: Collection[int]) -> dict[int, Document]:
    rows = connection.execute(_BY_ID, {"ids": list(ids)}) if ids else ()
    return {id_: Document.unpacked(url, site, body) for id_, url, site, body in rows}


def latest(connection: Connection, corpus: int, site: str, limit: int) -> dict[int, int]:
    """Return the stored size of a site's latest documents that are not dropped, by id."""
    query = _DOCUMENTS.with_only_columns(_row.id, func.length(contents.c.body))
    query = query.where(_row.corpus == corpus, _row.site == site)
    query = query.where(_row.decision + "" != Decision.DROPPED.value)
    rows = connection.execute(query.order_by(_row.id.desc()).limit(limit))
    return {row[0]: row[1] for row in rows}


def load_sketches(connection: Connection, ids: Collection[int], method: int) -> dict[int, bytes]:
    """Return the sketches, by id, of the documents that this method has fingerprinted."""
    query = select(_row.id, _row.sketch).where(_row.id.in_(list(ids)), _row.method == method)
    return {row.id: row.sketch for row in connection.execute(query)}


def load_document(connection: Connection, id: int) -> Document:
    """Return a stored document, whatever its verdict. Raise KeyError if there is none."""
    return load_documents(connection, [id])[id]


def load_verdict(connection: Connection, id: int) -> Verdict:
    """Return a stored verdict, without the passages that differ."""
    row = connection.execute(select(documents).where(_row.id == id)).one()
    original = row.original_id and connection.scalar(
        select(_row.url).where(_row.id == row.original_id)
    )
    head = id, row.url, Decision(row.decision), row.reason, row.original_id, original
    return Verdict(*head, row.similarity, basis=row.basis and Basis(row.basis))


def restore_document(connection: Connection, id: int) -> Verdict:
    """Keep a document because a user says that it is no duplicate, and return its verdict."""
    document = load_document(connection, id)
    record = Record(document.url, document.site, b"", id, reason="restored by a user")
    record.basis = Basis.RESTORED
    update_records(connection, [record])
    return record.verdict()


def redrop_document(
    connection: Connection, id: int, original: int, reason: str, similarity: float | None
) -> None:
    """Undo `restore_document`."""
    values = {"decision": Decision.DROPPED.value, "original_id": original, "reason": reason}
    connection.execute(_UPDATE, {"row": id, "similarity": similarity, "basis": None, **values})


def hold_again(connection: Connection, ids: Collection[int]) -> list[int]:
    """Take back the drops of these documents, and return the ids of those that were dropped."""
    statement = update(documents).where(_row.decision == Decision.DROPPED.value)
    statement = statement.where(_row.original_id.is_not(None)).values(decision=Decision.HELD.value)
    return [
        id_
        for batch in chunked(ids, _MAX_VALUES)
        for id_ in connection.scalars(statement.where(_row.id.in_(batch)).returning(_row.id))
    ]


def move_documents(connection: Connection, ids: Collection[int], corpus: int) -> None:
    """Move documents to another corpus as kept, but without keys, so that none is an original."""
    moved = update(documents).where(_row.id.in_(ids)).values(corpus=corpus)
    kept = moved.values(decision=Decision.KEPT.value, original_id=None, similarity=None)
    connection.execute(kept)


def delete_corpus(connection: Connection, corpus: int) -> None:
    """Remove a corpus's documents, and the contents that no other corpus uses."""
    connection.execute(delete(document_keys).where(_key.corpus == corpus))
    ours = select(_row.content).where(_row.corpus == corpus)
    unused = ours.except_(select(_row.content).where(_row.corpus != corpus))
    connection.execute(delete(contents).where(contents.c.address.in_(unused)))
    connection.execute(delete(documents).where(_row.corpus == corpus))
