"""Documents, their keys and their verdicts in SQL. Nothing here commits."""

from __future__ import annotations

import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from sqlalchemy import Connection, Executable, bindparam, delete, insert, select, text, update
from sqlalchemy.dialects import postgresql, sqlite

from fingerprints.blocks import Block, Kind, Zone
from fingerprints.document import Document
from fingerprints.storing.schema import contents, document_keys, documents
from fingerprints.verdict import Comparison, Decision, Verdict

_MAX_SITES = 1000  # in one statement
_KINDS, _ZONES = list(Kind), list(Zone)
_row, _key = documents.c, document_keys.c

_CANDIDATES = (
    select(_key.key, _row.id, _row.url, _row.site, _row.decision, _row.sketch, _row.original_id)
    .join_from(document_keys, documents, _key.document_id == _row.id)
    .where(_key.scope == bindparam("scope"), _key.key.in_(bindparam("keys", expanding=True)))
    .where(_row.method == bindparam("method"))
)
_DOCUMENTS = select(_row.id, _row.url, _row.site, contents.c.body).join_from(
    documents, contents, _row.content == contents.c.address
)
_BY_ID = _DOCUMENTS.where(_row.id.in_(bindparam("ids", expanding=True)))
_INSERT = insert(documents).returning(_row.id, sort_by_parameter_order=True)
_UPDATE = update(documents).where(_row.id == bindparam("row"))
_INSERT_KEYS = insert(document_keys)
_INSERT_CONTENTS = {
    "sqlite": sqlite.insert(contents).on_conflict_do_nothing(),
    "postgresql": postgresql.insert(contents).on_conflict_do_nothing(),
}
_LOCK = text("SELECT count(pg_advisory_xact_lock(key)) FROM unnest(CAST(:keys AS bigint[])) AS key")


@dataclass(eq=False)
class Entry:
    """A row of `documents` while it is judged, or while others are judged against it."""

    url: str
    site: str
    sketch: bytes
    id: int = 0
    """Zero until it is stored."""
    decision: Decision = Decision.KEPT
    original: Entry | None = None
    reason: str = ""
    comparison: Comparison | None = None
    document: Document | None = None
    keys: list[int] = field(default_factory=list)
    exact_keys: list[int] = field(default_factory=list)

    def verdict(self) -> Verdict:
        original, found = self.original, self.comparison
        return Verdict(
            self.id,
            self.url,
            self.decision,
            self.reason,
            *((original.id, original.url) if original else (None, None)),
            *((found.similarity, found.only_here, found.only_there) if found else (None, (), ())),
        )

    def outcome(self) -> dict[str, Any]:
        return {
            "decision": self.decision.value,
            "original_id": self.original.id if self.original else None,
            "reason": self.reason,
            "similarity": self.comparison.similarity if self.comparison else None,
        }


def lock(connection: Connection, scope: int, keys: Iterable[int]) -> None:
    """Make other transactions with one of these keys wait. SQLite has one writer anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(_LOCK, {"keys": sorted({key ^ scope for key in keys})})


def buckets(
    connection: Connection, scope: int, method: int, keys: Collection[int]
) -> defaultdict[int, list[Entry]]:
    """The stored documents under each key."""
    found: defaultdict[int, list[Entry]] = defaultdict(list)
    entries: dict[int, Entry] = {}
    guesses: dict[int, int] = {}
    rows = connection.execute(_CANDIDATES, {"scope": scope, "method": method, "keys": list(keys)})
    for key, id_, url, site, decision, sketch, original_id in rows.all():
        if id_ not in entries:
            entries[id_] = Entry(url, site, sketch, id_, Decision(decision))
            if original_id:
                guesses[id_] = original_id
        found[key].append(entries[id_])
    for id_, original_id in guesses.items():
        entries[id_].original = entries.get(original_id)
    return found


def insert_entries(
    connection: Connection, scope: int, method: int, entries: Sequence[Entry]
) -> None:
    """Store new entries with their content and keys, and give them their ids."""
    rows, bodies = [], {}
    for entry in entries:
        assert entry.document
        body = _serialized(entry.document)
        address = blake2b(body, digest_size=16).digest()
        bodies[address] = body
        rows.append(
            {"scope": scope, "url": entry.url, "site": entry.site, "title": entry.document.title}
            | {"content": address, "method": method, "sketch": entry.sketch, **entry.outcome()}
        )
    connection.execute(
        _INSERT_CONTENTS[connection.dialect.name],
        [{"address": key, "body": zlib.compress(bodies[key], 1)} for key in sorted(bodies)],
    )
    waiting = [entry for entry in entries if entry.original and not entry.original.id]
    for entry, id_ in zip(entries, connection.scalars(_INSERT, rows).all(), strict=True):
        entry.id = id_
    update_entries(connection, waiting)
    keys = [{"scope": scope, "key": key, "document_id": e.id} for e in entries for key in e.keys]
    if keys:
        connection.execute(_INSERT_KEYS, keys)


def update_entries(connection: Connection, entries: Sequence[Entry]) -> None:
    if entries:
        connection.execute(_UPDATE, [{"row": entry.id, **entry.outcome()} for entry in entries])


def held(
    connection: Connection, scope: int, method: int, sites: Collection[str] | None, claim: bool
) -> dict[str, dict[int, int | None]]:
    """By site, the ids of held documents, oldest first, each with that of its guessed original.

    To `claim` them makes other transactions wait for their verdicts.
    """
    query = select(_row.site, _row.id, _row.original_id).where(
        _row.scope == scope, _row.decision == Decision.HELD.value, _row.method == method
    )
    if sites is not None and len(sites) < _MAX_SITES:
        # The expression keeps SQLite from scanning each site, of which few documents are held.
        query = query.where((_row.site + "").in_(sites))
    query = query.order_by(_row.id)
    found: dict[str, dict[int, int | None]] = {}
    for site, id_, guess in connection.execute(query.with_for_update() if claim else query):
        if sites is None or site in sites:
            found.setdefault(site, {})[id_] = guess
    return found


def load_many(connection: Connection, ids: Collection[int]) -> dict[int, Document]:
    return _documents(connection, _BY_ID, ids=list(ids)) if ids else {}


def load_latest(
    connection: Connection, scope: int, site: str, after: int, limit: int
) -> dict[int, Document]:
    query = _DOCUMENTS.where(_row.scope == scope, _row.site == site, _row.id > after)
    return _documents(connection, query.order_by(_row.id.desc()).limit(limit))


def load(connection: Connection, id: int) -> Document:
    """A stored document, whatever its verdict. Raises KeyError if there is none."""
    return load_many(connection, [id])[id]


def restore(connection: Connection, id: int) -> Verdict:
    """Keep a document because a user says that it is no duplicate. Raises KeyError likewise."""
    document = load(connection, id)
    entry = Entry(document.url, document.site, b"", id, reason="restored by a user")
    update_entries(connection, [entry])
    return entry.verdict()


def delete_scope(connection: Connection, scope: int) -> None:
    """Remove a scope's documents, and the contents that no other scope uses."""
    connection.execute(delete(document_keys).where(_key.scope == scope))
    ours = select(_row.content).where(_row.scope == scope)
    unused = ours.except_(select(_row.content).where(_row.scope != scope))
    connection.execute(delete(contents).where(contents.c.address.in_(unused)))
    connection.execute(delete(documents).where(_row.scope == scope))


def _documents(connection: Connection, query: Executable, **values: Any) -> dict[int, Document]:
    rows = connection.execute(query, values)
    return {id_: _deserialized(url, site, zlib.decompress(body)) for id_, url, site, body in rows}


def _serialized(document: Document) -> bytes:
    """JSON, and then the texts. NUL separates them, since no text contains it."""
    texts, *columns = list(zip(*document.blocks, strict=True)) or [()] * len(Block._fields)
    head = [document.title, document.media_type, document.unreadable, document.shell, *columns]
    return "\0".join([json.dumps(head, separators=(",", ":")), *texts]).encode()


def _deserialized(url: str, site: str, body: bytes) -> Document:
    head, *texts = body.decode().split("\0")
    title, media_type, unreadable, shell, kinds, zones, places, linked = json.loads(head)
    kinds, zones = map(_KINDS.__getitem__, kinds), map(_ZONES.__getitem__, zones)
    blocks = tuple(map(Block, texts, kinds, zones, places, linked))
    return Document(url, site, title, blocks, media_type, unreadable, shell)
