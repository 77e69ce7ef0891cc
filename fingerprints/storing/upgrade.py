"""Fingerprints that an earlier release stored."""

from __future__ import annotations

from more_itertools import chunked
from sqlalchemy import Connection, bindparam, func, select, update

from fingerprints.methods.default import Default
from fingerprints.sketches import SAMPLES
from fingerprints.storing.schema import documents
from fingerprints.storing.store import load_documents

_BATCH = 256


def add_simhashes(connection: Connection) -> None:
    """Give a SimHash to each of the default method's documents that lacks one."""
    method, row = Default(), documents.c
    query = select(row.id, row.sketch)
    query = query.where(row.method == method.identity, func.length(row.sketch) == SAMPLES)
    for rows in chunked(connection.execute(query).all(), _BATCH):
        loaded = load_documents(connection, [one.id for one in rows])
        sketches = [
            {"row": r.id, "sketch": r.sketch + loaded[r.id].simhash.to_bytes(8)} for r in rows
        ]
        connection.execute(update(documents).where(row.id == bindparam("row")), sketches)
