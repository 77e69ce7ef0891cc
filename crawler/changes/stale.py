"""The pages that a crawl has: its own, and stale ones, which it could not fetch for now."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from heapq import merge
from itertools import groupby
from typing import NamedTuple

from more_itertools import chunked
from sqlalchemy import Connection, delete, func, insert, select

from crawler.engine.causes import BARRED
from crawler.engine.frontier.links import targets
from crawler.engine.statuses import MISSING, PERMANENT
from crawler.engine.url import OUTPUT, PENDING, Entry, Kind, State
from crawler.engine.walls.likeness import is_one_page
from crawler.store import responses, urls
from crawler.store.crawls import Crawl
from crawler.store.database import key_of
from crawler.store.schema import responses as response_table
from crawler.store.schema import stale_pages
from crawler.store.schema import urls as url_table
from dust.url import site_of
from fingerprints.storing.store import load_document

MAX_HOPS = 25
"""Redirects and aliases between a page's old URL and its new one. More are taken for a loop."""
_HAD = (*OUTPUT, State.HELD)
_LEADING_ON = (State.REDIRECTED, State.DROPPED, State.SKIPPED)


class Had(NamedTuple):
    key: int
    url: str
    site: str
    document: int
    version: int
    """The first document of those in which the page has stayed the same."""


class End(Enum):
    """What became of a page that a later crawl lacks."""

    GONE = auto()
    ELSEWHERE = auto()
    BLOCKED = auto()
    """It failed or met a wall, or else a URL on the way to it did."""
    UNREACHED = auto()
    """The crawl has not finished."""


def record(connection: Connection, before: Crawl, after: Crawl) -> None:
    """Give a crawl that has ended the last good versions of the pages that may still exist."""
    connection.execute(delete(stale_pages).where(stale_pages.c.crawl == after.id))
    absent = [old for old, new in paired(connection, before, after) if old and not new]
    absences = Absences(connection, before, after)
    for pages in chunked(absent, urls.BATCH):
        rows = [
            {"crawl": after.id, "site": page.site, "key": page.key, "url": page.url}
            | {"document": page.document, "behind": url, "is_blocked": end is End.BLOCKED}
            for page in pages
            for end, url in [absences.end_of(page.url)]
            if end in (End.BLOCKED, End.UNREACHED)
        ]
        if rows:
            connection.execute(insert(stale_pages), rows)


def documents(connection: Connection, crawl: Crawl) -> dict[str, int]:
    """Return the document of each stale page by its URL."""
    query = select(stale_pages.c.url, stale_pages.c.document).where(stale_pages.c.crawl == crawl.id)
    return {row.url: row.document for row in connection.execute(query)}


def count(connection: Connection, crawl: Crawl) -> int:
    return connection.scalar(select(func.count()).where(*responses.stale_output(crawl))) or 0


def paired(
    connection: Connection, before: Crawl | None, after: Crawl
) -> Iterator[tuple[Had | None, Had | None]]:
    """Yield both crawls' pages for each URL that one has a page for. Notices are no pages."""
    sides = [_pages(connection, crawl, side) for side, crawl in enumerate((before, after)) if crawl]
    for _, rows in groupby(merge(*sides), lambda row: row[0].key):
        found = {side: page for page, side in rows}
        yield found.get(0), found.get(1)


def _pages(connection: Connection, crawl: Crawl, side: int) -> Iterator[tuple[Had, int]]:
    """Yield a crawl's own and stale pages with `side`, in the order of their keys."""
    url, stale, response = url_table.c, stale_pages.c, response_table.c
    version = func.coalesce(response.version, response.document)
    own = select(url.key, url.url, url.site, url.document, version).where(url.is_notice.is_(None))
    own = own.where(url.crawl == crawl.id, url.state.in_(_HAD), response.document == url.document)
    kept_on = select(stale.key, stale.url, stale.site, stale.document, version)
    kept_on = kept_on.where(stale.crawl == crawl.id, response.document == stale.document)
    query = own.union_all(kept_on).order_by("key").execution_options(yield_per=urls.BATCH)
    return ((Had(*row), side) for row in connection.execute(query))


class Absences:
    """Why a crawl lacks pages that an earlier one has."""

    def __init__(self, connection: Connection, before: Crawl, after: Crawl) -> None:
        self._connection, self._before, self._after = connection, before, after

    def end_of(self, url: str) -> tuple[End, str]:
        """Return what became of a page, with the URL that has it now or stands in its way."""
        if (entry := self._now(url)) is not None:
            return self._end(entry)
        if linked := self._now(self._fetched_for(url)):
            is_page = linked.state in _HAD and not linked.is_notice
            return (End.ELSEWHERE, linked.url) if is_page else self._end(linked)
        if obstacle := self._behind.get(url):
            return End.BLOCKED, obstacle
        return End.GONE if self._after.has_finished else End.UNREACHED, url

    def page(self, url: str) -> Had:
        """Return the later crawl's page at a URL, which must have one."""
        entry = self._now(url)
        assert entry and entry.document
        return Had(key_of(url), url, entry.site, entry.document, entry.document)

    def is_alias(self, url: str) -> bool:
        """Whether a URL still gives a page, although another is kept."""
        return (entry := self._now(url)) is None or entry.state is not State.REDIRECTED

    def own_page(self, url: str) -> Had | None:
        """Return what a URL itself has answered, if that is a page."""
        return self.page(url) if (entry := self._now(url)) and entry.document else None

    def _now(self, url: str | None) -> Entry | None:
        return urls.find(self._connection, self._after.id, url) if url else None

    def _fetched_for(self, url: str) -> str | None:
        """Return the linked URL in whose place a normal form was requested."""
        met = (e for crawl, _, e in urls.history(self._connection, url) if crawl <= self._before.id)
        return last.parent if (last := next(met, None)) and last.kind is Kind.FORM else None

    def _end(self, first: Entry) -> tuple[End, str]:
        entry, is_detour = first, False
        for _ in range(MAX_HOPS):
            if entry.state not in _LEADING_ON:
                break
            is_detour |= entry.state is State.REDIRECTED and entry.status not in PERMANENT
            if (following := self._now(entry.original)) is None:
                return End.BLOCKED if is_detour else End.GONE, first.url
            entry = following
        if entry.state in PENDING:
            return End.UNREACHED, first.url
        if entry.state in _HAD and not entry.is_notice and entry is not first:
            is_sent_home = entry.kind is Kind.SEED and first.state is State.REDIRECTED
            if not (is_detour or is_sent_home) or self._is_like_last(first.url, entry):
                return End.ELSEWHERE, entry.url
            return End.BLOCKED if is_detour else End.GONE, first.url
        is_gone = entry.status in MISSING or entry.state is State.OFF_TOPIC
        is_refused = entry.cause in BARRED and not is_detour
        return End.GONE if is_gone or is_refused else End.BLOCKED, first.url

    def _is_like_last(self, url: str, page: Entry) -> bool:
        if not ((id_ := self._last_document(url)) and page.document):
            return False
        return is_one_page(*(load_document(self._connection, n) for n in (id_, page.document)))

    def _last_document(self, url: str) -> int | None:
        stale = stale_pages.c
        query = select(stale.document).where(
            stale.crawl == self._before.id, stale.site == site_of(url)
        )
        entry = urls.find(self._connection, self._before.id, url)
        found: int | None = self._connection.scalar(query.where(stale.key == key_of(url)))
        return found or (entry.document if entry else None)

    @cached_property
    def _behind(self) -> dict[str, str]:
        """The URLs that the crawl has not met, each with a blocked URL that led to it."""
        connection, url, stale = self._connection, url_table.c, stale_pages.c
        troubled = url.state.in_((State.FAILED, State.WALLED, State.REFUSED, *_LEADING_ON[:2]))
        is_troubled = troubled | url.is_notice.is_(True)
        entries = urls.matching(connection, url.crawl == self._after.id, is_troubled)
        queue = [(entry.url, entry.url) for entry in entries if self._is_obstacle(entry)]
        children: dict[str, list[str]] = defaultdict(list)
        for query in (
            select(url.parent, url.url).where(url.crawl == self._before.id),
            select(stale.behind, stale.url).where(stale.crawl == self._before.id),
        ):
            for parent, child in connection.execute(query) if queue else ():
                children[parent].append(child)
        found: dict[str, str] = {}
        met: set[str] = set()
        while queue:
            source, obstacle = queue.pop()
            id_ = self._last_document(source)
            linked = targets(responses.load(connection, id_).links, source) if id_ else ()
            for link in {*children.get(source, ()), *linked} - met:
                met.add(link)
                if self._now(link) is None:
                    found[link] = obstacle
                    queue.append((link, obstacle))
        return found

    def _is_obstacle(self, entry: Entry) -> bool:
        return self._end(entry)[0] is End.BLOCKED
