"""What a crawl has seen of its sites, in the form that the findings need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection, select

from crawler.engine.frontier.links import targets
from crawler.engine.url import PAGES, Entry, State
from crawler.store import responses, urls
from crawler.store.schema import responses as response_table
from crawler.store.schema import urls as url_table
from fingerprints import Document
from fingerprints.storing.schema import documents
from fingerprints.storing.store import load_document


class Head(NamedTuple):
    title: str
    canonical: str | None
    noindex: bool | None


class Survey:
    def __init__(self, connection: Connection, crawl: int) -> None:
        self._connection, self._crawl = connection, crawl
        found = urls.matching(connection, url_table.c.crawl == crawl)
        self.entries = {entry.url: entry for entry in sorted(found, key=lambda entry: entry.url)}
        self.pages = [entry for entry in self.entries.values() if entry.state in PAGES]

    @cached_property
    def heads(self) -> dict[int | None, Head]:
        """By document."""
        row, heads = response_table.c, dict[int | None, Head]()
        query = select(row.document, documents.c.title, row.details).where(row.crawl == self._crawl)
        query = query.join_from(response_table, documents, documents.c.id == row.document)
        for id_, title, packed in self._connection.execute(query.execution_options(yield_per=500)):
            said = responses.details_of(packed)
            heads[id_] = Head(title, said.get("canonical"), said.get("noindex"))
        return heads

    def document(self, entry: Entry) -> Document:
        return load_document(self._connection, entry.document or 0)

    def hops(self, entry: Entry) -> list[Entry]:
        """The entry and where its redirects lead, as far as they were followed or until a loop."""
        hops = [entry]
        while hops[-1].state is State.REDIRECTED and hops[-1] not in hops[:-1]:
            url = hops[-1].original or ""
            hops.append(self.entries.get(url) or Entry(url, ""))
        return hops

    def linking_to(self, wanted: Container[str]) -> dict[str, list[str]]:
        """For each of those URLs, the fetched pages that link to it."""
        found, row = defaultdict(list), response_table.c
        addresses = {page.document: page.url for page in self.pages}
        query = select(row.document, row.links).where(row.crawl == self._crawl)
        for id_, packed in self._connection.execute(query.execution_options(yield_per=500)):
            if address := addresses.get(id_):
                for url in targets(responses.unpacked(packed), address):
                    if url in wanted:
                        found[url].append(address)
        return found
