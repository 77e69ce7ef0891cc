"""What earlier crawls had at a URL, for an incremental crawl."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from crawler.engine.entry import OUTPUT, Entry, Kind, State
from crawler.engine.events import NoPage, Page, Unchanged
from crawler.store import responses, urls
from fingerprints import Document
from fingerprints.storing.store import load_document


class Versions:
    def __init__(self, connection: Connection, earlier: Sequence[int]) -> None:
        self._connection, self._earlier = connection, earlier

    def kept_before(self) -> list[Entry]:
        """The last crawl's pages. They go first, so that originals stay originals."""
        kept = (
            e for n in self._earlier[:1] for e in urls.in_state(self._connection, n, State.KEPT)
        )
        linked = (entry for entry in kept if entry.kind is not Kind.REQUEST)
        return [Entry(e.url, e.site, e.kind, e.parent, e.depth, priority=1) for e in linked]

    def validators(self, entry: Entry) -> tuple[str | None, str | None]:
        if entry.is_repeat or not (last := self._last(entry.url)):
            return None, None
        stored = responses.load(self._connection, last[1])
        return stored.etag, stored.modified

    def revisit(self, answer: Unchanged) -> Page | NoPage:
        """The stored page, as if it had been sent again. It is judged anew like any other."""
        if not (last := self._last(answer.url)):
            return NoPage(answer.url, answer.status, reason="HTTP 304 without cause")
        stored = responses.load(self._connection, last[1])
        document = load_document(self._connection, last[1])
        page = Page(answer.url, answer.status, document=document, links=stored.links)
        return replace(page, etag=stored.etag, modified=stored.modified, items=stored.items)

    def last_output(self, url: str) -> Document | None:
        """What the last crawl that fetched a URL has given the user for it."""
        last = self._last(url)
        return load_document(self._connection, last[1]) if last and last[0] in OUTPUT else None

    def _last(self, url: str) -> tuple[State, int] | None:
        for crawl, _, entry in urls.history(self._connection, url) if self._earlier else ():
            if crawl in self._earlier and entry.document is not None:
                return entry.state, entry.document
            if crawl in self._earlier and entry.status in (404, 410):
                break
        return None
