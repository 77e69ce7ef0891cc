"""What is kept of a response beside its document: links, validators and items."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select
from sqlalchemy.exc import NoResultFound

from crawler.engine.entry import OUTPUT, UNCHANGED, Links, State
from crawler.engine.events import usual_item
from crawler.store.crawls import Crawl
from crawler.store.database import explained
from crawler.store.schema import responses, urls
from fingerprints import Document
from fingerprints.storing.store import load_document

_INSERT = insert(responses)
_SELECT = select(responses).where(responses.c.document == bindparam("document"))


class Stored(NamedTuple):
    document: int
    links: Links
    etag: str | None
    modified: str | None
    fields: Mapping[str, Any] | None
    items: str | None = None

    def items_of(self, document: Document) -> list[dict[str, Any]]:
        return [usual_item(document)] if self.items is None else json.loads(self.items)


def save(connection: Connection, crawl: int, stored: Iterable[Stored]) -> None:
    rows = [one._asdict() | {"crawl": crawl, "links": _packed(one.links)} for one in stored]
    if rows:
        connection.execute(_INSERT, rows)


def load(connection: Connection, document: int) -> Stored:
    row = connection.execute(_SELECT, {"document": document}).one()
    return Stored(
        document, unpacked(row.links), row.etag, row.modified, row.fields, row._mapping["items"]
    )


def latest(connection: Connection, crawl: int, most: int) -> list[Stored]:
    """A crawl's last pages, in the order of their arrival."""
    query = select(responses.c.document).where(responses.c.crawl == crawl)
    ids = connection.scalars(query.order_by(responses.c.document.desc()).limit(most)).all()
    return [load(connection, document) for document in reversed(ids)]


def output(
    connection: Connection, crawl: Crawl, complain: Callable[[str], None], so_far: bool = False
) -> Iterator[dict[str, Any]]:
    """A crawl's items again. Held pages count as kept, except in the output `so_far`."""
    url = urls.c
    query = select(url.url, url.document, url.state, url.original).order_by(url.document)
    query = query.where(url.crawl == crawl.id, url.state.in_((*OUTPUT, State.HELD)))
    if so_far:
        query = query.where(url.state != State.HELD, ~url.reason.endswith(UNCHANGED))
    with explained(connection.engine.url):
        for row in connection.execute(query.execution_options(yield_per=100)):
            try:
                stored = load(connection, row.document)
                items = stored.items_of(load_document(connection, row.document))
            except (zlib.error, ValueError, TypeError, KeyError, NoResultFound):
                complain(f"the stored page of {row.url} is damaged, and was left out")
                continue
            original = row.original if row.state == State.FLAGGED else None
            flag = {"duplicate_of": original} if crawl.flagging else {}
            yield from (item | {**(stored.fields or {}), **flag} for item in items)


def unpacked(packed: bytes) -> Links:
    base, *hrefs = zlib.decompress(packed).decode().split("\0")
    return Links(base, tuple(hrefs))


def _packed(links: Links) -> bytes:
    return zlib.compress("\0".join([links.base, *links.hrefs]).encode(), 1)
