"""What is kept of a response beside its document: links, validators and item fields."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from crawler.frontier.entry import Links
from crawler.store.schema import responses

_INSERT = insert(responses)
_SELECT = select(responses).where(responses.c.document == bindparam("document"))


class Stored(NamedTuple):
    document: int
    links: Links
    etag: str | None
    modified: str | None
    fields: Mapping[str, Any] | None


def save(connection: Connection, crawl: int, stored: Iterable[Stored]) -> None:
    rows = [one._asdict() | {"crawl": crawl, "links": _packed(one.links)} for one in stored]
    if rows:
        connection.execute(_INSERT, rows)


def load(connection: Connection, document: int) -> Stored:
    row = connection.execute(_SELECT, {"document": document}).one()
    return Stored(document, unpacked(row.links), row.etag, row.modified, row.fields)


def latest(connection: Connection, crawl: int, most: int) -> list[Stored]:
    """A crawl's last pages, in the order of their arrival."""
    query = select(responses.c.document).where(responses.c.crawl == crawl)
    ids = connection.scalars(query.order_by(responses.c.document.desc()).limit(most)).all()
    return [load(connection, document) for document in reversed(ids)]


def unpacked(packed: bytes) -> Links:
    base, *hrefs = zlib.decompress(packed).decode().split("\0")
    return Links(base, tuple(hrefs))


def _packed(links: Links) -> bytes:
    return zlib.compress("\0".join([links.base, *links.hrefs]).encode(), 1)
