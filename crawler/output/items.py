"""The item of dustcrawl's own spiders."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, select

from crawler.frontier.entry import State
from crawler.store.crawls import Crawl
from crawler.store.database import explained
from crawler.store.schema import responses, urls
from fingerprints import Document
from fingerprints.storing.store import load_documents

_BATCH = 100


def page_item(document: Document) -> dict[str, Any]:
    return {"url": document.url, "title": document.title, "text": document.text}


def stored_items(connection: Connection, crawl: Crawl) -> Iterator[dict[str, Any]]:
    """A crawl's output again. Pages that an unfinished crawl still holds count as kept."""
    query = select(urls.c.document, urls.c.state, urls.c.original, responses.c.fields)
    query = query.join_from(urls, responses, urls.c.document == responses.c.document)
    query = query.where(
        urls.c.crawl == crawl.id, urls.c.state.in_((State.KEPT, State.FLAGGED, State.HELD))
    )
    query = query.order_by(urls.c.document).execution_options(yield_per=_BATCH)
    with explained(connection.engine.url):
        for rows in connection.execute(query).partitions():
            documents = load_documents(connection, [row.document for row in rows])
            for document, state, original, fields in rows:
                item = page_item(documents[document]) | (fields or {})
                if crawl.flagging:
                    item["duplicate_of"] = original if state == State.FLAGGED else None
                yield item
