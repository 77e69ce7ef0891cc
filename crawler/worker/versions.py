"""What earlier crawls had at a URL, for an incremental crawl."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from crawler.frontier.entry import OUTPUT, Entry, Kind, State
from crawler.messages import Fetch, Unchanged, Visit
from crawler.store import responses, urls
from fingerprints import Document
from fingerprints.storing.store import load_document


class Versions:
    def __init__(self, connection: Connection, earlier: Sequence[int]) -> None:
        self._connection, self._earlier = connection, earlier

    def kept_before(self) -> list[Entry]:
        """The last crawl's pages. They go first, so that originals stay originals."""
        kept = urls.in_state(self._connection, self._earlier[0], State.KEPT)
        return [Entry(e.url, e.site, e.kind, e.parent, e.depth, priority=1) for e in kept]

    def conditional(self, fetch: Fetch) -> Fetch:
        if fetch.kind is Kind.PROBE or not (last := self._last(fetch.url)):
            return fetch
        stored = responses.load(self._connection, last[1])
        return fetch._replace(etag=stored.etag, modified=stored.modified)

    def revisit(self, answer: Unchanged) -> Visit | None:
        """The stored page, as if it had been sent again. It is judged anew like any other."""
        if not (last := self._last(answer.url)):
            return None
        stored = responses.load(self._connection, last[1])
        document = load_document(self._connection, last[1])
        visit = Visit(answer.url, answer.status, document=document, links=stored.links)
        return replace(visit, etag=stored.etag, modified=stored.modified)

    def was_output(self, document: Document) -> bool:
        """Whether the user has had this very page from the last crawl that fetched its URL."""
        last = self._last(document.url)
        if last is None or last[0] not in OUTPUT:
            return False
        return load_document(self._connection, last[1]).digest == document.digest

    def _last(self, url: str) -> tuple[State, int] | None:
        for crawl, _, entry in urls.history(self._connection, url):
            if crawl in self._earlier and entry.document is not None:
                return entry.state, entry.document
            if crawl in self._earlier and entry.status in (404, 410):
                break
        return None
