"""Stores the families of URLs that brought nothing new in a site's last finished crawl."""

from __future__ import annotations

from collections.abc import Iterable

from sqlalchemy import Connection, delete, select

from crawler.engine.leaving.groups.family import FamilyRecord
from crawler.store.schema import families
from fingerprints.storing.statements import insert


def save(connection: Connection, site: str, records: Iterable[FamilyRecord]) -> None:
    if barren := list(records):
        statement = insert(connection.dialect.name, families).values(site=site, barren=barren)
        upsert = statement.on_conflict_do_update(index_elements=["site"], set_={"barren": barren})
        connection.execute(upsert)
    else:
        connection.execute(delete(families).where(families.c.site == site))


def of_site(connection: Connection, site: str) -> list[FamilyRecord]:
    barren = connection.scalar(select(families.c.barren).where(families.c.site == site))
    return [FamilyRecord(shape, tuple(map(tuple, facets))) for shape, facets in barren or ()]
