"""Merge the results of several stores, grouping each page with its copies without reading text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import select

from crawler.store import urls
from crawler.tools.search.grains import MAX_MISMATCHES, mismatches
from crawler.tools.search.index import SEARCHED, SearchIndex
from crawler.tools.search.ranking import Candidate
from dust.url import site_of
from fingerprints.storing.schema import documents

SPARE = 3
"""Candidates that are looked at for each result and store, since a copy may score a little less."""


@dataclass(frozen=True)
class Hit:
    candidate: Candidate
    url: str
    title: str
    clusters: Mapping[int, int]
    """By store: the cluster of this URL, where that store knows its content."""


def is_copy(a: Hit, b: Hit) -> bool:
    """Return whether two hits have one content: by a store that knows both, or else by grains."""
    if both := a.clusters.keys() & b.clusters.keys():
        return any(a.clusters[store] == b.clusters[store] for store in both)
    different = mismatches(a.candidate.grains, b.candidate.grains)
    if site_of(a.url) == site_of(b.url):  # where look-alikes are often different things
        return not different and a.title == b.title
    return different <= MAX_MISMATCHES


def merged(
    indexes: Sequence[SearchIndex], ranking: Iterator[Candidate], most: int
) -> list[list[Hit]]:
    """Return the `most` best groups of copies, each with its best page first."""
    groups: list[list[Hit]] = []
    while len(groups) < most and (batch := list(islice(ranking, SPARE * most * len(indexes)))):
        for hit in filter(None, (_hit(indexes, candidate) for candidate in batch)):
            # Only a group's first page is compared, so small differences cannot add up.
            if group := next((group for group in groups if is_copy(group[0], hit)), None):
                group.append(hit)
            elif len(groups) < most:
                groups.append([hit])
    return groups


def _hit(indexes: Sequence[SearchIndex], candidate: Candidate) -> Hit | None:
    """Return a candidate with its URL and clusters, or None if it has since been dropped."""
    query = select(documents.c.url, documents.c.title).where(documents.c.id == candidate.document)
    url, title = indexes[candidate.store].connection.execute(query).one()
    entries = [urls.find(index.connection, index.crawl.id, url) for index in indexes]
    if not (own := entries[candidate.store]) or own.state not in SEARCHED:
        return None
    clusters = {store: e.cluster for store, e in enumerate(entries) if e and e.cluster is not None}
    return Hit(candidate, url, title, clusters)
