"""The evidence that outlasts a process: what is volatile, and the variants that a family shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select, update

from fingerprints.judging.evidence import Variant
from fingerprints.judging.volatility import Volatility
from fingerprints.storing.schema import documents, variants, volatilities
from fingerprints.storing.statements import insert
from fingerprints.storing.store import Record
from fingerprints.verdict import Decision

FAMILY = 3
"""Values at one place of otherwise equal pages from which that place is their content."""


def load_volatility(connection: Connection, site: str) -> Volatility:
    stored = connection.scalar(select(volatilities.c.evidence).where(volatilities.c.site == site))
    return Volatility.loads(stored) if stored else Volatility()


def save_volatility(connection: Connection, site: str, volatility: Volatility) -> None:
    row = {"site": site, "evidence": volatility.dumps()}
    statement = insert(connection.dialect.name, volatilities).values(row)
    connection.execute(statement.on_conflict_do_update(index_elements=["site"], set_=row))


def veto(connection: Connection, corpus: int, found: Sequence[Variant]) -> tuple[bool, list[int]]:
    """Note a pair's values. Returns whether a family differs there, and the drops taken back."""
    row, values, dropped = variants.c, defaultdict(set), defaultdict(set)
    query = select(row.place, row.value, row.document_id)
    query = query.where(row.corpus == corpus, row.place.in_([variant.place for variant in found]))
    for place, value, document in connection.execute(query):
        values[place].add(value)
        dropped[place].add(document)
    news = {
        (place, value) for place, *pair in found for value in pair if len(values[place]) < FAMILY
    }
    _insert(
        connection,
        corpus,
        ((place, value, 0) for place, value in news if value not in values[place]),
    )
    vetoed = [place for place, *pair in found if len(values[place].union(pair)) >= FAMILY]
    if not (ids := {id_ for place in vetoed for id_ in dropped[place] if id_}):
        return bool(vetoed), []
    connection.execute(
        variants.delete().where(row.corpus == corpus, row.place.in_(vetoed), row.document_id != 0)
    )
    statement = update(documents).where(
        documents.c.id.in_(ids), documents.c.decision == Decision.DROPPED.value
    )
    held = statement.values(decision=Decision.HELD.value).returning(documents.c.id)
    return True, list(connection.scalars(held))


def note_drops(connection: Connection, corpus: int, records: Iterable[Record]) -> None:
    pairs = ((r.id, v) for r in records if r.comparison for v in r.comparison.variants)
    _insert(connection, corpus, ((variant.place, variant.here, id_) for id_, variant in pairs))


def _insert(connection: Connection, corpus: int, found: Iterable[tuple[int, int, int]]) -> None:
    if rows := [
        {"corpus": corpus, "place": p, "value": v, "document_id": d} for p, v, d in sorted(found)
    ]:
        connection.execute(insert(connection.dialect.name, variants).on_conflict_do_nothing(), rows)
