"""Read a crawl's pages and links from the store, and find the mirrors among them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from sqlalchemy import Connection, select

from crawler.engine.frontier.links import targets
from crawler.engine.url import State
from crawler.store import responses
from crawler.store.schema import urls
from crawler.tools.overlap.mirrors import LinkGraph, Mirror


def find_mirrors(connection: Connection, crawl: int) -> tuple[list[Mirror], set[str]]:
    """Return the mirrors, and the skipped URLs, which are taken to have their original's page."""
    documents: dict[str, int] = {}
    clusters: dict[str, int] = {}
    originals: dict[str, str] = {}
    skipped: set[str] = set()
    query = select(*urls.c["url", "state", "original", "document", "cluster"])
    query = query.where(urls.c.crawl == crawl).execution_options(yield_per=2000)
    for url, state, original, document, cluster in connection.execute(query):
        if document is not None:
            documents[url], clusters[url] = document, cluster
        if state in (State.DROPPED, State.FLAGGED, State.SKIPPED):
            originals[url] = original
        if state == State.SKIPPED:
            skipped.add(url)
    for url in skipped:
        if originals[url] in documents:
            documents[url], clusters[url] = documents[originals[url]], clusters[originals[url]]

    @lru_cache(maxsize=4096)
    def links(url: str) -> Iterable[str]:
        return targets(responses.load(connection, documents[url]).links, url)

    return LinkGraph(clusters, links).mirrors(originals.items()), skipped
