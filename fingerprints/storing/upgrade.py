"""Upgrade the fingerprints and verdicts that an earlier release stored."""

from __future__ import annotations

from more_itertools import chunked
from sqlalchemy import Connection, bindparam, case, func, inspect, select, update

from fingerprints.methods.default import Default
from fingerprints.sketches import SAMPLES
from fingerprints.storing.schema import documents
from fingerprints.storing.store import load_documents
from fingerprints.verdict import Basis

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


def add_bases(connection: Connection) -> None:
    """Add the column `basis`, and fill it from the reasons that earlier releases wrote."""
    if "basis" in {column["name"] for column in inspect(connection).get_columns("documents")}:
        return
    connection.exec_driver_sql("ALTER TABLE documents ADD COLUMN basis TEXT")
    reason = documents.c.reason
    basis = case(
        (reason == "an exact copy", Basis.EXACT_COPY.value),
        (reason == "restored by a user", Basis.RESTORED.value),
        (reason == "protected", Basis.PROTECTED.value),
        (reason.startswith("the same page, but its items differ in"), Basis.OTHER_ITEMS.value),
    )
    connection.execute(update(documents).where(basis.is_not(None)).values(basis=basis))
