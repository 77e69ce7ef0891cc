"""Stores which software each site runs, and how rules and families have fared on each site.

Software is recognized by the structure of a site's pages: the set of their places, as hashes.
"""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, delete, or_, select

from crawler.engine.leaving.kin import Report
from crawler.store.schema import programs, reports
from dust.rules import notation
from fingerprints.words import signed_hash

KEYS = 4
"""The lowest hashes of a structure that it is indexed by. A similar one shares most of them."""
ALIKE = 0.6
"""The share of their places that two structures of one program have in common."""
CANDIDATES = 20
"""Structures under one key that are compared."""
LATEST = 400
"""Reports that one site reads, so that its time does not grow with the number of sites."""


def find(connection: Connection, site: str, places: Collection[int]) -> int:
    """Return the id of the program with a similar structure, or store a new one."""
    row, ours, keys = programs.c, set(places), sorted(places)[:KEYS]
    queries = (select(row.id, row.places).where(row.key == key).limit(CANDIDATES) for key in keys)
    found = (one for query in queries for one in connection.execute(query))
    alike = [id_ for id_, its in found if len(ours & set(its)) >= ALIKE * len(ours.union(its))]
    if alike:
        return int(min(alike))
    id_ = signed_hash(json.dumps(sorted(places)).encode())
    rows = [{"key": key, "site": site, "id": id_, "places": sorted(places)} for key in keys]
    connection.execute(delete(programs).where(row.key.in_(keys), row.site == site))
    connection.execute(programs.insert(), rows)
    return id_


def latest(connection: Connection, crawl: int, program: int, but: str) -> list[Report]:
    """Return the latest reports on a program that are final or of this crawl, except a site's."""
    row = reports.c
    query = select(*row["key", "notation", "size", "is_refuted", "is_audited"])
    query = query.where(row.program == program, row.site != but)
    query = query.where(or_(row.is_audited, row.is_refuted, row.of_crawl == crawl))
    rows = connection.execute(query.order_by(row.at.desc()).limit(LATEST))
    return [Report(key, table and notation.from_table(table), *rest) for key, table, *rest in rows]


def save(
    connection: Connection, crawl: int, site: str, program: int, told: Sequence[Report]
) -> None:
    """Replace a site's reports."""
    connection.execute(delete(reports).where(reports.c.site == site))
    shared = {"site": site, "program": program, "of_crawl": crawl, "at": time.time()}
    rows = []
    for report in told:
        row = report._asdict()
        rule = row.pop("rule")
        rows.append(row | shared | {"notation": rule and notation.to_table(rule)})
    if rows:
        connection.execute(reports.insert(), rows)


def has_shared(connection: Connection, crawl: int) -> bool:
    """Return whether any audit of a crawl has counted the checks of other sites."""
    shared = select(reports.c.key).where(reports.c.of_crawl == crawl, reports.c.is_shared)
    return connection.scalar(shared.limit(1)) is not None
