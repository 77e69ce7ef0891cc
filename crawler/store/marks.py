"""What a user has said about single URLs. Marks outlast crawls."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select, update

from crawler.store.database import key_of
from crawler.store.schema import marks
from dust.url import site_of


class Mark(NamedTuple):
    url: str
    same_as: str | None
    """None says that it is no duplicate."""
    before: dict[str, dict[str, Any]] | None = None
    """By crawl, the columns of the URL's row that the mark has changed."""

    @property
    def in_words(self) -> str:
        return f"the same as {self.same_as}" if self.same_as else "not a duplicate"


def of_sites(connection: Connection, sites: Collection[str]) -> dict[str, dict[str, str | None]]:
    """Return by site what each marked URL is the same as in the end; None if it is restored."""
    found: dict[str, dict[str, str | None]] = {site: {} for site in sites}
    query = select(marks.c.site, marks.c.url, marks.c.same_as).where(marks.c.site.in_(list(sites)))
    rows = connection.execute(query).all()
    onward = select(marks.c.url, marks.c.same_as).where(marks.c.same_as.is_not(None))
    leads = {row.url: row.same_as for row in connection.execute(onward)} if rows else {}
    for site, url, same_as in rows:
        for _ in leads:
            if same_as not in leads:
                break
            same_as = leads[same_as]
        found[site][url] = same_as
    return found


def find(connection: Connection, url: str) -> Mark | None:
    row = connection.execute(select(*marks.c[Mark._fields]).where(_is_of(url))).first()
    return Mark._make(row) if row else None


def every(connection: Connection) -> list[Mark]:
    query = select(*marks.c["url", "same_as"]).order_by(marks.c.url)
    return [Mark(*row) for row in connection.execute(query)]


def add(connection: Connection, mark: Mark) -> None:
    row = {"site": site_of(mark.url), "key": key_of(mark.url), **mark._asdict()}
    connection.execute(marks.insert(), row)


def remember(connection: Connection, mark: Mark, crawl: int, values: dict[str, Any]) -> None:
    """Store with a mark the columns of its URL's row that it is about to change in a crawl."""
    before = {**(mark.before or {}), str(crawl): values}
    connection.execute(update(marks).where(_is_of(mark.url)).values(before=before))


def remove(connection: Connection, url: str) -> None:
    connection.execute(delete(marks).where(_is_of(url)))


def _is_of(url: str) -> ColumnElement[bool]:
    return (marks.c.site == site_of(url)) & (marks.c.key == key_of(url))
