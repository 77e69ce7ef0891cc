"""What a crawl has seen of its sites, in the form that the findings need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

from more_itertools import map_reduce
from sqlalchemy import Connection, select

from crawler.engine.frontier.links import targets
from crawler.engine.statuses import INCONCLUSIVE
from crawler.engine.url import PAGES, Entry, State
from crawler.engine.walls.likeness import DOWN
from crawler.store import earlier, responses, urls
from crawler.store.schema import responses as response_table
from crawler.store.schema import urls as url_table
from fingerprints import Document
from fingerprints.storing.schema import documents
from fingerprints.storing.store import load_document


class Head(NamedTuple):
    title: str
    canonical: str | None
    noindex: bool | None


def redirects(entry: Entry) -> bool:
    """Whether a URL is a redirect. Many that lead to one place are stored as walled."""
    is_detour = entry.state is State.WALLED and entry.original and entry.document is None
    return entry.state is State.REDIRECTED or bool(is_detour)


class Survey:
    def __init__(self, connection: Connection, crawl: int) -> None:
        self._connection, self._crawl = connection, crawl
        found = urls.matching(connection, url_table.c.crawl == crawl)
        self.entries = {entry.url: entry for entry in sorted(found, key=lambda entry: entry.url)}
        self.pages = [entry for entry in self.entries.values() if entry.state in PAGES]
        self._sites_up = {page.site for page in self.pages}

    @cached_property
    def heads(self) -> dict[int | None, Head]:
        """The title, canonical URL and noindex of each page, by its document."""
        row, heads = response_table.c, dict[int | None, Head]()
        query = select(row.document, documents.c.title, row.details).where(row.crawl == self._crawl)
        query = query.join_from(response_table, documents, documents.c.id == row.document)
        for id_, title, packed in self._connection.execute(query.execution_options(yield_per=500)):
            said = responses.details_of(packed)
            heads[id_] = Head(title, said.get("canonical"), said.get("noindex"))
        return heads

    @cached_property
    def were_broken(self) -> dict[str, str]:
        """The errors of URLs that this crawl has left and an earlier one has found broken."""
        left = map_reduce((e for e in self.entries.values() if e.is_left), lambda e: e.site)
        found: dict[str, str] = {}
        for site, entries in left.items():
            broken = earlier.fetched(self._connection, self._crawl, site).broken
            found |= {entry.url: broken[entry.url] for entry in entries if entry.url in broken}
        return found

    def fails(self, entry: Entry) -> bool:
        """Whether a URL gave an error of its own, and not for its server being down or closed."""
        if entry.state is not State.FAILED or entry.status in INCONCLUSIVE:
            return False
        if entry.status is None:  # Such as a bad certificate. Only links and seeds have a likeness.
            return entry.likeness != DOWN and not entry.is_accessory
        return entry.status < 500 or entry.site in self._sites_up

    def document(self, entry: Entry) -> Document:
        return load_document(self._connection, entry.document or 0)

    def hops(self, entry: Entry) -> list[Entry]:
        """Return an entry and those that its redirects lead to, up to the end or to a loop."""
        hops = [entry]
        while redirects(hops[-1]) and hops[-1] not in hops[:-1]:
            url = hops[-1].original or ""
            hops.append(self.entries.get(url) or Entry(url, ""))
        return hops

    def linking_to(self, wanted: Container[str]) -> dict[str, list[str]]:
        """Return for each of the wanted URLs the fetched pages that link to it."""
        found, row = defaultdict(list), response_table.c
        addresses = {page.document: page.url for page in self.pages}
        query = select(row.document, row.links).where(row.crawl == self._crawl)
        for id_, packed in self._connection.execute(query.execution_options(yield_per=500)):
            if address := addresses.get(id_):
                for url in targets(responses.unpacked(packed), address):
                    if url in wanted:
                        found[url].append(address)
        return found
