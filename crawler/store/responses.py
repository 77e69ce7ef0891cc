"""What is kept of a response beside its document: links, validators and items."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from operator import itemgetter
from typing import Any

from more_itertools import map_reduce
from sqlalchemy import ColumnElement, Connection, bindparam, insert, null, select
from sqlalchemy.exc import NoResultFound

from crawler.engine.causes import NOT_IN_FEED, Cause
from crawler.engine.fields import aliases_of
from crawler.engine.omission import NOTHING, Omission
from crawler.engine.storage import Stored
from crawler.engine.url import ALIASES, OUTPUT, Links, State
from crawler.store import topics
from crawler.store.crawls import Crawl
from crawler.store.database import explained
from crawler.store.schema import responses, stale_pages, urls
from crawler.store.urls import has_cause
from fingerprints import Document
from fingerprints.storing.statements import insert_rows
from fingerprints.storing.store import load_document, load_documents

WAS_OUTPUT = urls.c.state.in_(OUTPUT) & ~has_cause(*NOT_IN_FEED)
"""Whether a URL's page has gone to its crawl's feed."""
_INSERT = insert(responses)
_UPDATE = responses.update().where(responses.c.document == bindparam("id"))
_in_order = itemgetter(*responses.c.keys())
_SELECT = select(responses).where(responses.c.document == bindparam("document"))


def save(connection: Connection, crawl: int, stored: Iterable[Stored]) -> None:
    insert_rows(connection, _INSERT, [_row(one, crawl) for one in stored])


def _row(one: Stored, crawl: int) -> tuple[Any, ...]:
    fields = None if one.fields is None else json.dumps(one.fields)
    details = zlib.compress(json.dumps(one.details).encode(), 1)
    row = one._asdict() | {"crawl": crawl, "links": _packed(one.links)}
    row["omission"] = one.omission and json.dumps(one.omission)
    return _in_order(row | {"fields": fields, "details": details})  # type: ignore[no-any-return]


def load(connection: Connection, document: int) -> Stored:
    row = connection.execute(_SELECT, {"document": document}).one()._mapping
    stored = Stored._make(row[name] for name in Stored._fields)
    links, details = unpacked(row["links"]), details_of(row["details"])
    return stored._replace(links=links, details=details, omission=_omission(row["omission"]))


def shown(connection: Connection, ids: Collection[int]) -> dict[int, Document]:
    """Return pages as their items show them."""
    query = select(responses.c.document, responses.c.omission).where(responses.c.document.in_(ids))
    omissions = {id_: _omission(value) for id_, value in connection.execute(query)}
    pages = load_documents(connection, ids).items()
    return {id_: (omissions.get(id_) or NOTHING).shown(page) for id_, page in pages}


def _omission(value: list[Any] | None) -> Omission | None:
    return Omission(tuple(value[0]), value[1]) if value else None


def set_omission(connection: Connection, stored: Stored) -> None:
    """Store a page's omission, and its version, which may follow from that."""
    values = {"id": stored.document, "omission": stored.omission, "version": stored.version}
    connection.execute(_UPDATE, values)


def set_version(connection: Connection, document: int, version: int) -> None:
    connection.execute(
        responses.update().where(responses.c.document == document), {"version": version}
    )


def stale_output(crawl: Crawl) -> list[ColumnElement[bool]]:
    """Select the stale pages in a crawl's output. A stopped full crawl has only those it met."""
    stale = stale_pages.c
    return [stale.crawl == crawl.id, *([] if crawl.incremental else [stale.is_blocked.is_(True)])]


def output(
    connection: Connection,
    crawl: Crawl,
    wanted: Collection[str],
    complain: Callable[[str], None],
    so_far: bool = False,
    least: float | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield a crawl's items again. Held and stale pages count as kept, unless `so_far`.

    `least` is another threshold of relevance than the crawl's own.
    """
    url, stale = urls.c, stale_pages.c
    own = select(
        url.url, url.document, url.state, url.original, url.is_notice, url.relevance
    ).order_by(url.document)
    is_kept = url.state.in_((*OUTPUT, State.HELD))
    own = own.where(
        url.crawl == crawl.id, is_kept if least is None else topics.in_output(least, is_kept)
    )
    kept_on = select(stale.url, stale.document, null(), null(), null(), null()).where(
        *stale_output(crawl)
    )
    if so_far:
        queries = [own.where(WAS_OUTPUT)]
    else:
        replaced = kept_on.where(stale.site == url.site, stale.key == url.key).exists()
        queries = [own.where(~replaced), kept_on.order_by(stale.document)]
    with explained(connection.engine.url):
        aliases = _aliases(connection, crawl.id) if "aliases" in wanted else None
        rows = (
            row for q in queries for row in connection.execute(q.execution_options(yield_per=100))
        )
        for address, document, state, original, is_notice, relevance in rows:
            try:
                stored = load(connection, document)
                items = stored.items_of(load_document(connection, document), wanted)
            except (zlib.error, ValueError, TypeError, KeyError, NoResultFound):
                complain(f"the stored page of {address} is damaged, and was left out")
                continue
            added = {**(stored.fields or {}), **({"soft_404": True} if is_notice else {})}
            if relevance is not None:
                added["relevance"] = relevance
            if crawl.flagging:
                added["duplicate_of"] = original if state == State.FLAGGED else None
            if aliases is not None:
                added["aliases"] = aliases_of(address, aliases)
            yield from (item | added for item in items)


def _aliases(connection: Connection, crawl: int) -> dict[str, list[str]]:
    query = select(urls.c.original, urls.c.url).where(urls.c.crawl == crawl)
    return map_reduce(
        connection.execute(query.where(urls.c.state.in_(ALIASES))), itemgetter(0), itemgetter(1)
    )


def details_of(packed: bytes | None) -> dict[str, Any]:
    return dict(json.loads(zlib.decompress(packed))) if packed else {}


def unpacked(packed: bytes) -> Links:
    text, _, signs = zlib.decompress(packed).decode().partition("\0\0")
    base, *hrefs = text.split("\0")
    pairs = json.loads(signs or "[]")
    acting = tuple((href, Cause[name]) for href, name in pairs if name)
    return Links(base, tuple(hrefs), acting, tuple(href for href, name in pairs if not name))


def _packed(links: Links) -> bytes:
    """Compress links. No href is empty, so an empty one parts them from signs and guesses."""
    pairs = [(h, sign.name) for h, sign in links.acting] + [(h, "") for h in links.guesses]
    signs = ["", json.dumps(pairs)] if pairs else []
    return zlib.compress("\0".join([links.base, *links.hrefs, *signs]).encode(), 1)
