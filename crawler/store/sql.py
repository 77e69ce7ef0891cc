"""The engine's `Store`, for one crawl on one connection."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from cachetools import LRUCache
from sqlalchemy import Connection

from crawler.engine.frontier.revisits import Fetched, Last
from crawler.engine.leaving.groups.family import FamilyRecord
from crawler.engine.leaving.kin import Report
from crawler.engine.leaving.rules.record import RuleRecord
from crawler.engine.storage import Lease, Stored
from crawler.engine.url import Entry, Links, State
from crawler.store import (
    crawls,
    earlier,
    families,
    marks,
    programs,
    responses,
    rules,
    sites,
    topics,
    urls,
)
from fingerprints import Document
from fingerprints.storing.index import Index
from fingerprints.storing.sites import Relations
from fingerprints.storing.store import load_document

CACHED_LINKS = 64
"""Pages whose links stay in memory, for the aliases that they represent."""


class SqlStore:
    """`last` is the earlier crawl that this one is compared with."""

    def __init__(
        self,
        connection: Connection,
        crawl: crawls.Crawl,
        last: crawls.Crawl | None = None,
        method: str = "default",
    ) -> None:
        self._connection, self._crawl, self._topic = connection, crawl.id, crawl.topic
        self._last, self._method = last, method
        self._registered: set[str] = set()
        self._links: LRUCache[int | None, Links] = LRUCache(CACHED_LINKS)
        self._fetched_before: LRUCache[str, Fetched] = LRUCache(1)

    def commit(self) -> None:
        self._connection.commit()

    def workers(self) -> int:
        return sites.workers(self._connection, self._crawl)

    def sites(self, with_work: bool) -> Sequence[str]:
        return sites.names(self._connection, self._crawl, with_work)

    def progress(self) -> tuple[int, int]:
        return sites.progress(self._connection, self._crawl)

    def lease(self, site: str) -> Lease:
        sites.register(self._connection, self._crawl, [site])
        return sites.lease(self._connection, self._crawl, site)

    def claim(self, is_free: Callable[[str], bool], most: int) -> list[Lease]:
        return sites.claim(self._connection, self._crawl, is_free, most)

    def save_leases(self, leases: Iterable[Lease]) -> None:
        sites.save(self._connection, leases)

    def let_go(self, lease: Lease) -> None:
        sites.let_go(self._connection, self._crawl, lease)

    def entries(self, site: str) -> list[Entry]:
        return urls.of_site(self._connection, self._crawl, site)

    def starts(self, site: str) -> list[Entry]:
        return urls.starts(self._connection, self._crawl, site)

    def new_entries(self, sites: Collection[str]) -> list[Entry]:
        return urls.in_state(self._connection, self._crawl, State.NEW, sites)

    def save_entries(self, entries: Collection[Entry]) -> None:
        fresh = {entry.site for entry in entries if entry.state is State.NEW} - self._registered
        sites.register(self._connection, self._crawl, fresh)
        self._registered |= fresh
        urls.save(self._connection, self._crawl, entries)

    def count_probe(self) -> None:
        crawls.count_probe(self._connection, self._crawl)

    def index(self, relations: Relations) -> Index:
        return Index(self._connection, self._crawl, self._method, relations, may_probe=True)

    def document(self, id: int) -> Document:
        return load_document(self._connection, id)

    def response(self, id: int) -> Stored:
        return responses.load(self._connection, id)

    def links(self, page: Entry) -> Links:
        if page.document not in self._links:
            self._links[page.document] = self.response(page.document or 0).links
        return self._links[page.document]

    def latest_pages(self, most: int) -> Iterable[Entry]:
        return urls.latest_pages(self._connection, self._crawl, most)

    def save_responses(self, stored: Iterable[Stored]) -> None:
        responses.save(self._connection, self._crawl, stored)

    def set_version(self, id: int, version: int) -> None:
        responses.set_version(self._connection, id, version)

    def set_omission(self, stored: Stored) -> None:
        responses.set_omission(self._connection, stored)

    def last_crawl(self, site: str) -> Mapping[str, Last]:
        return dict(earlier.of_site(self._connection, self._last, site)) if self._last else {}

    def fetched_before(self, site: str) -> Fetched:
        if site not in self._fetched_before:
            self._fetched_before[site] = earlier.fetched(self._connection, self._crawl, site)
        return self._fetched_before[site]

    def rules(self, site: str) -> list[RuleRecord]:
        return rules.of_site(self._connection, site)

    def save_rules(self, records: list[RuleRecord]) -> None:
        for record in records:
            record.crawl = self._crawl
        rules.save(self._connection, records)

    def barren(self, site: str) -> list[FamilyRecord]:
        return families.of_site(self._connection, site)

    def save_barren(self, site: str, records: Iterable[FamilyRecord]) -> None:
        families.save(self._connection, site, records)

    def program(self, site: str, places: Collection[int]) -> int:
        return programs.find(self._connection, site, places)

    def reports(self, program: int, but: str) -> Sequence[Report]:
        return programs.latest(self._connection, self._crawl, program, but)

    def save_reports(self, site: str, program: int, reports: Sequence[Report]) -> None:
        programs.save(self._connection, self._crawl, site, program, reports)

    def marks(self, sites: Collection[str]) -> dict[str, dict[str, str | None]]:
        return marks.of_sites(self._connection, sites)

    def disabled_rules(self) -> set[str]:
        return rules.disabled_ids(self._connection)

    def topic_marks(self) -> dict[str, bool]:
        return {mark.url: mark.is_on for mark in topics.marks_for(self._connection, self._topic)}

    def marked_page(self, url: str) -> Document:
        mark = topics.marks_of(self._connection, url, self._topic)[-1]
        return Document.from_text(mark.text, url=url, title=mark.title)

    def least_relevance(self) -> float:
        return topics.require(crawls.by_id(self._connection, self._crawl))
