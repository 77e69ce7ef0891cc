"""What a user has said about single URLs. Marks outlast crawls."""

from __future__ import annotations

from collections.abc import Collection

from sqlalchemy import Connection, delete, select, update

from crawler.store.database import key_of
from crawler.store.schema import marks
from dust.url import site_of


def of_sites(connection: Connection, sites: Collection[str]) -> dict[str, dict[str, str | None]]:
    """By site and marked URL: what it is the same as, or None if it is no duplicate."""
    found: dict[str, dict[str, str | None]] = {site: {} for site in sites}
    query = select(marks.c.site, marks.c.url, marks.c.same_as).where(marks.c.site.in_(list(sites)))
    for site, url, same_as in connection.execute(query):
        found[site][url] = same_as
    return found


def mark(connection: Connection, url: str, same_as: str | None) -> None:
    unmark(connection, url)
    row = {"site": site_of(url), "key": key_of(url), "url": url, "same_as": same_as}
    connection.execute(marks.insert(), row)


def unmark(connection: Connection, url: str) -> bool:
    where = (marks.c.site == site_of(url), marks.c.key == key_of(url))
    return bool(connection.execute(delete(marks).where(*where)).rowcount)


def redirect(connection: Connection, original: str, successor: str) -> None:
    """Move marks to another original, since a crawl follows only one of them at a time."""
    connection.execute(update(marks).where(marks.c.same_as == original).values(same_as=successor))
